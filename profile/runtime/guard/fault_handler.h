/* Turns the guards on, and tells the user of each new fault. */
#pragma once

/* Does nothing unless PROFALLOC_GUARD asks. Runs after the triggers have started, so that its check
 * at exit comes before their report. */
void pfa_fault_handler_start(void);
