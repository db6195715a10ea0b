/* The address of a global variable is freed. */
#include "test/safety/support.h"

static _Alignas(16) char global[32];

SCENARIO_AT_RATE_ONE(is_diagnosed)
{
    expect_diagnosis("invalid free", global);
    free(opaque(global));
}
