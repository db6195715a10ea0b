/* What is particular to a language: the runtimes of Python, JavaScript, Java and Go, and the names
 * of C++'s and Rust's types. */
#pragma once

#include "profalloc.h"
#include "profile/support/arena.h"

/* A name in a perf map, taken apart. */
struct code_name {
    const char *function, *file; /* the file is empty if it is not known */
    uint32_t line;
};

/* NULL for want of memory. */
const struct code_name *pfa_parse_code_name(struct arena *arena, const char *name);

enum runtime { RUNTIME_NONE, RUNTIME_PYTHON, RUNTIME_NODE, RUNTIME_JVM };

/* The runtime that the frame's module is a part of. */
enum runtime pfa_runtime_of(const struct profalloc_frame *frame);

/* Whether a module is in a folder of the system's packages. */
bool pfa_is_system_module(const char *path);

/* Whose code a frame is, in a stack that passes through a runtime. */
enum authorship {
    CODE_OF_USER,    /* in the language, or native and built with lines */
    CODE_OF_PACKAGE, /* in the language: its standard library, or what was installed */
    CODE_OF_RUNTIME, /* an interpreter, a stub, or other native code */
};

enum authorship pfa_authorship_of(const struct profalloc_frame *frame);

/* Whether it has a frame of Go's, or of generated code with a name. */
bool pfa_passes_through_runtime(const struct profalloc_stack *stack);

/* Whether a short form of the stack can do without the frame. */
bool pfa_is_background(const struct profalloc_stack *stack, const struct profalloc_frame *frame);

/* ---- type_names.c ----
 * The names of types, as the standard libraries' frames spell them and as people write them. */

/* What the stack allocated, such as "Session", or "Job[]" for a vector's or a deque's elements.
 * NULL unless its frames prove it. */
const char *pfa_type_of_stack(struct arena *arena, const struct profalloc_stack *stack);

/* Without default arguments and the libraries' inner namespaces: "std::map<int, std::string>". A
 * container's node, or the block of a shared pointer, is called after what is in it. NULL for want
 * of memory. */
const char *pfa_plain_type_name(struct arena *arena, const char *name);

/* Where the template argument that starts here ends: at a comma, a bracket or the text's end. */
const char *pfa_end_of_type_argument(const char *text);
