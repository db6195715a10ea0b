/* Odd programs, odd files and few privileges cost a reading neither its names nor its honesty. */
#include "test/profile/command/attach/service.h"

#include <elf.h>
#include <sys/mman.h>
#include <sys/stat.h>

#define ODD BUILT("test/profile/command/attach/programs/odd_service")
#define PRELOADED AT_RATE_1 "LD_PRELOAD=" BUILT("libprofalloc.so") " "
#define UNSEEN "cannot see"

static void assert_named(const char *source)
{
    struct outcome outcome = PROFALLOC("report", source, "--leaks", "-o", "-");
    assert_int_equal(outcome.status, 0);
    assert_contains(outcome.output, "fill_table");
    assert_contains(outcome.output, "global table");
}

static void a_program_with_its_own_malloc_gets_no_verdict(void **state)
{
    struct service service = start_service(PRELOADED ODD ".own");
    assert_gave_up(PROFALLOC("check", service.id, "--max-live", "1G"), UNSEEN);
    assert_gave_up(PROFALLOC("check", service.id, "--max-unreachable", "0"), "odd_service.own");
    const char *report = PROFALLOC("report", service.id).output;
    assert_contains(formatted("%.*s", (int)strcspn(report, "\n"), report), UNSEEN);
    assert_int_equal(PROFALLOC("report", service.id, "-o", "saved.json").status, 0);
    stop_service(service);
    assert_gave_up(PROFALLOC("check", "saved.json", "--max-live", "1G"), UNSEEN);
    shell(PRELOADED ODD ".own dump");
    assert_gave_up(PROFALLOC("check", "own.json", "--max-live", "1G"), UNSEEN);
    crash(PRELOADED ODD ".own");
    assert_gave_up(PROFALLOC("check", "core", "--max-live", "1G"), UNSEEN);
}

static void a_program_that_wraps_malloc_is_judged(void **state)
{
    struct service service = start_service(PRELOADED ODD ".wrapped");
    assert_int_equal(PROFALLOC("check", service.id, "--max-live", "2M").status, 0);
    assert_int_equal(PROFALLOC("check", service.id, "--max-live", "999,999").status, 1);
    stop_service(service);
}

static void code_that_was_moved_keeps_its_names(void **state)
{
    static const char *const lines[] = { PRELOADED ODD " move", AT_RATE_1 ODD ".joined move" };
    for (size_t i = 0; i < COUNT_OF(lines); i++) {
        struct service service = start_service(lines[i]);
        assert_named(service.id);
        stop_service(service);
    }
    crash(lines[1]);
    assert_named("core");
}

