/* An address that the allocator never handed out is freed. */
#include "test/safety/misuse/misuse.h"

static void free_foreign(void *address)
{
    churn();
    expect_diagnosis("invalid free", address);
    free(opaque(address));
}

MISUSE(in_a_mapping_of_the_program)
{
    free_foreign((char *)memset(map_guarded(16 * MIB), FILLING, 16 * MIB) + 12 * MIB);
}

MISUSE(in_an_inaccessible_mapping)
{
    free_foreign(map_guarded(page_size()) - page_size());
}

MISUSE(near_null)
{
    free_foreign((void *)16);
}

MISUSE(beyond_the_address_space)
{
    free_foreign((void *)0xdeadbeefdeadbee0);
}
