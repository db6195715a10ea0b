/* What every safety program shares. A program is a set of scenarios: it runs the one that its
 * first argument names, or else lists them. A scenario that holds prints nothing to stderr.
 *
 * The programs are not linked with profalloc, so they also run on glibc and on other allocators. */
#pragma once

#include "profalloc.h"

#include <errno.h>
#include <malloc.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#pragma weak profalloc_describe
#pragma weak profalloc_dump_fd
#pragma weak profalloc_free_snapshot
#pragma weak profalloc_get_stack
#pragma weak profalloc_get_totals
#pragma weak profalloc_mark
#pragma weak profalloc_take_snapshot

#ifdef __cplusplus
extern "C" {
#else
#include "alloc/base/base.h"
#endif

/* ---- Scenarios ---- */

/* A hang ends in SIGALRM. */
enum { WATCHDOG_SECONDS = 40, SKIPPED_STATUS = 77 };

/* The program's second argument, or NULL. */
extern const char *scenario_argument;

struct scenario {
    const char *name;
    void (*run)(void);
    bool needs_rate_one;
};

#define DEFINE_SCENARIO(name, needs_rate_one)                                                \
    static void name(void);                                                                  \
    static const struct scenario name##_scenario = { #name, name, needs_rate_one };          \
    __attribute__((used, section("scenarios"))) static const struct scenario *name##_entry = \
        &name##_scenario;                                                                    \
    static void name(void)
#define SCENARIO(name) DEFINE_SCENARIO(name, false)
#define SCENARIO_AT_RATE_ONE(name) DEFINE_SCENARIO(name, true)

/* `function` gets main's arguments before any constructor of the program. */
#define BEFORE_CONSTRUCTORS(function)                                                       \
    __attribute__((used, section(".preinit_array"))) static void (*const function##_entry)( \
        int, char **) = function

#define CHECK(condition) \
    ((condition) ? (void)0 : fail("%s:%d: %s is false", __FILE__, __LINE__, #condition))
#define CHECK_AT_MOST(value, limit) check_at_most(#value, (long)(value), (long)(limit))

/* Neither uses the heap. */
__attribute__((noreturn, format(printf, 1, 2))) void fail(const char *format, ...);
__attribute__((noreturn)) void skip(const char *why);
/* Also prints the figure to stdout. */
void check_at_most(const char *what, long value, long limit);

bool is_profiled(void);
bool is_rate_one(void);
bool is_emulated(void);

/* Tells the driver that the process must now abort with "profalloc: MISUSE of ADDRESS". */
void expect_diagnosis(const char *misuse, const void *address);
/* The same, and that the stack after it must name `function` if every allocation is recorded. */
void expect_diagnosis_naming(const char *misuse, const void *address, const char *function);
/* Hides where a pointer came from, so that the compiler lets a misuse through. */
void *opaque(void *pointer);

/* ---- Using the heap ---- */

void *must_malloc(size_t size);
/* A block that is resident, because each of its bytes has been set to FILLING. */
enum { FILLING = 0x5a };
void *filled_block(size_t size);
void check_filled(const void *block, size_t size, unsigned char mark);
/* Allocates enough, in mixed sizes, to reach the slow paths and the sampler. */
void churn(void);
void churn_with(void *(*allocate)(size_t size));
/* Allocates from a stack of its own for each `path` below 2 to the power of `depth`. */
void *malloc_by_path(size_t size, unsigned path, unsigned depth);
/* Writes the full report to nowhere. Without profalloc it only churns. */
void report(void);
/* Returns how many of the block's frames are known, which is 0 if it was not sampled. */
size_t stack_of(const void *block, void **addresses, size_t capacity);

/* Blocks that are linked through their first words, so that holding them takes no memory. */
void chain_add(void **chain, void *block);
void chain_free(void **chain);

size_t random_below(uint64_t *state, size_t limit);

/* ---- Threads and processes ---- */

/* A fixed cost: the profile keeps 2,048 ended threads in full, and 256 that ended unnoticed. */
enum { WARM_UP_THREADS = 2400 };

pthread_t start_thread(void *(*body)(void *), void *argument);
/* A NULL `stack` lets libc map one. */
pthread_t start_thread_on(void *stack, size_t size, void *(*body)(void *), void *argument);
void *join_thread(pthread_t thread);
/* A thread's body that calls its argument, a void (*)(void). */
void *call_in_thread(void *body);
void run_in_thread(void (*body)(void));
/* Returns when `body` has. The thread then sleeps for good. */
void run_in_thread_that_stays(void (*body)(void));
/* thrd_create does not go through pthread_create. */
void run_in_c11_thread(void (*body)(void));
/* Starts a thread that calls `step` again and again, until stop_repeating. */
pthread_t repeat_in_thread(void (*step)(void));
void stop_repeating(void);

/* Forks, and fails unless `body` returns in the child. */
void run_in_child(void (*body)(void));
void expect_success(pid_t child);
/* Replaces the process with a fresh run of this scenario, with that scenario_argument. */
__attribute__((noreturn)) void restart(const char *argument);
/* Restarts the scenario under RLIMIT_AS, and returns in that run. */
void limit_address_space(size_t bytes);

/* ---- Looking at the process ---- */

size_t page_size(void);
/* Memory between two inaccessible regions. */
char *map_guarded(size_t size);
/* For a program that defines mremap itself. */
void *real_mremap(void *start, size_t size, size_t new_size, int flags, va_list rest);
/* Skips the scenario under emulation. */
void require_true_thread_costs(void);
long resident_bytes(void);
/* RSS, as soon as it is down to `goal`, or after two seconds of light use of the heap. */
long resident_bytes_after_settling(long goal);
long count_mappings(void);
long count_entries(const char *directory);

#ifdef __cplusplus
}
#endif
