/* The stack depot gives each distinct stack a 32-bit id, and keeps the stack while it is in use.
 * Ids count up, so one is not given out again until they have all been. */
#pragma once

#include "alloc/base/base.h"
#include "alloc/base/pool.h"
#include "profile/record/unwind/chain_table.h"

enum {
    LARGEST_STACK_DEPTH = 256,
    /* Stands for each stack that could not be kept. It has no frames. 0 means "not sampled". */
    LOST_STACK_ID = 1,
    FRAMES_PER_BLOCK = 15,
};

enum stack_end {
    STACK_WHOLE,
    STACK_CUT,    /* where it could not be followed */
    STACK_FOLDED, /* it stands for many stacks that begin with its frames */
    STACK_TOO_DEEP,
};

enum stack_use { USE_NONE, USE_LIVE, USE_HISTORY };

/* Blocks of one size, so that the memory of any stack can serve any other. */
struct frame_block {
    struct frame_block *_Atomic next;
    _Atomic uint64_t frames[FRAMES_PER_BLOCK]; /* innermost first; see modules.h */
};

/* A copy of a stack's id that keeps nothing alive: it turns to 0 when the stack goes. */
struct stack_alias {
    struct stack_alias *next;
    _Atomic uint32_t id;
};

/* Written under the depot's lock. The id is also its generation: it is 0 while the record is free,
 * and what is read between two loads of the same id belongs to that stack. */
struct stack_record {
    struct chain_link by_frames, by_id;
    _Atomic uint32_t id;
    _Atomic uint16_t depth;
    _Atomic bool is_truncated, is_folded, is_too_deep;
    _Atomic uint8_t shortcut_count; /* see walk/shortcuts.c */
    uint32_t live_uses, history_uses;
    struct frame_block *_Atomic blocks;
    struct stack_alias *aliases;
};

extern INTERNAL struct pool pfa_stack_record_pool;

static inline enum stack_end stack_end_of(const struct stack_record *record)
{
    if (LOAD_ACQUIRE(record->is_folded))
        return STACK_FOLDED;
    if (LOAD_ACQUIRE(record->is_too_deep))
        return STACK_TOO_DEEP;
    return LOAD_ACQUIRE(record->is_truncated) ? STACK_CUT : STACK_WHOLE;
}

struct stack {
    uint32_t id;
    unsigned depth;
    enum stack_end end;
    const uint64_t *frames;
};

/* Finds or adds a stack, and returns its id; or 0 for want of memory. Finding takes no lock. A new
 * stack stays until a pfa_stack_change_use leaves it without a use. */
uint32_t pfa_stack_intern(const uint64_t *frames, unsigned depth, enum stack_end end, bool *is_new);

/* Turns one use into another; USE_NONE adds or ends one. Returns false if the stack has gone. */
bool pfa_stack_change_use(uint32_t id, enum stack_use from, enum stack_use to);

/* The memory of the stacks whose only uses are history. */
size_t pfa_stack_history_bytes(void);

/* Takes no lock, so it may miss a stack while another is added or removed. */
struct stack_record *pfa_stack_by_id(uint32_t id);

/* Copies up to `capacity` frames into `frames`; the result has the whole depth. An id without a
 * stack gives one whose id is 0. Only that answer needs the lock. */
struct stack pfa_stack_copy(uint32_t id, uint64_t *frames, size_t capacity);

/* The alias must be permanent, and its id 0. That stays 0 if the stack has gone. */
void pfa_stack_add_alias(uint32_t id, struct stack_alias *alias);

/* ---- capture.c ----
 * Turns the calling thread's stack into a stack id. Runs inside malloc: it never allocates from the
 * heap, takes no loader lock, keeps errno, and is not re-entered on one thread. */

/* `caller` is the return address of the entry point that the program called. It becomes frame #0,
 * and the frames inside it are dropped. Returns LOST_STACK_ID if the stack cannot be kept.
 * Until the caller gives it a use, the stack may go; see pfa_stack_change_use. */
uint32_t pfa_capture_stack(const void *caller, unsigned depth);

/* Runs once, in the library's constructor. Captures may come earlier. */
void pfa_capture_start(void);
