/* profalloc run: preloads the library under a command, and says what came of it. */
#pragma once

/* Takes the whole command line, and also answers --help and --version. */
_Noreturn void run_action(int count, char **arguments);
