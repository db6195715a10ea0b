/* The eight forms of operator new. */
#include "alloc/entry/new/operators.h"
#include "alloc/entry/new/runtime.h"

OWN_NAME(new_object, "_Znwm");
OWN_NAME(new_array, "_Znam");
OWN_NAME(new_aligned_object, "_ZnwmSt11align_val_t");
OWN_NAME(new_aligned_array, "_ZnamSt11align_val_t");

/* Each form takes this itself, so that frame #0 is its caller whatever it calls in turn. */
#define CALLER __builtin_return_address(0)

struct request {
    size_t size;
    size_t alignment; /* 0 in the forms that take none */
    bool is_array;
    const void *caller;
};

/* The same calls as the C++ runtime's own operators make. */
static void *allocate_from_program(size_t size, size_t alignment)
{
    size = GREATER(size, 1);
    if (alignment == 0)
        return malloc(size);
    alignment = GREATER(alignment, sizeof(void *));
    return size <= PTRDIFF_MAX ? aligned_alloc(alignment, align_up(size, alignment)) : NULL;
}

static void *allocate_once(const struct request *request)
{
    if (request->alignment != 0 && !is_power_of_two(request->alignment))
        return NULL;
    if (!malloc_is_ours())
        return allocate_from_program(request->size, request->alignment);
    if (request->alignment == 0)
        return pfa_allocate(request->size, request->caller);
    return pfa_allocate_aligned(request->size, request->alignment, request->caller);
}

/* Returns NULL once there is no new_handler left to ask for memory. */
static void *retry_with_handler(const void *argument)
{
    const struct request *request = argument;
    void *chunk = NULL;
    while (!chunk && pfa_call_new_handler(request->caller))
        chunk = allocate_once(request);
    return chunk;
}

static void *allocate_or_throw(const struct request *request)
{
    void *chunk = allocate_once(request);
    if (UNLIKELY(!chunk) && !(chunk = retry_with_handler(request)))
        pfa_throw_bad_alloc(request->caller);
    return chunk;
}

static void *allocate_or_null(const struct request *request)
{
    void *chunk = allocate_once(request);
    return LIKELY(chunk) ? chunk : pfa_catch_all(retry_with_handler, request, request->caller);
}

SLOW_PATH static void *new_slowly(size_t size, const void *caller)
{
    return allocate_or_throw(&(struct request){ .size = size, .caller = caller });
}

SLOW_PATH static void *new_nothrow_slowly(size_t size, const void *caller)
{
    return allocate_or_null(&(struct request){ .size = size, .caller = caller });
}

FAST_PATH void *new_or(size_t size, void *(*slow)(size_t size, const void *caller))
{
    return malloc_is_ours() ? allocate_or(size, slow) : slow(size, CALLER);
}

static void *call_throwing_form(const void *argument)
{
    const struct request *request = argument;
    if (request->alignment == 0)
        return (request->is_array ? new_array : new_object)(request->size);
    return (request->is_array ? new_aligned_array : new_aligned_object)(request->size,
                                                                        request->alignment);
}

/* A nothrow form, when the program has replaced the throwing one. */
SLOW_PATH static void *forward_nothrow(size_t size, size_t alignment, bool is_array,
                                       const void *caller)
{
    struct request request = { .size = size, .alignment = alignment, .is_array = is_array };
    return pfa_catch_all(call_throwing_form, &request, caller);
}

void *new_object(size_t size)
{
    return new_or(size, new_slowly);
}

void *new_array(size_t size)
{
    return IS_OURS(new_object) ? new_or(size, new_slowly) : new_object(size);
}

void *new_object_nothrow(size_t size, nothrow_tag tag)
{
    (void)tag;
    if (IS_OURS(new_object))
        return new_or(size, new_nothrow_slowly);
    return forward_nothrow(size, 0, false, CALLER);
}

void *new_array_nothrow(size_t size, nothrow_tag tag)
{
    (void)tag;
    if (IS_OURS(new_array) && IS_OURS(new_object))
        return new_or(size, new_nothrow_slowly);
    return forward_nothrow(size, 0, true, CALLER);
}

void *new_aligned_object(size_t size, size_t alignment)
{
    return allocate_or_throw(&(struct request){ size, alignment, false, CALLER });
}

void *new_aligned_array(size_t size, size_t alignment)
{
    if (IS_OURS(new_aligned_object))
        return allocate_or_throw(&(struct request){ size, alignment, true, CALLER });
    return new_aligned_object(size, alignment);
}

void *new_aligned_object_nothrow(size_t size, size_t alignment, nothrow_tag tag)
{
    (void)tag;
    if (IS_OURS(new_aligned_object))
        return allocate_or_null(&(struct request){ size, alignment, false, CALLER });
    return forward_nothrow(size, alignment, false, CALLER);
}

void *new_aligned_array_nothrow(size_t size, size_t alignment, nothrow_tag tag)
{
    (void)tag;
    if (IS_OURS(new_aligned_array) && IS_OURS(new_aligned_object))
        return allocate_or_null(&(struct request){ size, alignment, true, CALLER });
    return forward_nothrow(size, alignment, true, CALLER);
}
