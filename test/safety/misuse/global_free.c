/* The address of a global variable is freed. */
#include "test/safety/misuse/misuse.h"

static _Alignas(16) char global[32];

MISUSE(is_diagnosed)
{
    expect_diagnosis("invalid free", global);
    free(opaque(global));
}
