/* Checks its own stacks against libgcc's, from before the first constructor to after main, and
 * prints its path as the module record has it. It is linked in several ways. */
#include "profile/support/options.h"
#include "test/profile/record/unwind/chain.h"
#include "test/profile/record/unwind/oracle.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

enum { CHAIN_LENGTH = 10 };

static const struct stack_record *early, *latest;

/* In a static program, libgcc does not know the tables until a constructor has run. */
static void capture_early(const void *caller, void *context)
{
    early = capture_every_way(caller, DEFAULT_STACK_DEPTH);
}

static void before_constructors(void)
{
    run_chain(&(struct chain){ .at_end = capture_early }, CHAIN_LENGTH);
    pfa_capture_start();
}

__attribute__((section(".preinit_array"),
               used)) static void (*const hook)(void) = before_constructors;

static bool is_whole(const struct stack_record *record)
{
    return record && !record->is_truncated && record->depth > CHAIN_LENGTH;
}

static void check(const void *caller, void *context)
{
    latest = capture_checked(caller, DEFAULT_STACK_DEPTH);
    if (!is_whole(latest))
        abort();
}

static void check_chains(void)
{
    for (uint64_t shapes = 0; shapes < 20; shapes++)
        run_chain(&(struct chain){ .shapes = shapes, .at_end = check }, CHAIN_LENGTH);
}

int main(void)
{
    if (!is_whole(early) || chdir("/") != 0 || atexit(check_chains) != 0)
        return EXIT_FAILURE;
    check_chains();
    const struct module *module = pfa_module_by_id(frame_module_id(frame_of(latest, 0)));
    return module->is_main_program && puts(module->path) >= 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
