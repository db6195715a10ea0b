/* malloc works in an ifunc resolver, which the loader calls before any library's constructor. */
#include "test/safety/support.h"

enum { SIZE = 1000 };

static void *early_block;

__attribute__((used)) static void (*resolve(void))(void)
{
    early_block = filled_block(SIZE);
    churn();
    return churn;
}
void resolved(void) __attribute__((ifunc("resolve")));

SCENARIO(the_block_is_intact_and_profiled)
{
    void *frame;
    resolved();
    check_filled(early_block, SIZE, FILLING);
    CHECK(!is_rate_one() || stack_of(early_block, &frame, 1) == 1);
    report();
    free(early_block);
}
