/* The address of a local variable is freed. */
#include "test/safety/support.h"

SCENARIO_AT_RATE_ONE(is_diagnosed)
{
    _Alignas(16) char local[32] = "";
    expect_diagnosis("invalid free", local);
    free(opaque(local));
}
