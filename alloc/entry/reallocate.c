/* realloc of a chunk that exists. To the profile it is a free and an allocation. */
#include "alloc/entry/slow_paths.h"

#include "alloc/base/sparse.h"
#include "alloc/heap/count.h"
#include "alloc/heap/large.h"
#include "alloc/heap/upkeep.h"

#include <errno.h>

/* Whether a small chunk holds `size` without wasting half of itself. */
static inline bool suits(size_t usable, size_t size)
{
    return size <= usable && size + MINIMUM_ALIGNMENT > usable / 2;
}

static bool resize_without_copying(struct slab *slab, size_t size, bool is_sampled)
{
    size_t usable = slab_chunk_size(slab);
    if (!slab_is_large(slab))
        return suits(usable, size);
    if (size <= LARGEST_SMALL_SIZE)
        return false;
    /* The slack that growth leaves, at most a quarter, is not worth giving back. */
    if (size <= usable && size >= usable - usable / 4)
        return true;
    /* A watcher must hear of the free before any of the memory goes. */
    if (is_sampled && pfa_profiler_watches_frees())
        return false;
    if (pfa_large_resize(slab, size))
        return true;
    /* Near an address space limit, a huge chunk has no other way to grow. */
    return !LOAD(slab->segment) && size > usable && !pfa_os_has_room_for(size - usable) &&
           pfa_return_memory_for(size - usable) && pfa_large_resize(slab, size);
}

struct births {
    uint64_t first, mean; /* 0 if they are not known */
};

/* A small chunk that is guarded has a slab to itself too, and none once it is freed. */
static bool has_births(const struct slab *slab)
{
    return slab && slab_chunk_size(slab) > LARGEST_SMALL_SIZE;
}

static struct births births_of(const struct slab *slab)
{
    if (!has_births(slab))
        return (struct births){ 0 };
    if (LOAD(slab->grown.first_birth) != 0)
        return (struct births){ LOAD(slab->grown.first_birth), LOAD(slab->grown.mean_birth) };
    const struct chunk_header *header =
        is_marked_or_free(slab, 0) ? pfa_header_find(slab, 0) : NULL;
    uint64_t birth = header ? LOAD(header->birth) : 0;
    return (struct births){ birth, birth };
}

/* The bytes that were kept keep their age, so that a buffer that only grows reads as growing. */
static void pass_on_births(struct slab *slab, struct births births, size_t old_usable)
{
    size_t usable = slab_chunk_size(slab);
    if (!has_births(slab) || births.first == 0)
        return;
    if (usable > old_usable) {
        double age = (double)(GREATER(pfa_os_time(), births.mean) - births.mean);
        births.mean += (uint64_t)(age * (1 - (double)old_usable / (double)usable));
    }
    STORE(slab->grown.mean_birth, births.mean);
    STORE(slab->grown.first_birth, births.first);
    pfa_slab_redivert(slab, 0);
}

/* A guarded chunk moves at every realloc, so one that grows in such steps would take quadratic
 * time. */
static bool is_small_step(size_t usable, size_t size)
{
    return usable > LARGEST_SMALL_SIZE / 2 && size > usable && size - usable < usable / 4;
}

static void free_for(void *chunk, const void *caller)
{
    if (is_guarded(chunk))
        pfa_guard_free(chunk, caller);
    else
        deallocate(chunk);
}

