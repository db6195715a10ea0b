/* Version 2 of cgroups, which not every machine lets a test make, is played by plain folders. */
#include "profile/command/host/facts.h"
#include "profile/command/host/process_list.h"
#include "test/profile/runtime/triggers/folder.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdio.h>
#include <sys/vfs.h>

/* The path climbs out of /sys/fs/cgroup, to the test's folder. */
size_t read_process_file(int id, const char *name, char *text, size_t capacity)
{
    char folder[PATH_MAX];
    assert_non_null(getcwd(folder, sizeof folder));
    return (size_t)snprintf(text, capacity, "1:name=systemd:/\n0::/./../../..%s/slice/unit/leaf\n",
                            folder);
}

int fstatfs(int folder, struct statfs *system)
{
    system->f_type = faccessat(folder, "cgroup.procs", F_OK, 0) == 0 ? CGROUP2_SUPER_MAGIC : 0;
    return 0;
}

static void set_kills(const char *folder, int count)
{
    shell(formatted("printf 'max 9\\noom 7\\noom_kill %d\\noom_group_kill 0\\n' >%s/memory.events",
                    count, folder));
}

/* The leaf has no controller of its own. */
static int make_tree(void **state)
{
    if (enter_empty_folder(state) != 0)
        return -1;
    shell("mkdir -p slice/unit/leaf && for folder in slice slice/unit slice/unit/leaf; do "
          ": >$folder/cgroup.procs; done; echo max | tee slice/memory.max slice/unit/memory.max;"
          "echo 900 >slice/memory.current; echo 300 >slice/unit/memory.current;"
          "printf 'anon 1\\nactive_file 5\\ninactive_file 100\\n' >slice/memory.stat");
    set_kills("slice", 5);
    set_kills("slice/unit", 2);
    return 0;
}

static void assert_memory(uint64_t limit, uint64_t used)
{
    struct cgroup_memory memory = read_cgroup_memory(1);
    assert_int_equal(memory.limit, limit);
    assert_int_equal(memory.used, used);
}

static void the_limit_is_that_with_the_least_room_beside_cached_files(void **state)
{
    if (access("/sys/fs/cgroup", F_OK) != 0)
        skip();
    assert_memory(0, 0);
    shell("echo 600 >slice/unit/memory.max");
    assert_memory(600, 300);
    shell("echo 1000 >slice/memory.max");
    assert_memory(1000, 800);
    shell("echo 450 >slice/unit/memory.max");
    assert_memory(450, 300);
}

static void each_kill_is_claimed_once_even_after_its_cgroup_has_gone(void **state)
{
    if (access("/sys/fs/cgroup", F_OK) != 0)
        skip();
    struct kill_counter *first = open_kill_counter(1), *second = open_kill_counter(1);
    set_kills("slice", 6);
    assert_false(claim_kill(first));
    set_kills("slice", 7);
    set_kills("slice/unit", 3);
    assert_true(claim_kill(first));
    assert_false(claim_kill(second));
    close_kill_counter(first);
    set_kills("slice", 8);
    shell("rm -r slice/unit");
    assert_true(claim_kill(second));
    close_kill_counter(second);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(the_limit_is_that_with_the_least_room_beside_cached_files,
                               make_tree),
        cmocka_unit_test_setup(each_kill_is_claimed_once_even_after_its_cgroup_has_gone, make_tree),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
