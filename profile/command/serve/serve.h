/* profalloc serve: endpoints for Prometheus, pprof and their kin. */
#pragma once

/* arguments[0] is the action's name. Returns the exit status. */
int serve_action(int count, char **arguments);
