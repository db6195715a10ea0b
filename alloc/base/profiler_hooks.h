/* All that the allocator asks of the profiler. It holds no lock during these calls, except where
 * a comment says so, and may be re-entered from them. */
#pragma once

#include "alloc/base/base.h"

struct chunk_header;
struct sample;

/* The bytes-until-sample counter. The chunk that would take it below zero is sampled. */
struct countdown {
    uint64_t bytes_until_sample;
    float rate; /* that the gap was drawn with */
    bool is_drawn;
};

/* Changes after the rate does, and is never 0. Each thread then draws all its gaps afresh. */
extern INTERNAL struct quiet_word pfa_sampling_epoch;

/* `doublings` asks for a wider rate, which it gets only where the user has set none. */
void pfa_profiler_draw_gap(struct countdown *countdown, unsigned doublings);

struct allocation {
    void *chunk;
    size_t requested_size, usable_size;
    const void *caller;
};

/* Publishes the header and returns true, or declines. `header` is NULL for want of memory. */
bool pfa_profiler_chunk_sampled(const struct allocation *allocation, float rate,
                                struct chunk_header *header);
void pfa_profiler_sample_freed(void *chunk, size_t usable_size, const struct sample *sample);

/* A change in the usable bytes that are live. Returns the peak so far. Unless `may_be_peak`, it
 * only adds, and locks may be held. */
uint64_t pfa_profiler_count(int64_t change, bool may_be_peak);

/* The sum of those changes. */
int64_t pfa_profiler_counted(void);

/* Whether the program may look at a sampled chunk as it is freed. */
bool pfa_profiler_watches_frees(void);

void pfa_profiler_thread_ends(void);

enum misuse {
    MISUSE_UNKNOWN,
    MISUSE_ALREADY_FREE,
    MISUSE_KEY_LOST, /* see slab/keys.h */
};

/* Says what is wrong with passing `address` to `operation`, and aborts. Locks may be held. */
_Noreturn void pfa_profiler_report_misuse(const char *operation, const void *address,
                                          enum misuse misuse);

/* The rest is for alloc/entry/guard. The numbers of the enums are stored in cores. */
enum guard_mode { GUARD_OFF, GUARD_ON, GUARD_ALL };

/* PROFALLOC_GUARD */
struct guard_options {
    enum guard_mode mode;
    bool aborts, watches_starts;
    uint32_t limit; /* 0 for the default */
};

/* Constant once the library has started, but for the counts. */
struct guard_status {
    uint32_t mode;                  /* enum guard_mode */
    uint64_t pool_start, pool_size; /* every guarded chunk lies in this mapping */
    uint64_t limit;                 /* on the guarded chunks that are live at one time */
    _Atomic uint64_t guarded;       /* allocations so far */
    _Atomic uint64_t unguarded;     /* those that GUARD_ALL had no room for */
};

extern INTERNAL struct guard_status pfa_guard_status;

enum fault_kind {
    FAULT_USE_AFTER_FREE = 1,
    FAULT_OVERFLOW,
    FAULT_UNDERFLOW,
    FAULT_DOUBLE_FREE,
    FAULT_INVALID_FREE, /* of an address that is near a block, but not its start */
    FAULT_WILD_ACCESS,  /* near no block that is remembered, so `block` is 0 */
};

enum fault_access {
    FAULT_READ = 1,
    FAULT_WRITE,
    FAULT_READ_OR_WRITE, /* the processor did not say */
    FAULT_FREE,          /* or realloc */
    FAULT_FOUND_AT_FREE, /* an earlier write, which changed the block's padding */
    FAULT_FOUND_AT_EXIT, /* the same */
};

struct guard_event {
    uint64_t time, thread_number;
    uint32_t stack_id; /* 0 if there was no such event */
};

/* The calling thread's stack from `caller` on, which is kept until the event is forgotten. The
 * second may be called under the guards' lock. */
struct guard_event pfa_profiler_note_event(const void *caller);
void pfa_profiler_forget_event(const struct guard_event *event);

struct guard_fault {
    enum fault_kind kind;
    enum fault_access access;
    const void *address, *block;
    size_t block_size;
    struct guard_event accessed, freed, allocated;
};

struct fault_record;

/* Under the guards' lock. Returns NULL unless the fault is a new one, which is then announced once
 * the lock is released. That may abort. */
const struct fault_record *pfa_profiler_record_fault(const struct guard_fault *fault);
void pfa_profiler_announce_fault(const struct fault_record *record);
