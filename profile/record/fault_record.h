/* What the guards have found, as a reader sees it. The numbers of the enums are stored in cores. */
#pragma once

#include "alloc/base/profiler_hooks.h"
#include "profile/record/threads.h"

enum { MOST_FAULTS = 64 };

/* Where and when a block was accessed, freed or allocated. It is copied whole, so its layout is
 * fixed. Its stacks stay in the depot for good. */
struct fault_event {
    uint64_t time;                         /* on the clock of the samples */
    uint64_t thread_number, parent_number; /* or PROFALLOC_THREAD_UNKNOWN */
    uint32_t stack_id;                     /* 0 if there was no such event */
    uint32_t creation_stack_id;            /* of the thread; 0 if it is not known */
    char thread_name[THREAD_NAME_SIZE];
};

/* The first of one distinct fault. Only `count` changes once it is published. */
struct fault_record {
    uint32_t kind, access; /* enum fault_kind, enum fault_access */
    uint64_t address;
    uint64_t block, block_size; /* as requested. The block's address is never used again. */
    /* With FAULT_FOUND_AT_FREE the first is the free that found it, and with FAULT_FOUND_AT_EXIT
     * there is none. */
    struct fault_event accessed, freed, allocated;
    _Atomic uint64_t count;
};

struct fault_table {
    const struct fault_record *records; /* MOST_FAULTS of them */
    _Atomic uint32_t count;             /* raised once the record is whole */
    _Atomic uint64_t unrecorded;        /* faults that found the table full */
};

extern INTERNAL struct fault_table pfa_fault_table;

/* False for want of memory. */
bool pfa_faults_start(void);
/* A child has only its own faults, so that a sum over processes counts each once. */
void pfa_faults_after_fork_in_child(void);
