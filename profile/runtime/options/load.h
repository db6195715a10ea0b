/* Reads the PROFALLOC_* variables into pfa_options. */
#pragma once

#include "profile/support/options.h"

/* Runs once, in the library's constructor. That is before libc's own, so getenv is of no use. */
void pfa_options_load(char **environment);