/* The type of the core's NT_FILE note, in a shared mapping. The name and the list follow. */
static uint32_t *list_of_files(void)
{
    struct stat status = { 0 };
    int file = open("core", O_RDWR);
    assert_int_equal(fstat(file, &status), 0);
    void *core = mmap(NULL, (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    close(file);
    uint32_t *type = memmem(core, (size_t)status.st_size, "ELIFCORE", 8);
    assert_non_null(type);
    return type;
}

static void a_core_without_its_list_of_files_keeps_its_names(void **state)
{
    crash(PRELOADED ODD);
    *list_of_files() = 0;
    assert_named("core");
    assert_int_equal(PROFALLOC("check", "core", "--max-unreachable", "0").status, 0);
}

static void a_wrong_range_in_the_list_of_files_changes_nothing(void **state)
{
    crash(PRELOADED ODD);
    char *list = (char *)(list_of_files() + 3);
    uint64_t count, range[2];
    memcpy(&count, list, sizeof count);
    char *last = list + 16 + 24 * (count - 1);
    memcpy(range, last, sizeof range);
    const uint64_t wrong[][2] = { { range[0], UINT64_MAX / 4 },
                                  { 4096, range[1] },
                                  { range[1], 0 } };
    for (size_t i = 0; i < COUNT_OF(wrong); i++) {
        memcpy(last, wrong[i], sizeof range);
        assert_named("core");
    }
}

static void a_packed_core_is_unpacked(void **state)
{
    static const char *const packers[] = { "zstd -1", "xz -0", "lz4", "gzip -1" };
    crash("ulimit -s 256 && " PRELOADED ODD);
    for (size_t i = 0; i < COUNT_OF(packers); i++) {
        shell(formatted("%s -c core >core.packed && chmod 600 core.packed", packers[i]));
        assert_int_equal(PROFALLOC("check", "core.packed", "--max-live=999,999").status, 1);
    }
    assert_contains(shell("PATH=/absent \"$BUILD\"/profalloc report core.packed 2>&1 || true"),
                    "unpack it with gzip -dc");
    shell("head -c 3000 core.packed >core.cut; echo 'ProblemType: Crash' >a.crash; seq 99 | zstd "
          ">a");
    assert_gave_up(PROFALLOC("report", "core.cut"), "cut short");
    assert_gave_up(PROFALLOC("report", "a.crash"), "apport-unpack");
    assert_gave_up(PROFALLOC("report", "a"), "holds no core");
}

static void assert_has_inlined_frame(const char *program, const char *flag)
{
    struct service service = start_service(formatted(PRELOADED "./%s", program));
    struct outcome outcome = PROFALLOC("report", service.id, "-o", "a.json", flag);
    stop_service(service);
    assert_int_equal(outcome.status, 0);
    assert_lacks(outcome.errors, "symbolizer");
    const struct profalloc_frame *frame = load("a.json")->sites[0]->stack->frames[0];
    assert_string_equal(frame->function ? frame->function : "", "new_row");
    assert_contains(frame->file, "odd_service.c");
}

static void lines_that_zstd_has_packed_are_found(void **state)
{
    skip_if_emulated();
    if (RUN(.shell = "objcopy --compress-debug-sections=zstd " ODD ".dwarf4 packed",
            .directory = ".")
            .status)
        skip();
    assert_has_inlined_frame("packed", NULL);
}

static void names_that_dwz_has_moved_are_found(void **state)
{
    skip_if_emulated();
    static const char *const links[] = { "-r", "-M \"$PWD/common\"" };
    for (size_t i = 0; i < COUNT_OF(links); i++) {
        shell(formatted("cp " ODD ".dwarf4 a && cp a b && dwz -m common %s a b", links[i]));
        assert_has_inlined_frame("a", NULL);
    }
    shell("mkdir debug && mv common debug/renamed && cp a debug && strip a");
    assert_has_inlined_frame("a", "--debug-dir=debug");
}

#define AS(user) "setpriv --reuid=" user " --regid=" user " --clear-groups "
#define WITH_PTRACE "--inh-caps=+sys_ptrace --ambient-caps=+sys_ptrace "

static void skip_unless_root(void)
{
    if (is_emulated() || geteuid() != 0 || RUN(.shell = AS("1") WITH_PTRACE "true").status != 0)
        skip();
}

static void cap_sys_ptrace_is_enough(void **state)
{
    skip_unless_root();
    shell("chmod 777 . && cp \"$BUILD\"/profalloc " ODD ".joined .");
    struct service service = start_service(AT_RATE_1 AS("2") "./odd_service.joined");
    shell(formatted(AS("1") WITH_PTRACE "./profalloc report %s --leaks -o - >text", service.id));
    shell(formatted(AS("1") WITH_PTRACE "./profalloc report %s -o /dev/stdout", service.id));
    assert_contains(read_file("text", NULL), "global table");
    assert_contains(shell(formatted(AS("1") "./profalloc report %s 2>&1 || true", service.id)),
                    "CAP_SYS_PTRACE");
    stop_service(service);
}

static void root_runs_a_symbolizer_without_privileges(void **state)
{
    skip_unless_root();
    /* It reports through the name of a source file, and only if it can read the program. */
    shell("cp " ODD " private && chmod 700 private && cat >tool <<'END' && chmod 755 tool\n"
          "#!/bin/sh\n"
          "head -c 1 \"$5\" >/dev/null || exit\n"
          "who=$(id -u)-$(id -G)-$(sed -n 's/CapPrm:.0*//p' /proc/self/status)-$SECRET\n"
          "while read -r address; do printf '%s\\nf\\n/%s.c:1\\n' \"$address\" \"$who\"; done\n"
          "END");
    struct service service = start_service(PRELOADED "./private");
    assert_contains(
        shell(formatted("SECRET=1 PROFALLOC_SYMBOLIZER=\"$PWD/tool\" \"$BUILD\"/profalloc "
                        "report %s",
                        service.id)),
        "65534-65534--.c:1");
    stop_service(service);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_EMPTY_FOLDER(a_program_with_its_own_malloc_gets_no_verdict),
        IN_EMPTY_FOLDER(a_program_that_wraps_malloc_is_judged),
        IN_EMPTY_FOLDER(code_that_was_moved_keeps_its_names),
        IN_EMPTY_FOLDER(a_core_without_its_list_of_files_keeps_its_names),
        IN_EMPTY_FOLDER(a_wrong_range_in_the_list_of_files_changes_nothing),
        IN_EMPTY_FOLDER(a_packed_core_is_unpacked),
        IN_EMPTY_FOLDER(lines_that_zstd_has_packed_are_found),
        IN_EMPTY_FOLDER(names_that_dwz_has_moved_are_found),
        IN_EMPTY_FOLDER(cap_sys_ptrace_is_enough),
        IN_EMPTY_FOLDER(root_runs_a_symbolizer_without_privileges),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
