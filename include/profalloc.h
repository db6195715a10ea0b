/* profalloc: a malloc replacement with a heap profiler built in. This is the whole interface.
 *
 * Every function may be called from any thread. None may run in a signal handler.
 * A function neither blocks nor uses the heap unless its comment says so.
 *
 * "Bytes" are the bytes that the program asked for. Times are seconds since the process started.
 *
 * Later releases add fields to the ends of these structs, except struct profalloc_amount. So the
 * library hands out pointers and arrays of pointers, and is told the size of what it fills in. */
#ifndef PROFALLOC_H
#define PROFALLOC_H

#include <stddef.h>
#include <stdint.h>

#define PROFALLOC_VERSION_MAJOR 1
#define PROFALLOC_VERSION_MINOR 1
#define PROFALLOC_VERSION_PATCH 0

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

/* ---- Reports ----
 * These block, map memory, and may run addr2line. What they allocate stays out of the profile. They
 * stop no other thread. */

/* Prints to stderr the call stacks that hold memory now, largest first. Stops after the one that
 * takes the share shown past `percent`: 0 prints the largest, 100 or more prints all. */
void profalloc_print_profile(unsigned percent);

enum profalloc_view {
    PROFALLOC_LIVE = 0,
    PROFALLOC_ALLOCATED = 1,
    PROFALLOC_LIVE_SINCE_MARK = 2,
    PROFALLOC_ALLOCATED_SINCE_MARK = 3
};

/* Prints to stderr a table of the types and tags that have at least `cutoff_bytes`. */
void profalloc_print_types(enum profalloc_view view, uint64_t cutoff_bytes);

/* Prints to stderr what each thread holds and where it was created. If `with_ancestors` is not 0,
 * also prints where its parent was created, and so on up to the main thread. */
void profalloc_print_threads(int with_ancestors);

/* Prints to stderr what profalloc_describe knows of any address. Callable from a debugger. */
void profalloc_print_address(const void *address);

/* Writes the full report. The path's ending picks the format: .txt, .html, .pb.gz (pprof),
 * .folded or .json. The file appears whole or not at all, readable by its owner only.
 * Returns 0, or -1 with errno (EINVAL for an unknown ending). */
int profalloc_dump(const char *path);

/* The same, to a descriptor that stays open. `format` is an ending, such as "json". */
int profalloc_dump_fd(int descriptor, const char *format);

/* Starts a new period for the since-mark figures. Until the first mark, the period starts with
 * the process. Blocks, and takes time in proportion to the heap. Returns 0, or -1 with errno. */
int profalloc_mark(void);

/* ---- Totals ---- */

/* In bytes. */
struct profalloc_totals {
    uint64_t live, peak; /* as in a snapshot, to within 3% or 1 MiB */
    /* The allocator's own, in whole chunks, and right even while sampling is off. */
    uint64_t in_chunks;  /* live, or kept by other threads for their next allocations */
    uint64_t mapped;     /* address space for chunks */
    uint64_t releasable; /* empty but resident: malloc_trim would return it */
};

/* Reads a few counters of each thread, in a time that does not depend on the heap. Pass sizeof
 * *totals. */
void profalloc_get_totals(struct profalloc_totals *totals, size_t totals_size);

/* ---- Sampling ----
 * The rate is the mean number of bytes between samples: 1 records every allocation, 0 none.
 * It comes from the first of: profalloc_set_sample_rate, the environment variable
 * PROFALLOC_SAMPLE_RATE, the program's macro of that name, the library's build setting.
 * With none of them the first 1,000 allocations are all recorded, then it widens to 512 KiB.
 *
 * A change applies from each thread's next allocation. Estimates stay unbiased across a change
 * between rates above 0. */

uint64_t profalloc_get_sample_rate(void);
void profalloc_set_sample_rate(uint64_t bytes);

/* While disabled, no allocation is recorded. Frees of earlier samples still count. */
void profalloc_enable(void);
void profalloc_disable(void);
int profalloc_is_enabled(void);

/* Carries `cc -DPROFALLOC_SAMPLE_RATE=N` to the library before the first allocation. */
#ifdef PROFALLOC_SAMPLE_RATE
extern __attribute__((weak)) const uint64_t profalloc_program_sample_rate;
__attribute__((used)) const uint64_t profalloc_program_sample_rate = PROFALLOC_SAMPLE_RATE;
#endif

/* ---- Types and tags ---- */

/* Names what the calling thread allocates from now on; NULL names nothing. Returns the previous
 * tag. The text must stay valid while it is the tag. Samples keep a copy of its first 255 bytes. */
const char *profalloc_set_tag(const char *tag);

