/* The address of a local variable is freed. */
#include "test/safety/misuse/misuse.h"

MISUSE(is_diagnosed)
{
    _Alignas(16) char local[32] = "";
    expect_diagnosis("invalid free", local);
    free(opaque(local));
}
