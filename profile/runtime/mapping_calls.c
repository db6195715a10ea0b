/* Wraps mmap, munmap and mremap, to learn which stack made each anonymous mapping. The library's
 * own mappings and libc's do not come through here. Each wrapper is weak, so that a program that is
 * linked with the archive may define its own. */

#include "alloc/base/kernel.h"
#include "alloc/base/metadata.h"
#include "alloc/base/os.h"
#include "alloc/base/pool.h"
#include "profalloc.h"
#include "profile/record/mappings/mapping_table.h"
#include "profile/record/sampler.h"
#include "profile/runtime/interposition.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdarg.h>
#include <sys/mman.h>

#ifndef MREMAP_DONTUNMAP
#define MREMAP_DONTUNMAP 4
#endif

/* Enough for a new page in each pool that recording a mapping draws on. */
#define METADATA_ROOM (5 * POOL_PAGE_SIZE)

enum { LARGEST_ERRNO = 4095 };

static __typeof__(mmap) *next_mmap, *next_mmap64;
static __typeof__(munmap) *next_munmap;
static __typeof__(mremap) *next_mremap;

/* A program may unmap a range in order to map it again with MAP_FIXED, which would destroy a
 * mapping of ours that had landed there. So from munmap until the thread next lets the kernel
 * choose an address, the wrappers make do with the metadata memory that there is. */
static THREAD_LOCAL bool may_return_to_gap;

static long call_kernel(long number, const long arguments[6])
{
    long result = enter_kernel(number, arguments);
    if (result >= 0 || result < -LARGEST_ERRNO)
        return result;
    errno = (int)-result;
    return -1;
}

struct bookkeeping {
    int errno_before;
    bool was_frozen;
};

static struct bookkeeping begin_bookkeeping(void)
{
    struct bookkeeping before = { errno, pfa_metadata_is_frozen };
    pfa_metadata_is_frozen |= may_return_to_gap;
    return before;
}

static void end_bookkeeping(struct bookkeeping before)
{
    pfa_metadata_is_frozen = before.was_frozen;
    errno = before.errno_before;
}

static uintptr_t end_of(const void *start, size_t size)
{
    return align_up((uintptr_t)start + size, pfa_os_page_size());
}

static bool is_recording(void)
{
    /* Before glibc 2.35 a capture may wait for the loader's lock. Its holder may be waiting for
     * another malloc, whose lock our caller would then hold. */
    return pfa_pause_depth == 0 && profalloc_is_enabled() && profalloc_get_sample_rate() != 0 &&
           (HAS_DL_FIND_OBJECT || !pfa_other_malloc);
}

FAST_PATH void *map(__typeof__(mmap) *next, void *wanted, size_t size, int protection, int flags,
                    int descriptor, off_t offset)
{
    void *start =
        next ? next(wanted, size, protection, flags, descriptor, offset)
             : (void *)call_kernel(SYS_mmap, (const long[6]){ (long)wanted, (long)size, protection,
                                                              flags, descriptor, offset });
    if (start == MAP_FAILED || !pfa_mappings_are_usable())
        return start;
    may_return_to_gap &= start == wanted;
    struct bookkeeping before = begin_bookkeeping();
    if (flags & MAP_ANONYMOUS && is_recording()) {
        pfa_metadata_keep_room(METADATA_ROOM);
        pfa_mappings_add((uintptr_t)start, end_of(start, size), __builtin_return_address(0));
    } else {
        pfa_mappings_drop(pfa_mappings_take((uintptr_t)start, end_of(start, size)));
    }
    end_bookkeeping(before);
    return start;
}

EXPORTED __attribute__((weak)) void *mmap(void *start, size_t size, int protection, int flags,
                                          int descriptor, off_t offset)
{
    return map(next_mmap, start, size, protection, flags, descriptor, offset);
}

EXPORTED __attribute__((weak)) void *mmap64(void *start, size_t size, int protection, int flags,
                                            int descriptor, off_t offset)
{
    return map(next_mmap64, start, size, protection, flags, descriptor, offset);
}

/* A range that the kernel is sure to refuse has no pieces. */
static struct mapping_record *take_pieces(const void *start, size_t size)
{
    if ((uintptr_t)start % pfa_os_page_size() != 0 || size > PTRDIFF_MAX ||
        end_of(start, size) <= (uintptr_t)start)
        return NULL;
    struct bookkeeping before = begin_bookkeeping();
    struct mapping_record *pieces = pfa_mappings_take((uintptr_t)start, end_of(start, size));
    end_bookkeeping(before);
    return pieces;
}

EXPORTED __attribute__((weak)) int munmap(void *start, size_t size)
{
    struct mapping_record *pieces = pfa_mappings_are_usable() ? take_pieces(start, size) : NULL;
    int outcome = next_munmap
                      ? next_munmap(start, size)
                      : (int)call_kernel(SYS_munmap, (const long[6]){ (long)start, (long)size });
    may_return_to_gap |= outcome == 0;
    struct bookkeeping before = begin_bookkeeping();
    if (outcome == 0)
        pfa_mappings_drop(pieces);
    else
        pfa_mappings_put_back(pieces);
    end_bookkeeping(before);
    return outcome;
}

EXPORTED __attribute__((weak)) void *mremap(void *start, size_t size, size_t new_size, int flags,
                                            ...)
{
    va_list rest;
    va_start(rest, flags);
    void *wanted = flags & (MREMAP_FIXED | MREMAP_DONTUNMAP) ? va_arg(rest, void *) : NULL;
    va_end(rest);
    bool is_usable = pfa_mappings_are_usable();
    struct mapping_record *pieces = is_usable ? take_pieces(start, size) : NULL;
    void *moved =
        next_mremap
            ? next_mremap(start, size, new_size, flags, wanted)
            : (void *)call_kernel(SYS_mremap,
                                  (const long[6]){ (long)start, (long)size, (long)new_size, flags,
                                                   flags & MREMAP_FIXED ? (long)wanted : 0 });
    may_return_to_gap |= moved != MAP_FAILED;
    struct bookkeeping before = begin_bookkeeping();
    if (moved == MAP_FAILED)
        pfa_mappings_put_back(pieces);
    else if (is_usable)
        pfa_mappings_move(pieces, (struct mapping_move){ (uintptr_t)start, end_of(start, size),
                                                         (uintptr_t)moved, end_of(moved, new_size),
                                                         .keeps_old = flags & MREMAP_DONTUNMAP });
    end_bookkeeping(before);
    return moved;
}

void pfa_mapping_calls_start(bool is_static)
{
    if (is_static)
        return;
    next_mmap = (__typeof__(next_mmap))dlsym(RTLD_NEXT, "mmap");
    next_mmap64 = (__typeof__(next_mmap64))dlsym(RTLD_NEXT, "mmap64");
    next_munmap = (__typeof__(next_munmap))dlsym(RTLD_NEXT, "munmap");
    next_mremap = (__typeof__(next_mremap))dlsym(RTLD_NEXT, "mremap");
    if (!next_mremap)
        dlerror(); /* The program's next call must not find our failure. */
}
