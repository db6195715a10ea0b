/* Makes call chains out of functions with every shape of frame that compilers produce. */
#pragma once

#include <stdint.h>

struct chain {
    uint64_t shapes;      /* picks the functions */
    unsigned alloca_size; /* moves frames without changing them */
    void (*at_end)(const void *caller, void *context);
    void *context;
};

/* Calls at_end below `length` of those functions. */
void run_chain(const struct chain *chain, unsigned length);
