/* An address that the allocator never handed out is freed. */
#include "test/safety/support.h"

static void free_foreign(void *address)
{
    churn();
    expect_diagnosis("invalid free", address);
    free(opaque(address));
}

SCENARIO_AT_RATE_ONE(in_a_mapping_of_the_program)
{
    free_foreign((char *)memset(map_guarded(16 * MIB), FILLING, 16 * MIB) + 12 * MIB);
}

SCENARIO_AT_RATE_ONE(in_an_inaccessible_mapping)
{
    free_foreign(map_guarded(page_size()) - page_size());
}

SCENARIO_AT_RATE_ONE(near_null)
{
    free_foreign((void *)16);
}

SCENARIO_AT_RATE_ONE(beyond_the_address_space)
{
    free_foreign((void *)0xdeadbeefdeadbee0);
}
