/* However a plugin or a program finds libc's allocator, it gets the heap that the rest uses. */
#include "test/safety/plugins/trading.h"
#include "test/safety/support.h"

#include <dlfcn.h>
#include <gnu/lib-names.h>

#define PLUGINS BUILD_DIRECTORY "/test/safety/plugins/"

static void check_made_by(const void *block, const char *path)
{
    void *caller;
    Dl_info module;
    CHECK(stack_of(block, &caller, 1) == 1 && dladdr(caller, &module));
    CHECK(strstr(module.dli_fname, path));
}

static void trade(const char *path, int flags, const char *maker)
{
    void *plugin = dlopen(path, flags);
    if (!plugin)
        fail("%s", dlerror());
    const struct trader *trader = dlsym(plugin, "trader");
    int way = 0;
    for (void *block; (block = trader->make(way)); way++) {
        CHECK(malloc_usable_size(block) >= TRADED_SIZE);
        CHECK(trader->measure(block) == malloc_usable_size(block));
        if (is_rate_one() && maker)
            check_made_by(block, maker);
        free(block);
        trader->drop(filled_block(TRADED_SIZE), way);
    }
    CHECK(way >= 3 && dlclose(plugin) == 0);
}

SCENARIO(deepbind_with_immediate_binding)
{
    trade(PLUGINS "trading.so", RTLD_NOW | RTLD_DEEPBIND, "trading.so");
}

SCENARIO(deepbind_with_lazy_binding)
{
    trade(PLUGINS "trading.so", RTLD_LAZY | RTLD_DEEPBIND, "trading.so");
}

SCENARIO(deepbind_in_cxx)
{
    trade(PLUGINS "trading_objects.so", RTLD_LAZY | RTLD_DEEPBIND, NULL);
}

SCENARIO(other_names_without_deepbind)
{
    trade(PLUGINS "trading.so", RTLD_NOW, "trading.so");
}

SCENARIO(dlsym_in_libc_itself)
{
    void *libc = dlopen(LIBC_SO, RTLD_NOW);
    void *(*allocate)(size_t) = (void *(*)(size_t))dlsym(libc, "malloc");
    void (*release)(void *) = (void (*)(void *))dlsym(libc, "free");
    churn_with(allocate);
    release(must_malloc(TRADED_SIZE));
}

SCENARIO(libcs_symbols_stay_read_only)
{
    Dl_info module;
    void *symbol;
    int ends[2];
    void *libc = dlopen(LIBC_SO, RTLD_NOW);
    CHECK(dladdr1(dlsym(libc, "qsort"), &module, &symbol, RTLD_DL_SYMENT) && pipe(ends) == 0);
    CHECK(write(ends[1], symbol, 1) == 1 && read(ends[0], symbol, 1) < 0 && errno == EFAULT);
}

/* Restarts the scenario with another library ahead of the preloaded ones. */
static void preload_first(const char *path)
{
    char *list;
    const char *others = getenv("LD_PRELOAD");
    CHECK(asprintf(&list, "%s %s", path, others ? others : "") > 0);
    setenv("LD_PRELOAD", list, true);
    restart("again");
}

SCENARIO(deepbind_under_a_preloaded_wrapper)
{
    if (!scenario_argument)
        preload_first(PLUGINS "wrapping.so");
    trade(PLUGINS "trading.so", RTLD_LAZY | RTLD_DEEPBIND, NULL);
}

/* The library is then in the process, but the heap is glibc's and must stay so. */
SCENARIO(deepbind_after_dlopen_of_the_library)
{
    const char *library = getenv("LD_PRELOAD");
    if (library) {
        unsetenv("LD_PRELOAD");
        unsetenv("PROFALLOC_SAMPLE_RATE");
        restart(library);
    }
    if (!scenario_argument)
        skip("the library is not preloaded");
    CHECK(dlopen(scenario_argument, RTLD_NOW | RTLD_GLOBAL | RTLD_DEEPBIND));
    trade(PLUGINS "trading.so", RTLD_LAZY | RTLD_DEEPBIND, NULL);
    dlsym_in_libc_itself();
}
