/* malloc never waits for the dynamic loader's lock, works while that lock is held, and survives
 * libraries being loaded and unloaded around it. */
#include "test/safety/support.h"

#include <dlfcn.h>
#include <link.h>

enum { LOADS = 100 };

static sem_t lock_is_held, allocations_are_done;

static void *allocate_once_lock_is_held(void *unused)
{
    sem_wait(&lock_is_held);
    free(must_malloc(64 * MIB));
    churn();
    sem_post(&allocations_are_done);
    return unused;
}

static int call_under_lock(struct dl_phdr_info *module, size_t size, void *body)
{
    (void)module, (void)size;
    call_in_thread(body);
    return 1;
}

static void wait_for_allocations(void)
{
    sem_post(&lock_is_held);
    sem_wait(&allocations_are_done);
}

SCENARIO(while_another_thread_holds_it)
{
    sem_init(&lock_is_held, 0, 0);
    sem_init(&allocations_are_done, 0, 0);
    pthread_t thread = start_thread(allocate_once_lock_is_held, NULL);
    dl_iterate_phdr(call_under_lock, (void *)wait_for_allocations);
    join_thread(thread);
}

SCENARIO(while_this_thread_holds_it)
{
    repeat_in_thread(report);
    for (int i = 0; i < LOADS; i++)
        dl_iterate_phdr(call_under_lock, (void *)churn);
    dl_iterate_phdr(call_under_lock, (void *)report);
    stop_repeating();
}

static void (*call_from_plugin)(void (*function)(void));
static size_t frame_count;

static void count_frames(void)
{
    void *addresses[32], *block = must_malloc(64 * MIB);
    frame_count = stack_of(block, addresses, COUNT_OF(addresses));
    free(block);
}

static void allocate_in_plugin(void)
{
    call_from_plugin(churn);
    call_from_plugin(count_frames);
}

static void keep_every_frame(void)
{
    size_t in_parent = frame_count;
    allocate_in_plugin();
    CHECK(frame_count >= in_parent);
}

static void fork_and_allocate(void)
{
    run_in_child(allocate_in_plugin);
}

static void fork_in_another_thread(void)
{
    run_in_thread(fork_and_allocate);
}

/* The lock stays held in that child for good. A child that was forked at any other time loses no
 * frames by the care that this takes. */
SCENARIO(in_a_child_forked_while_another_thread_held_it)
{
    if (is_emulated())
        skip("qemu-user's own locks may not survive a fork beside a running thread");
    void *plugin = dlopen(BUILD_DIRECTORY "/test/safety/plugins/calling_back.so", RTLD_NOW);
    if (!plugin)
        fail("%s", dlerror());
    call_from_plugin = (void (*)(void (*)(void)))dlsym(plugin, "call_back");
    dl_iterate_phdr(call_under_lock, (void *)fork_in_another_thread);
    allocate_in_plugin();
    run_in_child(keep_every_frame);
}

/* The plugin allocates in its constructor, its destructor and its thread-local storage. */
static void load_use_and_unload(void)
{
    void *plugin = dlopen(BUILD_DIRECTORY "/test/safety/plugins/allocating.so", RTLD_NOW);
    if (!plugin)
        fail("%s", dlerror());
    void *(*allocate)(size_t) = (void *(*)(size_t))dlsym(plugin, "plugin_allocate");
    churn_with(allocate);
    void *survivor = allocate(MIB);
    CHECK(dlclose(plugin) == 0);
    free(survivor);
}

static void load_a_system_library(void)
{
    void *library = dlopen("libresolv.so.2", RTLD_NOW);
    CHECK(library && dlclose(library) == 0);
}

SCENARIO(while_libraries_come_and_go)
{
    repeat_in_thread(churn);
    repeat_in_thread(report);
    repeat_in_thread(load_a_system_library);
    for (int i = 0; i < LOADS; i++)
        load_use_and_unload();
    stop_repeating();
    report();
}
