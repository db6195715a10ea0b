/* A frame names the library that was loaded when it was captured. */
#include "alloc/base/lock.h"
#include "profile/inspect/symbols/elf/locate.h"
#include "profile/record/unwind/walk/rules.h"
#include "profile/record/unwind/walk/shortcuts.h"
#include "profile/support/options.h"
#include "test/profile/record/unwind/oracle.h"
#include "test/support/support.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define PLUGINS BUILT("test/profile/record/unwind/plugins")

typedef void relay_function(void (*function)(void));

static _Thread_local const struct stack_record *captured;

static void check(void)
{
    captured = capture_checked(__builtin_return_address(0), DEFAULT_STACK_DEPTH);
}

/* NULL unless the stack through the plugin is whole and right. */
__attribute__((noinline)) static const struct module *capture_through(void *plugin)
{
    if (!plugin)
        return NULL;
    ((relay_function *)dlsym(plugin, "relay"))(check);
    return captured && !captured->is_truncated
               ? pfa_module_by_id(frame_module_id(frame_of(captured, 0)))
               : NULL;
}

static const struct module *visit(const char *path)
{
    void *plugin = dlopen(path, RTLD_NOW);
    const struct module *module = capture_through(plugin);
    assert_non_null(module);
    assert_true(pfa_module_is_loaded(module));
    dlclose(plugin);
    assert_false(pfa_module_is_loaded(module));
    return module;
}

static const char *install(const char *plugin, const char *name)
{
    const char *path = scratch_path(name);
    RUN_OK(.shell = "rm -f \"$2\" && cp \"$1\" \"$2\"",
           .arguments = { formatted(PLUGINS "/%s", plugin), path });
    return path;
}

/* Installs each build under its name and visits it, several times round. */
static void assert_told_apart(const char *const builds[2], const char *const names[2])
{
    const struct module *previous = NULL;
    int reuse_count = 0;
    for (volatile int i = 0; i < 6; i++) {
        const char *path = install(builds[i % 2], names[i % 2]);
        void *plugin = dlopen(path, RTLD_NOW);
        const struct module *module = capture_through(plugin);
        assert_non_null(module);
        assert_string_equal(module->path, path);
        assert_ptr_not_equal(module, previous);
        assert_true(pfa_module_is_loaded(module));
        assert_false(previous && pfa_module_is_loaded(previous));
        reuse_count += previous && previous->start == module->start;
        previous = module;
        dlclose(plugin);
    }
    /* The emulator does not reuse addresses. */
    assert_true(reuse_count > 0 || is_emulated());
}

static void another_plugin_at_the_same_address_gets_its_own_record(void **state)
{
    assert_told_apart((const char *[]){ "relay.so", "relay.wide.so" },
                      (const char *[]){ "a.so", "b.so" });
}

static void a_copy_under_another_name_gets_its_own_record(void **state)
{
    assert_told_apart((const char *[]){ "relay.so", "relay.so" },
                      (const char *[]){ "c.so", "d.so" });
}

static void a_rebuilt_plugin_gets_its_own_record(void **state)
{
    assert_told_apart((const char *[]){ "relay.so", "relay.wide.so" },
                      (const char *[]){ "e.so", "e.so" });
}

static void a_rebuilt_plugin_without_a_build_id_gets_its_own_record(void **state)
{
    assert_told_apart((const char *[]){ "relay.no_id.so", "relay.wide_no_id.so" },
                      (const char *[]){ "f.so", "f.so" });
}

static void reloading_a_plugin_grows_nothing(void **state)
{
    if (is_emulated())
        skip();
    enum { WARM_UP = 100, RELOADS = 400 };
    const struct module *settled = NULL;
    size_t entries = 0;
    for (volatile int i = 0; i < RELOADS; i++) {
        const struct module *module = visit(PLUGINS "/relay.so");
        if (i <= WARM_UP) {
            settled = module;
            entries = pfa_rules.count + pfa_branches.count;
        }
        assert_ptr_equal(module, settled);
    }
    /* The allocator's own samples may still find a new stack or two. */
    assert_in_range(pfa_rules.count + pfa_branches.count - entries, 0, (RELOADS - WARM_UP) / 4);
}

static void a_plugin_at_ever_new_addresses_keeps_its_stack(void **state)
{
    const char *const builds[] = { "relay.so", "relay.no_id.so" };
    for (size_t build = 0; build < COUNT_OF(builds); build++) {
        const char *path = install(builds[build], formatted("moving%zu.so", build));
        const struct stack_record *first = NULL;
        uintptr_t previous_start = 0;
        for (volatile int i = 0; i < 20; i++) {
            const struct module *module = visit(path);
            first = first ? first : captured;
            assert_ptr_equal(captured, first);
            assert_int_not_equal(module->start, previous_start);
            previous_start = module->start;
            /* The emulator does not reuse addresses, and with large pages may refuse this. */
            if (is_emulated())
                continue;
            assert_ptr_not_equal(mmap((void *)module->start, module->end - module->start, PROT_NONE,
                                      MAP_PRIVATE | MAP_ANONYMOUS, -1, 0),
                                 MAP_FAILED);
        }
    }
}

