/* Starts programs/service.c, reads it, and compares what is read with its own report. */
#pragma once

#include "profile/command/attach/open.h"
#include "test/profile/command/query/profiles.h"

#include <fcntl.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>

#define SERVICE BUILT("test/profile/command/attach/programs/service")
#define AT_RATE_1 "exec env " EXACT " "

struct service {
    int process_id, input;
    const char *id; /* as text */
};

/* `line` is for the shell, which has the program as $0. */
static inline struct service start_service(const char *line)
{
    int ends[2];
    skip_if_emulated();
    unlink("ready");
    assert_int_equal(pipe2(ends, O_CLOEXEC), 0);
    int child = fork();
    if (child == 0) {
        dup2(ends[0], STDIN_FILENO);
        setenv("PROFALLOC_SYMBOLIZER", "none", 1);
        execl("/bin/sh", "sh", "-c", line, SERVICE, (char *)NULL);
        _exit(1);
    }
    close(ends[0]);
    while (access("ready", F_OK) != 0) {
        assert_int_equal(waitpid(child, NULL, WNOHANG), 0);
        usleep(1000);
    }
    return (struct service){ child, ends[1], formatted("%d", child) };
}

static inline void stop_service(struct service service)
{
    close(service.input);
    kill(service.process_id, SIGKILL);
    waitpid(service.process_id, NULL, 0);
}

/* Leaves the file "core", or skips where the kernel sends cores elsewhere. */
static inline void crash(const char *line)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_CORE, &limit) != 0 || limit.rlim_max != RLIM_INFINITY ||
        strcmp(shell("cat /proc/sys/kernel/core_pattern"), "core\n") != 0)
        skip();
    struct service service = start_service(formatted("ulimit -c unlimited && %s", line));
    kill(service.process_id, SIGABRT);
    waitpid(service.process_id, NULL, 0);
    close(service.input);
    rename(formatted("core.%s", service.id), "core");
}

static inline const struct profalloc_snapshot *read_source(const char *argument)
{
    struct problem problem = { "" };
    struct target *target = open_target(argument, &problem);
    const struct profalloc_snapshot *snapshot = target ? read_target(target, NULL, &problem) : NULL;
    assert_string_equal(problem.text, "");
    assert_int_equal(target->damaged_records, 0);
    close_target(target);
    return snapshot;
}

static inline const struct profalloc_usage *usage_of_rows(const struct profalloc_snapshot *snapshot)
{
    for (size_t i = 0; i < snapshot->type_count; i++) {
        if (snapshot->types[i]->name && strcmp(snapshot->types[i]->name, "row") == 0)
            return snapshot->types[i]->usage;
    }
    fail_msg("no type is called row");
    return snapshot->total;
}

static inline void assert_same_amount(struct profalloc_amount a, struct profalloc_amount b)
{
    assert_int_equal((int64_t)a.bytes, (int64_t)b.bytes);
    assert_int_equal((int64_t)a.count, (int64_t)b.count);
}

static inline void assert_same_site(const struct profalloc_site *a, const struct profalloc_site *b)
{
    assert_int_equal(a->stack->id, b->stack->id);
    assert_int_equal(a->stack->frame_count, b->stack->frame_count);
    for (size_t i = 0; i < a->stack->frame_count; i++) {
        const struct profalloc_frame *frame = a->stack->frames[i], *other = b->stack->frames[i];
        assert_int_equal(frame->address, other->address);
        assert_string_equal(frame->function ? frame->function : "",
                            other->function ? other->function : "");
    }
    assert_same_amount(a->usage->live, b->usage->live);
    assert_same_amount(a->usage->allocated, b->usage->allocated);
    assert_same_amount(a->usage->at_peak, b->usage->at_peak);
    assert_same_amount(a->usage->change, b->usage->change);
}

/* Returns the reading. */
static inline const struct profalloc_snapshot *assert_agrees_with_own_report(const char *argument)
{
    const struct profalloc_snapshot *outside = read_source(argument), *own = load("own.json");
    assert_true(outside->is_exact);
    assert_int_equal(usage_of_rows(outside)->live.bytes, 75000);
    assert_int_equal(outside->site_count, own->site_count);
    for (size_t i = 0; i < own->site_count; i++)
        assert_same_site(outside->sites[i], own->sites[i]);
    assert_string_equal(outside->threads[1]->name, "keeper");
    assert_false(outside->threads[1]->has_ended);
    assert_string_equal(outside->command, own->command);
    assert_true(outside->time >= own->mark_time && outside->time < own->time + 600);
    assert_true(__builtin_fabs(outside->start_time - own->start_time) < 60);
    return outside;
}
