/* Runs the unpacker as symbolizers are run. A core is read at random, so a pipe would not do. */
#include "profile/command/attach/core.h"

#include "profile/command/attach/outside_target.h"
#include "profile/inspect/symbols/paths.h"
#include "profile/inspect/symbols/tools/tool.h"
#include "profile/support/parse.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/statvfs.h>
#include <unistd.h>

#define APPORT_MARK "ProblemType: "
#define IDLE_LIMIT ((uint64_t)60 * NANOSECONDS_PER_SECOND)

static const struct packing {
    const char *mark, *program, *option;
} packings[] = {
    { "\x28\xb5\x2f\xfd", "zstd", "--sparse" },
    { "\xfd\x37\x7a\x58\x5a", "xz", NULL },
    { "\x04\x22\x4d\x18", "lz4", "--sparse" },
    { "\x1f\x8b", "gzip", NULL },
};

static const struct packing *packing_of(const char *start)
{
    for (size_t i = 0; i < COUNT_OF(packings); i++) {
        if (starts_with(start, packings[i].mark))
            return &packings[i];
    }
    return NULL;
}

bool may_be_packed_core(const char *path, const char start[PACKING_MARK_SIZE])
{
    const struct packing *packing = packing_of(start);
    /* Most of what gzip has packed here is pprof's format. */
    if (packing && strcmp(packing->program, "gzip") == 0)
        return strstr(base_name(path), "core") && !strstr(base_name(path), ".pb");
    return packing || starts_with(start, APPORT_MARK);
}

/* Returns NULL, or what went wrong. */
static const char *unpack(struct arena *arena, const struct packing *packing, int input, int output)
{
    struct statvfs disk = { 0 };
    const char *program = pfa_find_tool(arena, packing->program);
    if (!program)
        return "is not installed, or PROFALLOC_SYMBOLIZER=none forbids it";
    if (output < 0 || fstatvfs(output, &disk) != 0)
        return JOINED(arena, "has no file in TMPDIR to write to: ", strerror(errno));
    struct subprocess process = {
        .arguments = (const char *[]){ program, "-dc", packing->option, NULL },
        .environment = pfa_tool_environment(arena),
        .input = input,
        .output = output,
        .file = -1,
        /* The disk may be a service's too. */
        .largest_output = disk.f_bavail / 10 * 9 * disk.f_frsize + 1,
        .idle_nanoseconds = IDLE_LIMIT,
        .total_nanoseconds = UINT64_MAX,
    };
    if (process.environment && pfa_run_process(&process) == PROCESS_SUCCEEDED)
        return NULL;
    return (uint64_t)lseek(output, 0, SEEK_CUR) >= process.largest_output
               ? "has too little room in TMPDIR"
               : "fails on it, as for a file that is cut short";
}

int open_unpacked(const char *path, struct problem *problem)
{
    char start[PACKING_MARK_SIZE] = "";
    int file = pfa_tool_descriptor(open(path, O_RDONLY | O_CLOEXEC));
    if (file < 0)
        return fail_with(problem, EIO, "%s; give a readable core", strerror(errno)), -1;
    const struct packing *packing =
        pread(file, start, sizeof start - 1, 0) > 0 ? packing_of(start) : NULL;
    if (starts_with(start, APPORT_MARK)) {
        close(file);
        fail_with(
            problem, EINVAL,
            "it is a report of apport; run apport-unpack FILE DIR on it, and give DIR/CoreDump");
        return -1;
    }
    if (!packing)
        return file;
    struct arena arena = { 0 };
    /* /tmp is often in memory. */
    const char *folder = getenv("TMPDIR");
    char *name = JOINED(&arena, folder && *folder ? folder : "/var/tmp", "/profalloc-XXXXXX");
    int unpacked = name ? pfa_tool_descriptor(mkostemp(name, O_CLOEXEC)) : -1;
    if (unpacked >= 0)
        unlink(name);
    const char *failure = unpack(&arena, packing, file, unpacked);
    close(file);
    if (failure && unpacked >= 0)
        close(unpacked);
    if (failure)
        fail_with(problem, EIO, "it is packed, and %s %s; unpack it with %s -dc <FILE >core",
                  packing->program, failure, packing->program);
    pfa_arena_free(&arena);
    return failure ? -1 : unpacked;
}