static const char *path_in_a_report(const struct module *module)
{
    struct target self;
    pfa_open_self(&self);
    struct module_copy *copy = pfa_copy_module(&self.arena, &self, module->id);
    pfa_correct_module_path(&self.arena, copy);
    struct module_files files = pfa_open_module_files(&self.arena, copy);
    assert_non_null(files.loaded);
    pfa_close_module_files(files);
    pfa_arena_free(&self.arena);
    return module->path;
}

static void an_unloaded_plugin_is_sought_in_the_first_folder_and_the_present_one(void **state)
{
    char first[PATH_MAX], expected[PATH_MAX];
    assert_non_null(getcwd(first, sizeof first));
    const char *name = RUN_OK(.shell = "printf ./; realpath -z --relative-to=. \"$1\"",
                              .arguments = { PLUGINS "/relay.wide.so" })
                           .output;
    const struct module *from_first = visit(name);
    assert_non_null(realpath(install("relay.so", "gone.so"), expected));
    assert_int_equal(chdir(scratch_directory()), 0);
    assert_string_equal(path_in_a_report(visit("./gone.so")), expected);
    assert_contains(path_in_a_report(from_first), "/relay.wide.so");
    assert_int_equal(chdir(first), 0);
}

static void a_relative_path_survives_a_change_of_folder(void **state)
{
    char expected[PATH_MAX];
    assert_non_null(realpath(install("relay.so", "with space.so"), expected));
    int home = open(".", O_RDONLY);
    assert_int_equal(chdir(scratch_directory()), 0);
    void *plugin = dlopen("./with space.so", RTLD_NOW);
    assert_int_equal(fchdir(home), 0);
    close(home);

    const struct module *module = capture_through(plugin);
    assert_string_equal(path_in_a_report(module), expected);
    assert_false(module->is_main_program);
    assert_int_equal(dup(STDERR_FILENO), home); /* no descriptor was kept */
    dlclose(plugin);
}

static void the_build_id_is_the_one_in_the_file(void **state)
{
    const struct module *module = visit(PLUGINS "/relay.so");
    const char *line = "Build ID: ";
    for (unsigned i = 0; i < module->build_id_size; i++)
        line = formatted("%s%02x", line, module->build_id[i]);
    assert_contains(RUN_OK(.shell = "readelf -n \"$1\"", .arguments = { module->path }).output,
                    formatted("%s\n", line));
    assert_int_equal(visit(PLUGINS "/relay.no_id.so")->build_id_size, 0);
}

static void ids_that_were_never_given_out_have_no_record(void **state)
{
    assert_null(pfa_module_by_id(0));
    assert_null(pfa_module_by_id(UINT16_MAX));
    assert_null(pfa_module_by_id(UINT32_MAX));
}

static void *load_repeatedly(void *path)
{
    for (int i = 0; i < 100; i++) {
        void *plugin = dlopen(path, RTLD_NOW);
        const struct module *module = capture_through(plugin);
        if (!module || strcmp(module->path, path) != 0)
            return NULL;
        dlclose(plugin);
        /* Some of these are being unloaded by the other threads. */
        for (uint32_t id = 1; pfa_module_by_id(id); id++) {
            if (pfa_module_by_id(id)->build_id_size != 0)
                pfa_module_is_loaded(pfa_module_by_id(id));
        }
    }
    return path;
}

static void threads_that_load_and_unload_each_see_their_own_plugin(void **state)
{
    char *paths[] = { PLUGINS "/relay.so", PLUGINS "/relay.wide.so", PLUGINS "/relay.no_id.so" };
    pthread_t threads[COUNT_OF(paths)];
    for (size_t i = 0; i < COUNT_OF(paths); i++)
        assert_int_equal(pthread_create(&threads[i], NULL, load_repeatedly, paths[i]), 0);
    for (size_t i = 0; i < COUNT_OF(paths); i++) {
        void *result;
        pthread_join(threads[i], &result);
        assert_non_null(result);
    }
}

static void a_thread_that_holds_the_locks_for_fork_can_capture(void **state)
{
    void *plugin = dlopen(install("relay.so", "forking.so"), RTLD_NOW);
    pfa_lock_everything();
    const struct module *module = capture_through(plugin);
    pfa_unlock_everything();
    assert_non_null(module);
    assert_ptr_equal(capture_through(plugin), module);
    dlclose(plugin);
}

int main(void)
{
    pfa_capture_start();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(another_plugin_at_the_same_address_gets_its_own_record),
        cmocka_unit_test(a_copy_under_another_name_gets_its_own_record),
        cmocka_unit_test(a_rebuilt_plugin_gets_its_own_record),
        cmocka_unit_test(a_rebuilt_plugin_without_a_build_id_gets_its_own_record),
        cmocka_unit_test(reloading_a_plugin_grows_nothing),
        cmocka_unit_test(a_plugin_at_ever_new_addresses_keeps_its_stack),
        cmocka_unit_test(an_unloaded_plugin_is_sought_in_the_first_folder_and_the_present_one),
        cmocka_unit_test(a_relative_path_survives_a_change_of_folder),
        cmocka_unit_test(the_build_id_is_the_one_in_the_file),
        cmocka_unit_test(ids_that_were_never_given_out_have_no_record),
        cmocka_unit_test(threads_that_load_and_unload_each_see_their_own_plugin),
        cmocka_unit_test(a_thread_that_holds_the_locks_for_fork_can_capture),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
