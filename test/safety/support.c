/* The main function and the helpers of every safety program. */
#include "test/safety/support.h"

#include <dirent.h>
#include <fcntl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>

enum { MOST_REPEATERS = 16 };

const char *scenario_argument;
static char **arguments;
static pid_t first_process;
static pthread_t repeaters[MOST_REPEATERS];
static size_t repeater_count;
static atomic_bool is_stopping;
static sem_t body_has_returned;

/* The linker makes these two. */
extern const struct scenario *first_scenario[] __asm__("__start_scenarios");
extern const struct scenario *end_of_scenarios[] __asm__("__stop_scenarios");

int main(int count, char **values)
{
    arguments = values;
    first_process = getpid();
    scenario_argument = count > 2 ? values[2] : NULL;
    alarm(WATCHDOG_SECONDS);
    for (const struct scenario **each = first_scenario; each != end_of_scenarios; each++) {
        if (count == 1 && (is_rate_one() || !(*each)->needs_rate_one))
            puts((*each)->name);
        if (count > 1 && strcmp(values[1], (*each)->name) == 0) {
            (*each)->run();
            return 0;
        }
    }
    if (count > 1)
        fail("there is no scenario named %s", values[1]);
    return 0;
}

static void write_line(int descriptor, const char *format, va_list values)
{
    char line[256];
    vsnprintf(line, sizeof line, format, values);
    size_t length = strlen(line);
    line[length++] = '\n';
    if (write(descriptor, line, length) < 0)
        _exit(1);
}

__attribute__((format(printf, 1, 2))) static void say(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    write_line(STDOUT_FILENO, format, values);
    va_end(values);
}

void fail(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    write_line(STDERR_FILENO, format, values);
    va_end(values);
    _exit(1);
}

void skip(const char *why)
{
    say("skipped: %s", why);
    _exit(SKIPPED_STATUS);
}

void check_at_most(const char *what, long value, long limit)
{
    if (value > limit)
        fail("%s is %ld, above the limit of %ld", what, value, limit);
    say("%s is %ld; limit %ld", what, value, limit);
}

bool is_profiled(void)
{
    return profalloc_take_snapshot != NULL;
}

bool is_rate_one(void)
{
    const char *rate = getenv("PROFALLOC_SAMPLE_RATE");
    return is_profiled() && rate && strcmp(rate, "1") == 0;
}

bool is_emulated(void)
{
    return IS_EMULATED;
}

void expect_diagnosis(const char *misuse, const void *address)
{
    CHECK(setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 }) == 0);
    say("profalloc: %s of %p", misuse, address);
}

void expect_diagnosis_naming(const char *misuse, const void *address, const char *function)
{
    expect_diagnosis(misuse, address);
    if (is_rate_one())
        say(" in %s", function);
}

void *opaque(void *pointer)
{
    return pointer;
}

void *must_malloc(size_t size)
{
    void *block = malloc(size);
    if (!block)
        fail("malloc of %zu bytes returned NULL", size);
    return block;
}

void *filled_block(size_t size)
{
    return memset(must_malloc(size), FILLING, size);
}

void check_filled(const void *block, size_t size, unsigned char mark)
{
    const unsigned char *bytes = block;
    if (size != 0 && (bytes[0] != mark || memcmp(bytes, bytes + 1, size - 1) != 0))
        fail("the %zu bytes at %p are not all %#x", size, block, mark);
}

void churn_with(void *(*allocate)(size_t size))
{
    enum { COUNT = 120, SMALLEST = 24, DOUBLINGS = 15 };
    void *blocks[COUNT];
    for (int i = 0; i < COUNT; i++) {
        blocks[i] = allocate((size_t)SMALLEST << i % DOUBLINGS);
        CHECK(blocks[i]);
        memset(blocks[i], i, SMALLEST);
    }
    for (int i = 0; i < COUNT; i++) {
        check_filled(blocks[i], SMALLEST, (unsigned char)i);
        free(blocks[i]);
    }
}

void churn(void)
{
    churn_with(malloc);
}

/* The two calls differ in what follows them, so the compiler cannot merge them. */
__attribute__((noinline)) void *malloc_by_path(size_t size, unsigned path, unsigned depth)
{
    void *block;
    if (depth == 0)
        return malloc(size);
    if (path & 1) {
        block = malloc_by_path(size, path >> 1, depth - 1);
        __asm__ volatile("nop");
    } else {
        block = malloc_by_path(size, path >> 1, depth - 1);
        __asm__ volatile("nop; nop");
    }
    return block;
}

void report(void)
{
    if (!is_profiled()) {
        churn();
        return;
    }
    int nowhere = open("/dev/null", O_WRONLY | O_CLOEXEC);
    CHECK(profalloc_dump_fd(nowhere, "txt") == 0);
    close(nowhere);
}

size_t stack_of(const void *block, void **addresses, size_t capacity)
{
    struct profalloc_chunk chunk;
    CHECK(profalloc_describe(block, &chunk, sizeof chunk) == 1);
    size_t depth = profalloc_get_stack(chunk.stack_id, addresses, capacity);
    return LESSER(depth, capacity);
}

void chain_add(void **chain, void *block)
{
    *(void **)block = *chain;
    *chain = block;
}

void chain_free(void **chain)
{
    while (*chain) {
        void *block = *chain;
        *chain = *(void **)block;
        free(block);
    }
}

size_t random_below(uint64_t *state, size_t limit)
{
    *state = hash_word(*state) + 1;
    return (*state >> 32) % limit;
}

