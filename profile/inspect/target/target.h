/* A target is what a report is about: this process, another one, or a core. Nothing that is read
 * from one is trusted. A target serves one reading, by one thread; but several may call
 * `read` of another process or a core at once. */
#pragma once

#include "profile/record/root.h"
#include "profile/support/arena.h"

enum target_kind { TARGET_SELF, TARGET_PROCESS, TARGET_CORE };

struct address_range {
    uint64_t start, end;
};

/* Bytes of the target, and where to put them. */
struct piece {
    uint64_t address;
    void *buffer;
    size_t size;
};

struct target_mapping {
    uint64_t start, end, file_offset;
    uint64_t device, inode; /* 0 in a core */
    const char *path;       /* a file's, or a name such as "[stack]", or "" */
    bool is_readable, is_writable, is_executable, is_shared, is_deleted;
};

/* By rising address. */
struct target_mappings {
    const struct target_mapping *const *items;
    size_t count;
};

struct core_thread {
    int system_id;
    /* As ptrace's NT_PRSTATUS, NT_PRFPREG and (on aarch64) NT_ARM_TLS give them; or NULL. */
    const void *registers, *float_registers, *thread_pointer;
    size_t registers_size, float_registers_size, thread_pointer_size;
    const void *vector_registers; /* NT_X86_XSTATE or NT_ARM_SVE; or NULL */
    size_t vector_registers_size;
};

enum thread_news { THREAD_IS_UNKNOWN, THREAD_IS_NAMED, THREAD_IS_GONE };

/* What the calling process can keep from changing for a moment. */
enum hold_kind { HOLD_SEGMENTS, HOLD_HISTORY };

struct target {
    enum target_kind kind;
    int process_id;                 /* as the reader sees it; the root has it as the target does */
    struct root root;               /* a copy, whose pointers are the target's */
    struct description description; /* of its records: see layout.h */
    struct arena arena;             /* lasts until the target is closed */
    void *record_copy;              /* for pfa_read_record */
    const struct core_thread *const *core_threads;
    size_t core_thread_count;
    struct target_mappings listed; /* see pfa_target_list_mappings */
    uint64_t damaged_records;      /* that readers have left out */

    /* Copies the pieces in order; false if any is not wholly there. The calling process can be
     * asked only for memory that is sure to be mapped, as metadata is. */
    bool (*read)(struct target *target, const struct piece *pieces, size_t count);
    /* How many bytes of any range are in memory. A core answers 0. */
    size_t (*resident)(struct target *target, uint64_t start, size_t size);
    /* The target's monotonic clock, in nanoseconds. A core answers 0. */
    uint64_t (*now)(struct target *target);
    /* Both return a descriptor for reading, which the caller closes; or -1. The first opens a
     * regular file by the absolute path that the target would use. The second opens an entry of the
     * target's folder in /proc, such as "smaps", "exe" or "map_files/START-END"; a core has none.
     */
    int (*open_file)(struct target *target, const char *path);
    int (*open_proc)(struct target *target, const char *name);
    /* Empty if they cannot be listed. */
    struct target_mappings (*mappings)(struct target *target);
    /* `name` has room for 16 bytes. */
    enum thread_news (*ask_thread)(struct target *target, int system_id, char *name);
    /* NULL but for the calling process. */
    void (*hold)(enum hold_kind what, bool is_held);
};

static inline bool target_read(struct target *target, uint64_t address, void *buffer, size_t size)
{
    return target->read(target, &(struct piece){ address, buffer, size }, 1);
}

static inline void target_hold(const struct target *target, enum hold_kind what, bool is_held)
{
    if (target->hold)
        target->hold(what, is_held);
}

/* Copies the object that one of the target's pointers points to. False for NULL. */
#define TARGET_COPY(target, pointer, copy) \
    ((pointer) && target_read(target, (uintptr_t)(pointer), (void *)(copy), sizeof *(copy)))

/* A copy of a string, cut at `longest` bytes; NULL if it cannot be read, or for want of memory. */
char *pfa_target_text(struct target *target, struct arena *arena, uint64_t address, size_t longest);

/* From a path as the kernel shows it. False for want of memory. */
bool pfa_mapping_set_path(struct arena *arena, struct target_mapping *mapping, const char *text);

/* For the targets that have a folder in /proc. */

/* Terminates the text, and returns its length. Empty if the file cannot be read. */
size_t pfa_target_read_proc(struct target *target, const char *name, char *text, size_t size);
/* Gives each line of a long file, such as "maps", without its newline. */
void pfa_target_read_lines(struct target *target, const char *name,
                           void (*take)(const char *line, void *context), void *context);
/* As they were at the first call. */
struct target_mappings pfa_target_list_mappings(struct target *target);
/* `thread_id` is the one in the folder's name. */
bool pfa_target_thread_name(struct target *target, int thread_id, char *name);

/* The calling process. Close it by freeing its arena. */
void pfa_open_self(struct target *target);
