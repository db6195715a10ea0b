/* show_frames PLUGIN [STEP...] has the plugin allocate, takes the steps, and prints the frames of
 * that site. The snapshot is taken on the smallest stack that a thread can have. */
#include <dlfcn.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "profalloc.h"

enum { MORE_THAN_ANY_OTHER_SITE = 10000000 };

static void fail(const char *what)
{
    fprintf(stderr, "show_frames: %s\n", what);
    exit(1);
}

static void notice_child(int number)
{
    _exit(number);
}

static void notice_fork(void)
{
    fail("a fork handler ran");
}

static void *take_snapshot(void *unused)
{
    return (void *)profalloc_take_snapshot();
}

static const struct profalloc_snapshot *take_on_small_stack(void)
{
    pthread_attr_t attributes;
    pthread_t thread;
    void *snapshot = NULL;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, (size_t)PTHREAD_STACK_MIN);
    if (pthread_create(&thread, &attributes, take_snapshot, NULL) == 0)
        pthread_join(thread, &snapshot);
    if (!snapshot)
        fail("no snapshot");
    return snapshot;
}

static void take_steps(char **steps, void *plugin)
{
    for (; *steps; steps++) {
        if (strcmp(*steps, "unload") == 0) {
            dlclose(plugin);
        } else if (strcmp(*steps, "delete") == 0 && unlink(steps[1]) == 0) {
            steps++;
        } else if (strcmp(*steps, "rename") == 0 && rename(steps[1], steps[2]) == 0) {
            steps += 2;
        } else if (strcmp(*steps, "close-streams") == 0) {
            stdout = fdopen(dup(STDOUT_FILENO), "w");
            for (int descriptor = 0; descriptor <= STDERR_FILENO; descriptor++)
                close(descriptor);
        } else {
            fail(*steps);
        }
    }
}

int main(int count, char **arguments)
{
    void *plugin = dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL);
    if (!plugin)
        fail(dlerror());
    void *(*allocate)(size_t) = dlsym(plugin, "plugin_allocate");
    allocate(MORE_THAN_ANY_OTHER_SITE);
    take_steps(arguments + 2, plugin);

    signal(SIGCHLD, notice_child);
    pthread_atfork(notice_fork, NULL, NULL);
    const struct profalloc_stack *stack = take_on_small_stack()->sites[0]->stack;
    if (waitpid(-1, NULL, WNOHANG | __WALL) != -1)
        fail("a child is left");

    for (size_t i = 0; i < stack->frame_count; i++) {
        const struct profalloc_frame *frame = stack->frames[i];
        printf("%s%s %s:%u%s\n", frame == stack->heading ? "heading " : "",
               frame->function ? frame->function : "?", frame->file ? frame->file : "?",
               frame->line, frame->is_inlined ? " inlined" : "");
    }
    return 0;
}
