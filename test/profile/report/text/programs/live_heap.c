/* Prints the profile of a known heap: live_heap SCENE [PERCENT or LIBRARY]. */
#include "profalloc.h"

#include <dlfcn.h>
#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>

enum { PRINTING_THREADS = 4, PRINTS_EACH = 3, DEEP = 100, FORKS = 11, SIZES = 32 };

static void *volatile kept;
/* A count that the compiler cannot know, so that it does not unroll one site into many. */
static volatile int one = 1;

__attribute__((noinline)) static void load_table(void)
{
    for (int i = 0; i < 6 * one; i++)
        kept = malloc(100000); /* load_table's line */
}

__attribute__((always_inline)) static inline void new_token(void)
{
    kept = calloc(10, 100); /* new_token's line */
}

__attribute__((noinline)) static void parse(void)
{
    for (int i = 0; i < 300 * one; i++)
        new_token(); /* parse's line */
}

__attribute__((noinline)) static void resize(void)
{
    kept = malloc(10);
    kept = realloc(kept, 100000);
}

__attribute__((noinline)) static void descend(int depth)
{
    if (depth != 0)
        descend(depth - 1);
    kept = malloc(8);
}

static void *print_repeatedly(void *unused)
{
    for (int i = 0; i < PRINTS_EACH; i++) {
        descend(DEEP);
        profalloc_print_profile(100);
    }
    return NULL;
}

static void print_from_many_threads(void)
{
    pthread_t threads[PRINTING_THREADS];
    for (int i = 0; i < PRINTING_THREADS; i++)
        pthread_create(&threads[i], NULL, print_repeatedly, NULL);
    for (int i = 0; i < PRINTING_THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void print_around_unloading(const char *path)
{
    void *library = dlopen(path, RTLD_NOW);
    ((void (*)(size_t))dlsym(library, "plugin_allocate"))(5000000);
    profalloc_print_profile(0);
    dlclose(library);
    profalloc_print_profile(0);
}

/* Each of 2^forks stacks allocates every size from 16 to 16 * SIZES. */
__attribute__((noinline)) static void branch(int forks)
{
    for (int i = 1; forks == 0 && i <= SIZES * one; i++)
        kept = malloc(16 * (size_t)i);
    if (forks != 0) {
        branch(forks - 1);
        branch(forks - 1);
    }
    kept = NULL;
}

static void print_many_sizes_and_the_kib_that_took(void)
{
    struct rusage before, after;
    branch(FORKS);
    getrusage(RUSAGE_SELF, &before);
    profalloc_print_profile(0);
    getrusage(RUSAGE_SELF, &after);
    printf("%ld\n", after.ru_maxrss - before.ru_maxrss);
}

int main(int argument_count, char **arguments)
{
    const char *scene = arguments[1];
    if (strcmp(scene, "threads") == 0) {
        print_from_many_threads();
        return 0;
    }
    if (strcmp(scene, "sizes") == 0) {
        print_many_sizes_and_the_kib_that_took();
        return 0;
    }
    if (strcmp(scene, "library") == 0) {
        print_around_unloading(arguments[2]);
        return 0;
    }
    if (strcmp(scene, "empty") != 0) {
        load_table(); /* main's line */
        parse();
        resize();
    }
    for (int i = 2; i < argument_count; i++) {
        unsigned percent = (unsigned)strtoul(arguments[i], NULL, 10);
        errno = EDOM;
        profalloc_print_profile(percent);
        if (errno != EDOM)
            return 1;
    }
    return 0;
}