pthread_t start_thread(void *(*body)(void *), void *argument)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, body, argument) == 0);
    return thread;
}

pthread_t start_thread_on(void *stack, size_t size, void *(*body)(void *), void *argument)
{
    pthread_t thread;
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    CHECK((stack ? pthread_attr_setstack(&attributes, stack, size)
                 : pthread_attr_setstacksize(&attributes, size)) == 0);
    CHECK(pthread_create(&thread, &attributes, body, argument) == 0);
    pthread_attr_destroy(&attributes);
    return thread;
}

void *join_thread(pthread_t thread)
{
    void *result;
    CHECK(pthread_join(thread, &result) == 0);
    return result;
}

void *call_in_thread(void *body)
{
    ((void (*)(void))body)();
    return NULL;
}

void run_in_thread(void (*body)(void))
{
    /* qemu-user aborts when the child of a threaded process starts a thread. */
    if (is_emulated() && first_process != 0 && getpid() != first_process)
        body();
    else
        join_thread(start_thread(call_in_thread, (void *)body));
}

static void *call_and_stay(void *body)
{
    call_in_thread(body);
    sem_post(&body_has_returned);
    for (;;)
        pause();
    return NULL;
}

void run_in_thread_that_stays(void (*body)(void))
{
    sem_init(&body_has_returned, 0, 0);
    start_thread(call_and_stay, (void *)body);
    sem_wait(&body_has_returned);
}

static int call_in_c11_thread(void *body)
{
    call_in_thread(body);
    return FILLING;
}

void run_in_c11_thread(void (*body)(void))
{
    thrd_t thread;
    int result;
    CHECK(thrd_create(&thread, call_in_c11_thread, (void *)body) == thrd_success);
    CHECK(thrd_join(thread, &result) == thrd_success && result == FILLING);
}

static void *call_until_stopped(void *step)
{
    do {
        ((void (*)(void))step)();
    } while (!is_stopping);
    return NULL;
}

pthread_t repeat_in_thread(void (*step)(void))
{
    CHECK(repeater_count < MOST_REPEATERS);
    return repeaters[repeater_count++] = start_thread(call_until_stopped, (void *)step);
}

void stop_repeating(void)
{
    is_stopping = true;
    while (repeater_count > 0)
        join_thread(repeaters[--repeater_count]);
    is_stopping = false;
}

void expect_success(pid_t child)
{
    int status;
    CHECK(child > 0 && waitpid(child, &status, 0) == child);
    if (WIFSIGNALED(status))
        fail("a child ended with SIG%s", sigabbrev_np(WTERMSIG(status)));
    if (status != 0)
        _exit(WEXITSTATUS(status));
}

void run_in_child(void (*body)(void))
{
    pid_t child = fork();
    if (child == 0) {
        alarm(WATCHDOG_SECONDS / 2);
        body();
        _exit(0);
    }
    expect_success(child);
}

void restart(const char *argument)
{
    if (is_emulated())
        skip("qemu-user cannot exec its guest");
    execl("/proc/self/exe", arguments[0], arguments[1], argument, (char *)NULL);
    fail("cannot restart: %m");
}

void limit_address_space(size_t bytes)
{
    if (scenario_argument)
        return;
    CHECK(setrlimit(RLIMIT_AS, &(struct rlimit){ bytes, bytes }) == 0);
    restart("limited");
}

size_t page_size(void)
{
    return (size_t)getpagesize();
}

char *map_guarded(size_t size)
{
    const size_t guard = 64 * KIB;
    char *region = mmap(NULL, size + 2 * guard, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(region != MAP_FAILED && mprotect(region + guard, size, PROT_READ | PROT_WRITE) == 0);
    return region + guard;
}

void *real_mremap(void *start, size_t size, size_t new_size, int flags, va_list rest)
{
    void *target = flags & MREMAP_FIXED ? va_arg(rest, void *) : NULL;
    return (void *)syscall(SYS_mremap, start, size, new_size, flags, target);
}

void require_true_thread_costs(void)
{
    if (is_emulated())
        skip("RSS would count what qemu-user keeps for each thread");
}

long resident_bytes(void)
{
    /* Not statm, which counts the host's pages even when qemu-user emulates larger ones. */
    char text[2 * KIB] = "";
    int status = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    CHECK(read(status, text, sizeof text - 1) > 0);
    close(status);
    const char *field = strstr(text, "VmRSS:");
    CHECK(field);
    return strtol(field + strlen("VmRSS:"), NULL, 10) * (long)KIB;
}

long resident_bytes_after_settling(long goal)
{
    enum { TICKS = 100, TICK_MICROSECONDS = 20000 };
    for (int tick = 0; tick < TICKS && resident_bytes() > goal; tick++) {
        for (size_t size = 16; size <= KIB; size *= 4)
            free(must_malloc(size));
        usleep(TICK_MICROSECONDS);
    }
    return resident_bytes();
}

long count_mappings(void)
{
    long lines = 0;
    FILE *maps = fopen("/proc/self/maps", "re");
    CHECK(maps);
    for (int letter; (letter = getc(maps)) != EOF;)
        lines += letter == '\n';
    fclose(maps);
    return lines;
}

long count_entries(const char *directory)
{
    long entries = 0;
    DIR *listing = opendir(directory);
    CHECK(listing);
    for (const struct dirent *entry; (entry = readdir(listing));)
        entries += entry->d_name[0] != '.';
    closedir(listing);
    return entries;
}
