/* Included ahead of every file in a build with a sanitizer that has a malloc of its own. The
 * library and the tests then meet under these names, and libc keeps the sanitizer's heap. */
#pragma once

#define __libc_calloc pfa_renamed_libc_calloc
#define __libc_free pfa_renamed_libc_free
#define __libc_mallinfo pfa_renamed_libc_mallinfo
#define __libc_malloc pfa_renamed_libc_malloc
#define __libc_mallopt pfa_renamed_libc_mallopt
#define __libc_memalign pfa_renamed_libc_memalign
#define __libc_pvalloc pfa_renamed_libc_pvalloc
#define __libc_realloc pfa_renamed_libc_realloc
#define __libc_valloc pfa_renamed_libc_valloc
#define aligned_alloc pfa_renamed_aligned_alloc
#define calloc pfa_renamed_calloc
#define cfree pfa_renamed_cfree
#define free pfa_renamed_free
#define free_aligned_sized pfa_renamed_free_aligned_sized
#define free_sized pfa_renamed_free_sized
#define mallinfo pfa_renamed_mallinfo
#define mallinfo2 pfa_renamed_mallinfo2
#define malloc pfa_renamed_malloc
#define malloc_info pfa_renamed_malloc_info
#define malloc_stats pfa_renamed_malloc_stats
#define malloc_trim pfa_renamed_malloc_trim
#define malloc_usable_size pfa_renamed_malloc_usable_size
#define mallopt pfa_renamed_mallopt
#define memalign pfa_renamed_memalign
#define posix_memalign pfa_renamed_posix_memalign
#define pvalloc pfa_renamed_pvalloc
#define realloc pfa_renamed_realloc
#define reallocarray pfa_renamed_reallocarray
#define valloc pfa_renamed_valloc