/* Sampling comes after the free, so that the peak never counts both chunks. */
static SLOW_PATH void *move_slowly(void *chunk, size_t usable, size_t size, const void *caller)
{
    /* A large chunk that grows gets slack, or growth in small steps would take quadratic time. */
    bool wants_slack = size > usable && size > LARGEST_CLASS_SIZE && size < LARGEST_REQUEST;
    void *moved = guards_are_on() && !is_small_step(usable, size)
                      ? pfa_guard_allocate(size, 1, caller)
                      : NULL;
    if (!moved && wants_slack)
        moved = pfa_obtain(SIZE_OF_CLASS(class_of(size)), 1, false);
    if (!moved && !(moved = pfa_obtain(size, 1, false))) {
        /* Programs count on a shrink never failing. */
        if (size <= usable)
            return chunk;
        errno = ENOMEM;
        return NULL;
    }
    copy_block(moved, chunk, LESSER(usable, size));
    pass_on_births(slab_of(moved), births_of(slab_of(chunk)), usable);
    free_for(chunk, caller);
    pfa_offer(moved, size, caller);
    return moved;
}

/* `tlab` is the chunk's, if its free needs no look at its slab. */
static SLOW_PATH void *move(void *chunk, size_t size, const void *caller, size_t usable,
                            struct tlab *tlab)
{
    void *moved = allocate_small(size);
    if (UNLIKELY(!moved))
        return move_slowly(chunk, usable, size, caller);
    copy_block(moved, chunk, LESSER(usable, size));
    if (UNLIKELY(!tlab) || UNLIKELY(!deallocate_into(tlab, chunk)))
        pfa_free(chunk);
    return moved;
}

static SLOW_PATH void *reallocate_any(void *chunk, size_t size, const void *caller)
{
    if (size == 0) { /* As glibc does. */
        free_for(chunk, caller);
        return NULL;
    }
    if (is_guarded(chunk))
        return move_slowly(chunk, pfa_guarded_size_to_copy(chunk), size, caller);
    struct slab *slab = slab_of(chunk);
    size_t index = index_or_abort(slab, chunk, "realloc");
    size_t usable = slab_chunk_size(slab);
    bool is_sampled = is_marked_or_free(slab, index);
    if (UNLIKELY(is_sampled)) {
        const struct chunk_header *header = pfa_header_find(slab, index);
        if (!header || LOAD(header->birth) == 0)
            pfa_profiler_report_misuse("realloc", chunk, MISUSE_UNKNOWN);
    } else if (may_be_free(slab, chunk, "realloc")) {
        return move(chunk, size, caller, usable, NULL);
    }
    if (size >= LARGEST_REQUEST || !(pfa_heap || pfa_heap_attach()) ||
        !resize_without_copying(slab, padded(size), is_sampled))
        return move(chunk, size, caller, usable, NULL);

    pass_on_births(slab, births_of(slab), usable);
    if (UNLIKELY(is_sampled))
        pfa_header_retire(slab, index, chunk, usable, "realloc");
    if (slab_is_large(slab)) {
        chunk = LOAD(slab->start);
        count_change(pfa_heap, (int64_t)(slab_chunk_size(slab) - usable));
    }
    if (UNLIKELY(pfa_heap_is_prepared_for_scan)) {
        size_t kept = LESSER(size, usable);
        clear_block((char *)chunk + kept, slab_chunk_size(slab) - kept);
    }
    pfa_offer(chunk, size, caller);
    if (slab_chunk_size(slab) < usable)
        pfa_upkeep_after_return(pfa_heap, NO_CLASS, usable - slab_chunk_size(slab));
    return chunk;
}

void *pfa_reallocate(void *chunk, size_t size, const void *caller)
{
    if (!may_spend_grants() || UNLIKELY(size == 0))
        return reallocate_any(chunk, size, caller);
    struct tlab *tlab = tlab_of_plain(pfa_heap, likely_leaf(chunk), chunk);
    if (UNLIKELY(!tlab || tlab->chunk_size > LARGEST_SMALL_SIZE || has_key(chunk, tlab->key)))
        return reallocate_any(chunk, size, caller);
    if (!suits(tlab->chunk_size, size))
        return move(chunk, size, caller, tlab->chunk_size, tlab);
    if (UNLIKELY(tlab->grants == 0))
        return reallocate_any(chunk, size, caller);
    tlab->grants--;
    return chunk;
}
