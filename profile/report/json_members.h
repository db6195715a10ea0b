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

struct member {
    const char *name;
    enum member_kind kind;
    size_t offset, count_offset;
    const struct record *record;
    enum need need;
    bool is_detail;    /* the sparse form leaves it out */
    bool splits_owner; /* so the sparse form leaves out the figures of an only item */
    bool may_be_null;
    bool is_optional; /* the first release did not write it, so it reads as 0 if it is absent */
    /* If not NULL, an optional record reads instead as this earlier member of its owner. */
    const struct member *stand_in;
};

struct record {
    const char *name;
    size_t size;
    const struct member *members;
    size_t member_count; /* with those of its usage, at most 64 */
    size_t usage_offset; /* of the pointer to a usage whose members join its own, or 0 */
    enum table_id table; /* if it has one, the record starts with its index there */
};

extern const struct record pfa_snapshot_record, pfa_usage_record;
