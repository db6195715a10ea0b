/* Gives each distinct type or tag name a small id, and keeps a copy of the name for good. */
#pragma once

#include "alloc/base/lock.h"

enum { NO_TAG = 0, MOST_TAGS = 16384, LONGEST_TAG = 255 };

#define OVERFLOW_TAG_NAME "(tags that were not kept)"

/* Immutable once published. */
struct tag {
    const struct tag *next;
    uint16_t id;
    char name[];
};

extern INTERNAL const struct tag *_Atomic pfa_tags[MOST_TAGS]; /* by id */
extern INTERNAL struct lock pfa_tags_lock;
extern INTERNAL THREAD_LOCAL const char *pfa_thread_tag;

/* The id of the calling thread's tag. Names that cannot be kept share one id. */
uint16_t pfa_current_tag(void);

/* NULL for NO_TAG. Takes no lock. */
const char *pfa_tag_name(uint16_t id);
