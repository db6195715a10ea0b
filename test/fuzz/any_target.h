/* Reads a target that may hold anything, and closes it. */
#pragma once

#include "profile/command/attach/outside_target.h"
#include "profile/inspect/symbols/symbolize.h"
#include "test/fuzz/every_format.h"

int LLVMFuzzerInitialize(int *count, char ***arguments);
int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* libFuzzer's own thread starts through our pthread_create, so the leak checker does not know it.
 */
const char *suppressions(void) __asm__("__lsan_default_suppressions");
__attribute__((weak)) const char *suppressions(void)
{
    return "leak:operator new";
}

static inline void read_and_close(struct target *target)
{
    struct problem problem = { "" };
    struct arena scratch = { 0 };
    struct symbol_source symbols = { .detail = SYMBOL_NAMES };
    const struct profalloc_snapshot *snapshot =
        read_target(target, &(struct snapshot_wishes){ .symbols = &symbols }, &problem);
    assert(!snapshot != !*problem.text);
    close_target(target);
    write_every_format(snapshot, &scratch);
    profalloc_free_snapshot(snapshot);
    pfa_arena_free(&scratch);
}
