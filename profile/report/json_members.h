/* The one list of JSON's members, by which a snapshot is both written and read back. */
#pragma once

#include "alloc/base/base.h"
#include "profile/inspect/snapshot/command_results.h"

/* What the outermost object fills. It has the holders, which a snapshot has in its scan. */
struct saved_profile {
    struct profalloc_snapshot snapshot;
    const struct holder *const *holders;
    size_t holder_count;
};

enum { JSON_VERSION = 1 };

enum member_kind {
    KIND_FLAG, /* int */
    KIND_BOOL,
    KIND_SMALL,    /* uint32_t */
    KIND_UNSIGNED, /* uint64_t, as are the next four */
    KIND_SIZE,     /* of one allocation */
    KIND_ADDRESS,
    KIND_THREAD, /* null is PROFALLOC_THREAD_OTHERS */
    KIND_PARENT, /* null is PROFALLOC_THREAD_UNKNOWN */
    KIND_ID,     /* int64_t, of a process or a thread */
    KIND_SIGNED, /* int64_t */
    KIND_BYTES,  /* double, as are the next three */
    KIND_COUNT,
    KIND_DATE,
    KIND_TIME, /* not negative */
    KIND_TEXT,
    KIND_HEADING, /* a stack's function, file and line, which scripts select by; only written */
    KIND_INSIDE,  /* a record within its owner */
    KIND_POINTER, /* to a record of its own */
    KIND_INDEX,   /* a pointer to a record of a table */
    KIND_LIST,    /* pointers to records of their own, and a count */
    KIND_INDEXES, /* pointers to records of a table, and a count */
    KIND_TABLE,   /* a list that indexes refer to */
};

enum table_id { NO_TABLE, SITES, TYPES, THREADS, FRAMES, MODULES, MAPPING_SITES, TABLE_COUNT };

/* What a member needs to be known. Without it, it is written as null. */
enum need { NEEDS_NOTHING, NEEDS_SCAN, NEEDS_SPLIT_MEMORY };

enum record_id {
    RECORD_SNAPSHOT,
    RECORD_USAGE,
    RECORD_AMOUNT,
    RECORD_MEMORY,
    RECORD_STACK,
    RECORD_BUCKET,
    RECORD_MOMENT,
    RECORD_PEAK,
    RECORD_SCAN,
    RECORD_HOST,
    RECORD_GUARDS,
    RECORD_FAULT,
    RECORD_EVENT,
    RECORD_POINTER,
    RECORD_PROCESS,
    RECORD_CHUNK_COUNT,
    RECORD_HOLDER,
    RECORD_SHARE,
    RECORD_STEP,
    RECORD_CYCLE,
    RECORD_MAPPING_SITE,
    RECORD_PART,
    RECORD_MODULE,
    RECORD_FRAME,
    RECORD_SITE,
    RECORD_TYPE,
    RECORD_THREAD
};

/* It has no pointer, so that the lists need no relocation at the start of every process. */
struct member {
    char name[28];
    uint16_t offset, count_offset;
    uint16_t stand_in_offset;
    enum member_kind kind : 8;
    enum record_id record : 8;
    enum need need : 8;
    bool is_detail : 1;    /* the sparse form leaves it out */
    bool splits_owner : 1; /* so the sparse form leaves out the figures of an only item */
    bool may_be_null : 1;
    bool is_optional : 1; /* the first release did not write it, so it reads as 0 if it is absent */
    bool has_stand_in : 1; /* an optional record reads instead as an earlier member of its owner */
};

struct record {
    char name[16];
    size_t size;
    const struct member *members;
    size_t member_count; /* with those of its usage, at most 64 */
    size_t usage_offset; /* of the pointer to a usage whose members join its own, or 0 */
    enum table_id table; /* if it has one, the record starts with its index there */
};

extern INTERNAL const struct record pfa_records[]; /* by id */

static inline const struct record *record_of(const struct member *member)
{
    return &pfa_records[member->record];
}
