/* With PROFALLOC_HUGE_PAGES=off, every mapping of the library's refuses them, so that a system
 * whose setting is `always` gives it none. */
#include "test/safety/support.h"

static bool refuses_huge_pages(const void *address)
{
    char line[1024];
    bool is_inside = false, refuses = false;
    FILE *mappings = fopen("/proc/self/smaps", "re");
    CHECK(mappings);
    while (fgets(line, sizeof line, mappings)) {
        char *rest;
        uintptr_t start = strtoul(line, &rest, 16);
        if (*rest == '-')
            is_inside =
                start <= (uintptr_t)address && (uintptr_t)address < strtoul(rest + 1, NULL, 16);
        CHECK(!strstr(line, "VmFlags:") || !strstr(line, " hg"));
        refuses |= is_inside && strstr(line, "VmFlags:") && strstr(line, " nh");
    }
    CHECK(fclose(mappings) == 0);
    return refuses;
}

SCENARIO(for_chunks_of_every_size_and_for_records)
{
    if (!is_profiled() || is_emulated() || access("/sys/kernel/mm/transparent_hugepage", F_OK) != 0)
        skip("there are no such flags");
    if (!scenario_argument) {
        setenv("PROFALLOC_HUGE_PAGES", "off", true);
        restart("off");
    }
    void *chain = NULL;
    for (unsigned path = 0; path < 1 << 15; path++)
        chain_add(&chain, malloc_by_path(200, path, 15));
    CHECK(refuses_huge_pages(chain));
    for (size_t size = MIB; size <= 64 * MIB; size *= 4) {
        chain_add(&chain, filled_block(size));
        CHECK(refuses_huge_pages(chain));
        void *cleared = calloc(1, size);
        CHECK(refuses_huge_pages(cleared));
        chain_add(&chain, realloc(cleared, 3 * size));
        CHECK(refuses_huge_pages(chain));
    }
    const struct profalloc_snapshot *snapshot = profalloc_take_snapshot();
    CHECK(refuses_huge_pages(snapshot) && refuses_huge_pages(snapshot->sites[0]->stack));
    profalloc_free_snapshot(snapshot);
    chain_free(&chain);
}
