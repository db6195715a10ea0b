/* The twenty replaceable forms of C++ new and delete, under their names in the Itanium C++ ABI.
 *
 * A program may replace any of them, so all are weak. The standard defines most forms as a call of
 * a simpler one, which may be the program's. Each form therefore checks that those it stands on are
 * ours, and only then goes straight to the allocator. The simplest forms stand on malloc and free.
 */
#pragma once

#include "alloc/entry/own_malloc.h"

#define OPERATOR(symbol) __asm__(symbol) EXPORTED __attribute__((weak))

/* const std::nothrow_t & */
typedef const void *nothrow_tag;

void *new_object(size_t size) OPERATOR("_Znwm");
void *new_array(size_t size) OPERATOR("_Znam");
void *new_object_nothrow(size_t size, nothrow_tag tag) OPERATOR("_ZnwmRKSt9nothrow_t");
void *new_array_nothrow(size_t size, nothrow_tag tag) OPERATOR("_ZnamRKSt9nothrow_t");

void *new_aligned_object(size_t size, size_t alignment) OPERATOR("_ZnwmSt11align_val_t");
void *new_aligned_array(size_t size, size_t alignment) OPERATOR("_ZnamSt11align_val_t");
void *new_aligned_object_nothrow(size_t size, size_t alignment, nothrow_tag tag)
    OPERATOR("_ZnwmSt11align_val_tRKSt9nothrow_t");
void *new_aligned_array_nothrow(size_t size, size_t alignment, nothrow_tag tag)
    OPERATOR("_ZnamSt11align_val_tRKSt9nothrow_t");

void delete_object(void *chunk) OPERATOR("_ZdlPv");
void delete_array(void *chunk) OPERATOR("_ZdaPv");
void delete_object_sized(void *chunk, size_t size) OPERATOR("_ZdlPvm");
void delete_array_sized(void *chunk, size_t size) OPERATOR("_ZdaPvm");
void delete_object_nothrow(void *chunk, nothrow_tag tag) OPERATOR("_ZdlPvRKSt9nothrow_t");
void delete_array_nothrow(void *chunk, nothrow_tag tag) OPERATOR("_ZdaPvRKSt9nothrow_t");

void delete_aligned_object(void *chunk, size_t alignment) OPERATOR("_ZdlPvSt11align_val_t");
void delete_aligned_array(void *chunk, size_t alignment) OPERATOR("_ZdaPvSt11align_val_t");
void delete_aligned_object_sized(void *chunk, size_t size, size_t alignment)
    OPERATOR("_ZdlPvmSt11align_val_t");
void delete_aligned_array_sized(void *chunk, size_t size, size_t alignment)
    OPERATOR("_ZdaPvmSt11align_val_t");
void delete_aligned_object_nothrow(void *chunk, size_t alignment, nothrow_tag tag)
    OPERATOR("_ZdlPvSt11align_val_tRKSt9nothrow_t");
void delete_aligned_array_nothrow(void *chunk, size_t alignment, nothrow_tag tag)
    OPERATOR("_ZdaPvSt11align_val_tRKSt9nothrow_t");

/* Gives this file's definition of a form a second name, which no program can take over. */
#define OWN_NAME(form, symbol) static __typeof__(form) own_##form __attribute__((alias(symbol)))
#define IS_OURS(form) is_same_function((void (*)(void))(form), (void (*)(void))own_##form)
