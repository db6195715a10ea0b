/* fork does not deadlock with a thread that allocates under one of libc's locks, nor leave the
 * loader's lock held in the child. */
#include "test/safety/support.h"

#include <dlfcn.h>

static void do_nothing(void)
{
}

static void run_a_command(void)
{
    /* NOLINTNEXTLINE(cert-env33-c): popen is what is tested */
    FILE *output = popen("true", "r");
    CHECK(output && pclose(output) == 0);
}

/* A thread's first malloc takes the most locks. */
static void run_a_command_in_a_new_thread(void)
{
    run_in_thread(run_a_command);
}

/* Since glibc 2.41, and in later builds of 2.39 and 2.40, fork takes the lock under which popen
 * allocates an entry for each stream that is open. */
SCENARIO(beside_popen)
{
    enum { OPEN_STREAMS = 12, FORKS = 1500 };
    if (is_emulated())
        skip("the host's shell cannot load the library");
    unsetenv("LD_PRELOAD");
    for (int i = 0; i < OPEN_STREAMS; i++)
        CHECK(popen("true", "r")); /* NOLINT(cert-env33-c) */
    repeat_in_thread(run_a_command_in_a_new_thread);
    for (int i = 0; i < FORKS; i++)
        run_in_child(do_nothing);
    stop_repeating();
}

static void (*call_back)(void (*function)(void));

static void allocate_once(void)
{
    free(must_malloc(1));
}

static void allocate_through_plugin(void)
{
    call_back(allocate_once);
}

/* Before glibc 2.35 the unwinder takes the loader's lock for each frame in a plugin. */
SCENARIO_AT_RATE_ONE(beside_stacks_through_a_plugin)
{
    enum { FORKS = 200 };
    void *plugin = dlopen(BUILD_DIRECTORY "/test/safety/plugins/calling_back.so", RTLD_NOW);
    CHECK(plugin);
    call_back = (void (*)(void (*)(void)))dlsym(plugin, "call_back");
    repeat_in_thread(allocate_through_plugin);
    for (int i = 0; i < FORKS; i++)
        run_in_child(allocate_through_plugin);
    stop_repeating();
}
