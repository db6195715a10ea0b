/* Gives each test an empty working folder, and short ways to run things in it. */
#pragma once

#include "test/support/support.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define SUBJECT_PATH BUILT("test/profile/runtime/triggers/programs/subject")
#define SUBJECT (SUBJECT_PATH)
#define STATIC_SUBJECT (SUBJECT_PATH ".static") /* with the archive */
#define LINKED_SUBJECT (SUBJECT_PATH ".linked") /* dynamic, with the archive */
#define BARE_SUBJECT (SUBJECT_PATH ".bare")     /* static, without the library */
#define TEXT_REPORT "Live Heap Allocations"

/* RUN_SUBJECT("plain", "PROFALLOC_OUTPUT=heap.txt") preloads the library under the subject. */
#define RUN_SUBJECT(behaviour, ...)                                                           \
    RUN_OK(.program = SUBJECT, .arguments = { behaviour }, .preload = true, .directory = ".", \
           .environment = { "PROFALLOC_SYMBOLIZER=none", __VA_ARGS__ })

static inline int enter_empty_folder(void **state)
{
    char *folder = (char *)scratch_path("a folder XXXXXX");
    return mkdtemp(folder) ? chdir(folder) : -1;
}

#define IN_EMPTY_FOLDER(test) cmocka_unit_test_setup(test, enter_empty_folder)

/* Its output. $1 is the subject. */
static inline const char *shell(const char *line)
{
    return RUN_OK(.shell = line, .arguments = { SUBJECT }, .directory = ".").output;
}

static inline void assert_one_line(const char *text, const char *part)
{
    assert_contains(text, part);
    assert_ptr_equal(strchr(text, '\n'), text + strlen(text) - 1);
}

static inline void skip_if_emulated(void)
{
    if (is_emulated())
        skip();
}
