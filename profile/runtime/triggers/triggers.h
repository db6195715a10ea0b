/* Writes reports at exit, on a signal, on a timer and at new peaks, as the options ask. */
#pragma once

/* Runs once, last in the library's constructor and after its fork handlers are registered. */
void pfa_triggers_start(char **environment);
