/* Starts a program that waits to be scanned, and reads what the scan found. */
#pragma once

#include "profile/inspect/snapshot/command_results.h"
#include "test/profile/command/attach/service.h"

#include <sys/resource.h>

#define PROGRAM(name) BUILT("test/profile/command/scan/programs/" name)

/* `before` is for env, and `after` the program's arguments. */
static inline struct service start_subject(const char *before, const char *path, const char *after)
{
    return start_service(formatted("ulimit -c $(ulimit -H -c); exec env %s LD_PRELOAD='%s' '%s' %s",
                                   before, BUILT("libprofalloc.so"), path, after));
}

/* Leaves it in the file "core", or skips the test. */
static inline void dump_core_of(const char *path, const char *argument)
{
    skip_if_emulated();
    struct rlimit limit;
    if (strcmp(shell("cat /proc/sys/kernel/core_pattern"), "core\n") != 0 ||
        getrlimit(RLIMIT_CORE, &limit) != 0 || limit.rlim_max != RLIM_INFINITY)
        skip();
    struct service subject = start_subject("", path, argument);
    kill(subject.process_id, SIGABRT);
    waitpid(subject.process_id, NULL, 0);
    close(subject.input);
    shell("[ -e core ] || mv core.* core");
}

static inline const struct profalloc_snapshot *scan(const char *source)
{
    struct outcome outcome = PROFALLOC("report", source, "--leaks", "-o", "scan.json");
    assert_one_line(outcome.errors, "wrote");
    assert_int_equal(outcome.status, 0);
    return load("scan.json");
}

static inline const struct holder *holder_among(const struct holder *const *holders, size_t count,
                                                const char *name, uint64_t chunks)
{
    for (size_t i = 0; i < count; i++) {
        if (strstr(holders[i]->name, name) && holders[i]->chunks == chunks)
            return holders[i];
    }
    for (size_t i = 0; i < count; i++)
        print_error("%s: %d\n", holders[i]->name, (int)holders[i]->chunks);
    fail_msg("no holder of %d chunks is called %s", (int)chunks, name);
    abort();
}

#define HOLDER(of, name, chunks) holder_among((of)->holders, (of)->holder_count, name, chunks)
