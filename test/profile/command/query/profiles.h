/* Ways to make, edit and read profiles in a test's own folder. */
#pragma once

#include "profile/command/saved/profile_file.h"
#include "test/profile/runtime/triggers/folder.h"

#include <stdio.h>

#define PROFALLOC(...) \
    RUN(.program = BUILT("profalloc"), .arguments = { __VA_ARGS__ }, .directory = ".")
#define SHOP BUILT("test/profile/command/query/programs/shop")
#define RUN_SHOP(path, rounds, ...)                                      \
    RUN_OK(.program = (path), .arguments = { rounds }, .directory = ".", \
           .environment = { __VA_ARGS__ })
#define EXACT "PROFALLOC_SAMPLE_RATE=1"

/* Leaves heap.json, which version 1.0.0 wrote of programs/shop.c at rate 1. */
static inline int enter_folder_with_profile(void **state)
{
    static const char *profile;
    if (!profile)
        profile = read_file("test/profile/command/query/first_release.json", NULL);
    FILE *file = enter_empty_folder(state) == 0 ? fopen("heap.json", "w") : NULL;
    return !file || (fputs(profile, file) < 0) + fclose(file) != 0;
}

#define WITH_PROFILE(test) cmocka_unit_test_setup(test, enter_folder_with_profile)

/* Makes edited.json of heap.json. */
static inline void edit(const char *sed_script)
{
    RUN_OK(.shell = "sed -E \"$1\" heap.json >edited.json && ! cmp -s heap.json edited.json",
           .arguments = { sed_script }, .directory = ".");
}

static inline const struct profalloc_snapshot *load(const char *path)
{
    static struct arena arena;
    struct problem problem = { "" };
    const struct profalloc_snapshot *snapshot = load_saved_profile(path, &arena, &problem);
    assert_string_equal(problem.text, "");
    return snapshot;
}

static inline void assert_gave_up(struct outcome outcome, const char *reason)
{
    assert_one_line(outcome.errors, reason);
    assert_int_equal(outcome.status, 2);
    assert_string_equal(outcome.output, "");
}
