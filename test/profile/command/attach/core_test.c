/* profalloc report CORE agrees with the process's own report, and refuses what is no good core. */
#include "profile/support/options.h"
#include "test/profile/command/attach/service.h"

#include <elf.h>
#include <sys/mman.h>
#include <sys/stat.h>

static void a_core_of_the_kernel_reads_as_the_process_reported_itself(void **state)
{
    crash(
        AT_RATE_1
        "\"$0\" plain 'an argument that takes the command line past the 80 bytes of a core note'");
    const struct profalloc_snapshot *snapshot = assert_agrees_with_own_report("core");
    assert_true(snapshot->is_from_core);
    assert_int_equal(snapshot->process_id, load("own.json")->process_id);
    assert_contains(PROFALLOC("report", "core").output, "A core cannot tell");
    assert_int_equal(PROFALLOC("report", "core", "-o", "core.json").status, 0);
    assert_true(load("core.json")->is_from_core);

    crash("strip -o bare \"$0.static\" && " AT_RATE_1 "./bare");
    assert_agrees_with_own_report("core");
}

/* `make test-readings` runs it, since gdb is slow to start. */
static void a_core_of_gcore_reads_as_the_process_reported_itself(void **state)
{
    static const char *const lines[] = { AT_RATE_1 "\"$0\"", AT_RATE_1 "\"$0.static\"" };
    if (!getenv("READINGS"))
        skip();
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        struct service service = start_service(lines[i]);
        shell(formatted("gcore -o core %s", service.id));
        stop_service(service);
        assert_agrees_with_own_report(formatted("core.%s", service.id));
    }
}

static void unused_mappings_stay_out_of_a_core(void **state)
{
    struct stat status;
    crash("ulimit -s 1024 && exec \"$0\"");
    assert_int_equal(stat("core", &status), 0);
    /* It uses about 2 MiB, and has mapped over 20 that it never touched. */
    assert_in_range(status.st_size, MIB, 14 * MIB);
}

struct mapped_core {
    char *bytes;
    size_t size;
    struct root *root;
};

static struct mapped_core map_core(void)
{
    struct problem problem;
    struct stat status = { 0 };
    struct target *target = open_core("core", &problem);
    int descriptor = open("core", O_RDWR);
    assert_true(target && fstat(descriptor, &status) == 0);
    struct mapped_core core = { .size = (size_t)status.st_size };
    core.bytes = mmap(NULL, core.size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    core.root = memmem(core.bytes, core.size, &target->root, sizeof target->root);
    assert_non_null(core.root);
    close(descriptor);
    close_target(target);
    return core;
}

static void *in_core(struct mapped_core core, const void *pointer)
{
    const Elf64_Phdr *segment = (void *)(core.bytes + ((Elf64_Ehdr *)core.bytes)->e_phoff);
    while (segment->p_type != PT_LOAD || (uintptr_t)pointer - segment->p_vaddr >= segment->p_filesz)
        segment++;
    return core.bytes + segment->p_offset + ((uintptr_t)pointer - segment->p_vaddr);
}

static void a_core_that_caught_updates_halfway_is_still_read(void **state)
{
    crash(AT_RATE_1 "\"$0\"");
    struct mapped_core core = map_core();
    ++*(uint64_t *)in_core(core, (const void *)core.root->fold_sequence);
    ++*(uint64_t *)in_core(core, core.root->mark);
    assert_agrees_with_own_report("core");

    struct pool_page *page = ((struct pool *)in_core(core, core.root->slabs))->all;
    ((struct pool_page *)in_core(core, page))->next = page;
    struct outcome outcome = PROFALLOC("report", "core");
    assert_one_line(outcome.errors, "are damaged, and were left out");
    assert_contains(outcome.output, "load_rows");
    munmap(core.bytes, core.size);
}

static void a_bad_core_gets_one_line(void **state)
{
    crash("exec \"$0\"");
    struct mapped_core core = map_core();
    Elf64_Ehdr *header = (Elf64_Ehdr *)core.bytes;
    core.root->slabs = NULL;
    assert_gave_up(PROFALLOC("report", "core"), "tables in it are damaged");
    core.root->layout++;
    assert_gave_up(PROFALLOC("report", "core"), "command that came with its library");
    core.root->version = 99;
    assert_gave_up(PROFALLOC("report", "core"), "records are of version 99");
    static const off_t sizes[] = { 10 * MIB, 4096, 100, 10 };
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        shell(formatted("head -c %lld core >short", (long long)sizes[i]));
        assert_gave_up(PROFALLOC("report", "short"), "cut short");
    }
    header->e_machine = header->e_machine == EM_X86_64 ? EM_AARCH64 : EM_X86_64;
    assert_gave_up(PROFALLOC("report", "core"), "another architecture");
    assert_gave_up(PROFALLOC("report", SERVICE), "not a core");
    munmap(core.bytes, core.size);

    crash("touch ready && read -r line");
    assert_gave_up(PROFALLOC("report", "core"), "does not run on profalloc");
    crash("echo 3 >/proc/self/coredump_filter && exec \"$0\"");
    assert_gave_up(PROFALLOC("report", "core"), "coredump_filter");
}

int main(void)
{
    pfa_options.symbolizer = "";
    const struct CMUnitTest tests[] = {
        IN_EMPTY_FOLDER(a_core_of_the_kernel_reads_as_the_process_reported_itself),
        IN_EMPTY_FOLDER(a_core_of_gcore_reads_as_the_process_reported_itself),
        IN_EMPTY_FOLDER(unused_mappings_stay_out_of_a_core),
        IN_EMPTY_FOLDER(a_core_that_caught_updates_halfway_is_still_read),
        IN_EMPTY_FOLDER(a_bad_core_gets_one_line),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
