/* Scans a heap with the profalloc command. Prints the seconds that it was stopped, the seconds
 * until the answer, and the command's processor seconds and peak MiB.
 * Usage: scan COMMAND SHAPE CHUNKS. Ten million chunks are 1 GiB, and one in a hundred is leaked.
 */
#include "bench/workload.h"

#include <err.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { LEAKED_ONE_IN = 100, POINTERS = 3 };

struct node {
    struct node *links[POINTERS];
};

static struct node *volatile root;

static struct node *new_node(size_t index)
{
    struct node *node = new_filled(index % 4 == 0 ? 96 : 112);
    *node = (struct node){ 0 };
    return node;
}

/* Each shape links the nodes in random order, which is the worst for the processor's caches. */
static void link_nodes(const char *shape, struct node **nodes, size_t count, uint64_t *state)
{
    bool is_list = strcmp(shape, "list") == 0, is_tree = strcmp(shape, "tree") == 0;
    if (!is_list && !is_tree && strcmp(shape, "graph") != 0)
        errx(EXIT_FAILURE, "the shape is list, tree or graph");
    for (size_t i = 1; i < count; i++) {
        if (is_tree) {
            nodes[(i - 1) / 2]->links[i % 2] = nodes[i];
            nodes[i]->links[2] = nodes[(i - 1) / 2];
            continue;
        }
        nodes[i - 1]->links[POINTERS - 1] = nodes[i];
        for (size_t link = 0; link < POINTERS - 1 && !is_list; link++)
            nodes[i]->links[link] = nodes[random_below(state, count)];
    }
    root = nodes[0];
}

static __attribute__((noinline)) void build(const char *shape, size_t count)
{
    uint64_t state = 1;
    size_t kept = 0;
    struct node **nodes = checked(calloc(count, sizeof(struct node *)));
    for (size_t i = 0; i < count; i++) {
        struct node *node = new_node(i);
        if (i % LEAKED_ONE_IN == 1)
            continue;
        size_t place = random_below(&state, kept + 1);
        nodes[kept++] = nodes[place];
        nodes[place] = node;
    }
    link_nodes(shape, nodes, kept, &state);
    free(nodes);
}

static const char *after(const char *text, const char *key)
{
    const char *found = strstr(text, key);
    if (!found)
        errx(EXIT_FAILURE, "the report has no %s", key);
    return found + strlen(key);
}

/* In a process of its own, or the command's peak would start at the size of this one. */
static int start_heap(const char *shape, size_t chunks)
{
    int ready[2], heap = pipe(ready) == 0 ? fork() : -1;
    if (heap == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
        build(shape, chunks);
        if (write(ready[1], "", 1) == 1)
            pause();
        _exit(EXIT_FAILURE);
    }
    if (heap < 0 || close(ready[1]) != 0 || read(ready[0], &(char){ 0 }, 1) != 1)
        errx(EXIT_FAILURE, "the heap was not built");
    return heap;
}

static double seconds_of(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int count, char **arguments)
{
    static char report[64 * MIB], path[] = "/tmp/profalloc-scan-XXXXXX.json", heap[16];
    if (count != 4)
        errx(EXIT_FAILURE, "usage: scan COMMAND list|tree|graph CHUNKS");
    size_t chunks = parse_count(arguments[3]);
    (void)snprintf(heap, sizeof heap, "%d", start_heap(arguments[2], chunks));
    double start = seconds_now();
    int status = 1, command = mkstemps(path, strlen(".json")) < 0 ? -1 : fork();
    if (command == 0) {
        unsetenv("LD_PRELOAD");
        execl(arguments[1], arguments[1], "report", heap, "--leaks", "-o", path, (char *)NULL);
        fail(arguments[1]);
    }
    struct rusage usage;
    FILE *file = command > 0 && wait4(command, &status, 0, &usage) > 0 ? fopen(path, "r") : NULL;
    double answered = seconds_now() - start;
    unlink(path);
    if (status != 0 || !file || fread(report, 1, sizeof report - 1, file) == 0)
        errx(EXIT_FAILURE, "the scan failed");
    const char *scan = after(report, "\"scan\":");
    double leaked = strtod(after(after(scan, "\"unreachable\":"), "\"chunks\":"), NULL);
    double expected = (double)chunks / LEAKED_ONE_IN;
    if (leaked < 0.99 * expected - 1 || leaked > expected + 1)
        errx(EXIT_FAILURE, "the scan found %.0f leaked chunks", leaked);
    printf("%f %f %f %f\n", strtod(after(scan, "\"stopped_seconds\":"), NULL), answered,
           seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime), (double)usage.ru_maxrss / KIB);
    return 0;
}
