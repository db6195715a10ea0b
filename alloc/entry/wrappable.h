/* For the file that defines these. A program that links the archive may then define them itself,
 * as wrappers around the names in libc_names.h. */
#pragma once

#pragma weak malloc
#pragma weak calloc
#pragma weak realloc
#pragma weak free
#pragma weak memalign
#pragma weak aligned_alloc
#pragma weak posix_memalign
#pragma weak valloc
#pragma weak pvalloc