/* Allocates `count` zeroed objects under the name `type`, which wins over the thread's tag.
 * Behaves as calloc does, and may block as it may; release the result with free. */
void *profalloc_calloc_typed(size_t count, size_t size, size_t alignment, const char *type);

/* struct node *node = PROFALLOC_NEW(struct node); No C++ constructor runs. A type whose name has a
 * comma needs a typedef. */
#define PROFALLOC_NEW(type) \
    ((__typeof__(type) *)profalloc_calloc_typed(1, sizeof(type), __alignof__(type), #type))
#define PROFALLOC_NEW_ARRAY(type, count) \
    ((__typeof__(type) *)profalloc_calloc_typed(count, sizeof(type), __alignof__(type), #type))

/* PROFALLOC_SCOPED_TAG("parser"); sets the tag until the enclosing block is left. */
#define PROFALLOC_SCOPED_TAG(tag) PROFALLOC_SCOPED_TAG_NUMBERED_(tag, __COUNTER__)

/* Names that end in an underscore serve the macro above and are not for direct use. */
#define PROFALLOC_SCOPED_TAG_NUMBERED_(tag, number) PROFALLOC_SCOPED_TAG_NAMED_(tag, number)
#define PROFALLOC_SCOPED_TAG_NAMED_(tag, number) \
    const char *profalloc_outer_tag_##number     \
        __attribute__((cleanup(profalloc_restore_tag_), unused)) = profalloc_set_tag(tag)

static __inline__ __attribute__((unused)) void profalloc_restore_tag_(const char **outer)
{
    profalloc_set_tag(*outer);
}

/* ---- Chunks ---- */

/* The memory behind one allocation, and its header. */
struct profalloc_chunk {
    void *address;
    size_t usable_size;
    size_t offset; /* of the address given to profalloc_describe; otherwise 0 */
    int is_live;
    /* The header. If the chunk was not sampled, stack_id and all that follows are 0. */
    uint32_t stack_id;
    size_t requested_size;
    double weight;    /* how many allocations this sample stands for */
    double age;       /* seconds since it was allocated */
    const char *type; /* its type or tag, or NULL; valid for the life of the process */
    uint64_t thread;  /* the number of the thread that allocated it: 3 for T3 */
};

/* Finds the chunk that contains `address`, which may be any value at all. Pass sizeof *chunk.
 * Returns 1 and fills in `chunk`, or 0 if the address is in no chunk. */
int profalloc_describe(const void *address, struct profalloc_chunk *chunk, size_t chunk_size);

/* The chunk walker. Calls `visit` for each live chunk until it returns other than 0. A chunk that
 * is live for the whole walk is visited exactly once. No lock is held, so `visit` may allocate and
 * free. Maps memory. Returns what `visit` last returned, or 0. */
int profalloc_walk(int (*visit)(const struct profalloc_chunk *chunk, void *context), void *context);

/* Copies up to `capacity` of a stack's return addresses, innermost first, and returns how many
 * the stack has. An unknown id has none. An id stays valid while a live chunk has it; after that
 * its stack may be folded away, and get a new id if it allocates again. May block briefly. */
size_t profalloc_get_stack(uint32_t stack_id, void **addresses, size_t capacity);

/* Calls `hook` with each sample (is_live is 1) before the allocation returns, and with its free
 * (is_live is 0) before the memory can be reused, on the thread that does either. The hook may
 * allocate and free: its allocations are not sampled, and it is never re-entered on a thread.
 * NULL removes it. A call that has begun on another thread may still run after this returns.
 * May block briefly. */
void profalloc_set_hook(void (*hook)(const struct profalloc_chunk *chunk, void *context),
                        void *context);

/* ---- Snapshots: all that the reports show, as data ---- */

/* A sum over allocations: exact at rate 1, otherwise an estimate. The allocator counts what is live
 * in each size class, and the samples split that count, so the rows of a table add up to it. */
struct profalloc_amount {
    double bytes;
    double count;
    /* The truth is within this of `bytes` 95% of the time. 0 if exact. */
    double bytes_margin;
    double count_margin;
    uint64_t samples; /* how many samples it rests on; margins are rough below 30 */
};

/* The figures of the whole heap, or of one site, type, thread or part. */
struct profalloc_usage {
    struct profalloc_amount live;
    struct profalloc_amount allocated;
    struct profalloc_amount live_since_mark;
    struct profalloc_amount allocated_since_mark;
    struct profalloc_amount change;  /* live now minus live at the mark; may be negative */
    struct profalloc_amount at_peak; /* live at the heap's peak */
    struct profalloc_amount pinned;  /* survivors in mostly empty slabs, and the free bytes there */
    /* Extremes among the samples, or 0. Sampling tends to miss the smallest. */
    uint64_t smallest_live, largest_live;
    uint64_t smallest_allocated, largest_allocated;
    double mean_lifetime;        /* of the allocations that were freed, in seconds */
    double mean_age, oldest_age; /* of those that are live */
    /* Live, but out of reach. Directly so: not even another unreachable chunk points to it, but for
     * those in a cycle with it. Only the command scans, so a program's own snapshot has 0. */
    struct profalloc_amount unreachable, directly_unreachable;
    /* `live` and `allocated` as the samples alone give them. Compare two snapshots of a process by
     * these: what has not changed between them is then exactly the same. */
    struct profalloc_amount unscaled_live, unscaled_allocated;
    /* What the margins allow for allocations that drew no sample. The squares of rows' margins add
     * up to that of their sum's, except that only the largest allowance's square counts. */
    double bytes_allowance, count_allowance;
    double untouched; /* of live.bytes, those that are not resident */
};

/* An executable or a shared library. */
struct profalloc_module {
    size_t index; /* in the snapshot's modules */
    const char *path;
    const char *build_id; /* in hexadecimal; empty if it has none */
    uint64_t start, end;  /* where it is, or was, mapped */
    int is_unloaded;
    /* Its executable segment in memory, and where that starts in the file. All 0 if unknown. */
    uint64_t code_start, code_end, code_offset;
};

struct profalloc_frame {
    size_t index;                          /* in the snapshot's frames */
    uint64_t address;                      /* within the call instruction */
    const struct profalloc_module *module; /* NULL for generated code */
    uint64_t offset;                       /* the address as the module's file has it */
    const char *function;                  /* demangled; NULL if unknown */
    const char *symbol;                    /* as the linker has it; NULL if unknown */
    const char *file;      /* relative to the working directory if under it; NULL if unknown */
    const char *full_path; /* the same file, never shortened; NULL if unknown */
    uint32_t line;         /* 0 if unknown */
    int is_inlined;        /* into the next frame, which has the same address */
};

struct profalloc_stack {
    uint32_t id;
    int is_truncated; /* cut at the depth limit, or where it could not be followed */
    const struct profalloc_frame *const *frames; /* frames[0] called malloc or new */
    size_t frame_count;
    /* The first frame outside the allocator and the standard library; NULL without frames. */
    const struct profalloc_frame *heading;
    /* It sums freed allocations of many stacks that begin with these frames, which may be none.
     * It also counts as truncated. */
    int is_folded;
    int is_too_deep; /* it is truncated because of the depth limit */
    /* The first frame that is also outside the program's wrappers of malloc; NULL without frames.
     */
    const struct profalloc_frame *origin;
    /* It stands for the chunks of one size that no sample stands for. Its one frame says so. */
    int is_unsampled;
};

/* One bar of a size histogram. */
struct profalloc_bucket {
    uint64_t from_size, to_size; /* both included */
    struct profalloc_amount live, allocated;
};

/* A call stack that allocated. */
struct profalloc_site {
    size_t index; /* in the snapshot's sites */
    const struct profalloc_stack *stack;
    const struct profalloc_usage *usage;
    const struct profalloc_bucket *const *buckets; /* those in use, smallest first */
    size_t bucket_count;
    const struct profalloc_part *const *parts;
    size_t part_count;
    const char *program; /* in the command's sum of different programs; otherwise NULL */
};

/* A type or a tag; or else the type that the frames of C++ or Rust spell, such as "Job[]"; or else
 * the untagged memory of one size class. */
struct profalloc_type {
    size_t index;        /* in the snapshot's types */
    const char *name;    /* NULL if untagged */
    uint64_t size_class; /* if untagged, the largest size in the class; otherwise 0 */
    const struct profalloc_usage *usage;
};

/* A thread number: the parent is not known. */
#define PROFALLOC_THREAD_UNKNOWN UINT64_MAX
/* A thread number: the history that was folded over threads, and what was not sampled. */
#define PROFALLOC_THREAD_OTHERS (UINT64_MAX - 1)

struct profalloc_thread {
    size_t index;    /* in the snapshot's threads */
    uint64_t number; /* 0 for the main thread, then in order of creation */
    const char *name;
    int64_t system_id; /* as gettid returns it */
    int has_ended;
    uint64_t parent_number;
    const char *parent_name;                  /* empty if unknown */
    const struct profalloc_thread *parent;    /* NULL if unknown or long ended */
    const struct profalloc_stack *created_at; /* NULL if unknown */
    const struct profalloc_usage *usage;
};

/* The finest grain: what one thread allocated at one site, of one type and of similar size. */
struct profalloc_part {
    const struct profalloc_site *site;
    const struct profalloc_thread *thread;
    const struct profalloc_type *type;
    const struct profalloc_usage *usage;
    uint64_t chunk_size; /* the usable size of its live chunks; 0 if it has none */
};

/* The live bytes at one time. */
struct profalloc_moment {
    double time;
    double bytes;
    const struct profalloc_site *site; /* in `peaks`, whose allocation reached them; else NULL */
};

/* Where the resident memory is, in bytes. The six fields after `resident` add up to it. */
struct profalloc_memory {
    uint64_t resident;
    uint64_t live;      /* requested by the program */
    uint64_t rounding;  /* up to size classes */
    uint64_t slab_free; /* free chunks in slabs that are in use */
    uint64_t cached;    /* empty, kept for reuse, and soon returned to the system */
    uint64_t metadata;  /* of the allocator and the profiler */
    uint64_t outside;   /* code, stacks, and the program's own mappings */
    uint64_t untouched; /* in live chunks but not resident, so not part of the sum */
    /* The parts of `outside`. All four are 0 where they are not known. */
    uint64_t stacks;
    uint64_t files; /* code, and other mapped files */
    uint64_t shared;
    uint64_t anonymous;
};

/* A call stack that mapped anonymous memory which is still mapped. It is in no figure of the heap.
 * These calls are not sampled, so the figures are exact up to the limits of the table. */
struct profalloc_mapping_site {
    size_t index; /* in the snapshot's mapping_sites */
    const struct profalloc_stack *stack;
    uint64_t mapped, resident; /* in bytes */
    uint64_t count;            /* of mappings */
    int64_t resident_change;   /* since the mark, if the snapshot has memory_at_mark */
};

struct profalloc_scan;
struct profalloc_guards;
struct profalloc_host;

struct profalloc_snapshot {
    int64_t process_id;
    const char *command;
    double start_time; /* of the process, in seconds since 1970 */
    double time;
    double mark_time; /* 0 if no mark was set */
    uint64_t sample_rate;
    int is_exact;            /* every allocation so far was recorded */
    int has_gaps;            /* sampling was off for a time, whose allocations are in no figure */
    uint64_t lost_samples;   /* for want of memory; they are in no figure */
    uint64_t lost_stacks;    /* samples whose stack was not kept; one frameless site has them */
    int64_t peak_process_id; /* a forked child inherits its parent's peak */

    const struct profalloc_usage *total;
    const struct profalloc_memory *memory;
    const struct profalloc_site *const *sites; /* most live bytes first */
    size_t site_count;
    const struct profalloc_type *const *types; /* most live bytes first */
    size_t type_count;
    const struct profalloc_thread *const *threads; /* by number */
    size_t thread_count;
    const struct profalloc_bucket *const *buckets; /* all of them, smallest first */
    size_t bucket_count;
    /* When each site first reached the peak's height, earliest first. Under sampling, the site is
     * the last that was sampled on the thread that reached it. */
    const struct profalloc_moment *const *peaks;
    size_t peak_count;
    const struct profalloc_moment *const *timeline; /* earliest first */
    size_t timeline_count;
    const struct profalloc_frame *const *frames; /* each distinct frame of every stack */
    size_t frame_count;
    const struct profalloc_module *const *modules; /* those that the frames name */
    size_t module_count;
    /* Freed samples that were folded to keep the history small. They are in every total, under the
     * thread PROFALLOC_THREAD_OTHERS. */
    uint64_t folded_samples;
    const struct profalloc_mapping_site *const *mapping_sites; /* most resident bytes first */
    size_t mapping_site_count;
    /* These two are set only in the profalloc command's own snapshots. */
    int is_from_core;
    const struct profalloc_scan *scan;
    /* The module whose malloc the program uses in place of ours, so that its heap is in no figure;
     * or NULL. */
    const char *other_malloc;
    int is_counted; /* the live figures rest on the allocator's count of each size class */
    /* These too are set only in the command's own snapshots, and may be NULL there. */
    const struct profalloc_host *host;
    const struct profalloc_memory *memory_at_mark;
    const struct profalloc_guards *guards; /* NULL unless PROFALLOC_GUARD was set */
};

/* Blocks and allocates as the reports do. Returns NULL with errno on failure. */
const struct profalloc_snapshot *profalloc_take_snapshot(void);

/* Frees the snapshot and all that it points to. NULL is allowed. */
void profalloc_free_snapshot(const struct profalloc_snapshot *snapshot);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
#endif
