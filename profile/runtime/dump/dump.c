/* profalloc_dump and profalloc_dump_fd. */
#include "profile/runtime/dump/dump.h"

#include "profile/runtime/dump/exit_scan.h"
#include "profile/support/writer.h"

#include <errno.h>
#include <unistd.h>

enum { BUFFER_SIZE = 64 * KIB };

int pfa_dump_to_descriptor(const struct profalloc_snapshot *snapshot, enum format format,
                           int descriptor)
{
    struct arena scratch = { 0 };
    char *buffer = ARENA_NEW(&scratch, char, BUFFER_SIZE);
    if (!buffer)
        return ENOMEM;
    struct writer out = pfa_writer_to_descriptor(descriptor, buffer, BUFFER_SIZE);
    if (!pfa_exit_scan_relay(&out, format))
        function_of_format(format)(&out, snapshot, &scratch);
    int error = scratch.has_failed ? ENOMEM : pfa_writer_flush(&out);
    pfa_arena_free(&scratch);
    return error;
}

int pfa_dump_to_path(const struct profalloc_snapshot *snapshot, enum format format,
                     const char *path)
{
    struct arena arena = { 0 };
    struct destination *destination = ARENA_NEW(&arena, struct destination, 1);
    int error = destination ? pfa_destination_open(destination, path) : ENOMEM;
    if (error == 0) {
        error = pfa_dump_to_descriptor(snapshot, format, destination->descriptor);
        error = pfa_destination_close(destination, error);
    }
    pfa_arena_free(&arena);
    return error;
}

static int fail_with(int error)
{
    errno = error;
    return -1;
}

/* To the path if there is one, and otherwise to the descriptor. */
static int dump(enum format format, const char *path, int descriptor)
{
    struct own_work guard = pfa_report_begin();
    const struct profalloc_snapshot *snapshot = pfa_own_snapshot(SNAPSHOT_FULL);
    int error = ENOMEM;
    if (snapshot && path)
        error = pfa_dump_to_path(snapshot, format, path);
    else if (snapshot)
        error = pfa_dump_to_descriptor(snapshot, format, descriptor);
    profalloc_free_snapshot(snapshot);
    pfa_report_end(guard);
    return error == 0 ? 0 : fail_with(error);
}

/* errno alone cannot say which endings there are. */
static int refuse_ending(const char *text)
{
    COMPLAIN(STDERR_FILENO, "unknown ending in \"", text ? text : "",
             "\": expected " KNOWN_ENDINGS);
    return fail_with(EINVAL);
}

int profalloc_dump(const char *path)
{
    enum format format = path ? pfa_format_of_path(path) : FORMAT_UNKNOWN;
    return format == FORMAT_UNKNOWN ? refuse_ending(path) : dump(format, path, -1);
}

int profalloc_dump_fd(int descriptor, const char *format)
{
    enum format known = format ? pfa_format_named(format) : FORMAT_UNKNOWN;
    return known == FORMAT_UNKNOWN ? refuse_ending(format) : dump(known, NULL, descriptor);
}
