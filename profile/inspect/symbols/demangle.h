/* Turns linkers' symbols into the names that programmers wrote. */
#pragma once

#include "profile/inspect/symbols/place.h"

/* Sets the value of each symbol that reads better another way. May use the heap. */
void pfa_demangle_symbols(struct names *names);
