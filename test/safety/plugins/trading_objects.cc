/* Trades through libstdc++'s operators, which a plugin opened with RTLD_DEEPBIND binds to. */
#include "test/safety/plugins/trading.h"

#include <malloc.h>
#include <new>
#include <string>

static const std::string made_at_load(TRADED_SIZE, 'x');

static void *make(int way)
{
    switch (way) {
    case 0:
        return operator new(TRADED_SIZE);
    case 1:
        return operator new[](TRADED_SIZE, std::nothrow);
    case 2:
        return operator new(TRADED_SIZE, std::align_val_t(64));
    default:
        return nullptr;
    }
}

static void drop(void *block, int way)
{
    if (way == 0)
        operator delete(block, TRADED_SIZE);
    else
        operator delete[](block);
}

extern "C" const struct trader trader = { make, drop, malloc_usable_size };
