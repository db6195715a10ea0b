/* The twelve forms of operator delete. A chunk's slab knows its size and alignment. */
#include "alloc/entry/new/operators.h"

OWN_NAME(delete_object, "_ZdlPv");
OWN_NAME(delete_array, "_ZdaPv");

FAST_PATH void pass_to_delete_object(void *chunk)
{
    if (IS_OURS(delete_object))
        free_as_the_program_does(chunk);
    else
        delete_object(chunk);
}

FAST_PATH void pass_to_delete_array(void *chunk)
{
    if (IS_OURS(delete_array))
        pass_to_delete_object(chunk);
    else
        delete_array(chunk);
}

void delete_object(void *chunk)
{
    free_as_the_program_does(chunk);
}

void delete_array(void *chunk)
{
    pass_to_delete_object(chunk);
}

void delete_object_sized(void *chunk, size_t size)
{
    (void)size;
    pass_to_delete_object(chunk);
}

void delete_array_sized(void *chunk, size_t size)
{
    (void)size;
    pass_to_delete_array(chunk);
}

/* The forms below are rare, so they simply make the call that the standard describes. */

void delete_object_nothrow(void *chunk, nothrow_tag tag)
{
    (void)tag;
    delete_object(chunk);
}

void delete_array_nothrow(void *chunk, nothrow_tag tag)
{
    (void)tag;
    delete_array(chunk);
}

void delete_aligned_object(void *chunk, size_t alignment)
{
    (void)alignment;
    free_as_the_program_does(chunk);
}

void delete_aligned_array(void *chunk, size_t alignment)
{
    delete_aligned_object(chunk, alignment);
}

void delete_aligned_object_sized(void *chunk, size_t size, size_t alignment)
{
    (void)size;
    delete_aligned_object(chunk, alignment);
}

void delete_aligned_array_sized(void *chunk, size_t size, size_t alignment)
{
    (void)size;
    delete_aligned_array(chunk, alignment);
}

void delete_aligned_object_nothrow(void *chunk, size_t alignment, nothrow_tag tag)
{
    (void)tag;
    delete_aligned_object(chunk, alignment);
}

void delete_aligned_array_nothrow(void *chunk, size_t alignment, nothrow_tag tag)
{
    (void)tag;
    delete_aligned_array(chunk, alignment);
}
