/* Reads a loaded object's own memory: its unwind tables, its build id, and what sets it apart. */
#pragma once

#include "profile/record/unwind/dwarf/eh_frame.h"
#include "profile/record/unwind/loader/objects.h"

/* The program headers, then a piece of up to four segments and of the unwind index. */
enum { MOST_LANDMARKS = 6 };

/* Each capture through a plugin that has no build id compares up to this much of each segment. */
enum { LARGEST_LANDMARK = 4096 };

/* Whole 32-bit words that stay the same while an object is loaded. */
struct landmark {
    uintptr_t address;
    size_t size;
};

/* Fills in the object's program headers, if they are missing and can be found. */
void pfa_image_find_headers(struct loaded_object *object);

/* Both are empty if there is none. The first searches one segment of notes. */
struct reader pfa_find_build_id(struct reader notes, uint64_t segment_alignment);
struct reader pfa_image_build_id(const struct loaded_object *object);

/* Whether Go's linker made it. */
bool pfa_image_is_of_go(const struct loaded_object *object);

/* Lists memory that tells this object from another that is later loaded at its address. Compared
 * in order, the landmarks are safe to read there up to the first difference. Returns the count. */
unsigned pfa_image_landmarks(const struct loaded_object *object,
                             struct landmark landmarks[MOST_LANDMARKS]);

/* May read the file at `path`; see objects.h. The index is empty if there are no tables. */
struct unwind_tables pfa_image_unwind_tables(const struct loaded_object *object, const char *path);
