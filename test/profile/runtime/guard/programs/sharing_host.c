/* A host that has its own uses for SIGSEGV, or is awkward in some other way. The argument names
 * the scenario. Each prints "done" at its end. */
#include "test/profile/runtime/guard/kinds/programs/mistakes.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <malloc.h>
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#define CHECK(condition) ((condition) ? (void)0 : (printf("line %d\n", __LINE__), exit(1)))
#define APART __attribute__((noinline))

static size_t page_size;
static volatile int host_faults, host_mask_was_set;

static APART char *make_record(void)
{
    return unseen(new_text(48));
}

static APART char *drop_record(char *record)
{
    char *stale = unseen(record);
    free(record);
    return unseen(stale);
}

static APART void *read_record(void *record)
{
    CHECK(*(volatile char *)record == 'i');
    return unseen(NULL);
}

static void *use_after_free(void *unused)
{
    return unseen(read_record(drop_record(make_record())));
}

static void open_page(int number, siginfo_t *info, void *context)
{
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    host_mask_was_set = sigismember(&mask, SIGUSR1) && !sigismember(&mask, SIGUSR2);
    host_faults++;
    mprotect((void *)((uintptr_t)info->si_addr & -page_size), page_size, PROT_READ | PROT_WRITE);
}

static void handle_with_flags(unsigned flags)
{
    struct sigaction action = { .sa_sigaction = open_page, .sa_flags = (int)(SA_SIGINFO | flags) };
    sigaddset(&action.sa_mask, SIGUSR1);
    CHECK(sigaction(SIGSEGV, &action, NULL) == 0);
}

static void touch_closed_page(char *page)
{
    CHECK(mprotect(page, page_size, PROT_NONE) == 0);
    *(volatile char *)page = 1;
}

static char *own_page(void)
{
    return mmap(NULL, page_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

static void expect_both_to_work(void)
{
    struct sigaction action;
    CHECK(sigaction(SIGSEGV, NULL, &action) == 0 && action.sa_sigaction == open_page);
    use_after_free(NULL);
    CHECK(host_faults == 0);
    touch_closed_page(own_page());
    CHECK(host_faults == 1 && host_mask_was_set);
}

static void handler_after(void)
{
    CHECK(signal(SIGSEGV, SIG_IGN) == SIG_DFL && raise(SIGSEGV) == 0);
    handle_with_flags(0);
    expect_both_to_work();
}

/* Linked statically, this runs before the library's start. */
static void handle_early(int count, char **arguments, char **environment)
{
    if (count > 1 && strcmp(arguments[1], "handler_before") == 0)
        handle_with_flags(0);
}
__attribute__((used, section(".preinit_array"))) static __typeof__(handle_early) *early =
    handle_early;

static void handler_that_resets(void)
{
    handle_with_flags(SA_RESETHAND);
    expect_both_to_work();
    puts("first fault handled");
    fflush(stdout);
    touch_closed_page(own_page());
}

static void crash(void)
{
    touch_closed_page(own_page());
}

static void sent_signal(void)
{
    raise(SIGSEGV);
}

static void protected_block(void)
{
    handle_with_flags(0);
    char *block = valloc(100);
    touch_closed_page(block);
    CHECK(host_faults == 1 && mprotect(block, page_size, PROT_NONE) == 0);
    free(block);
    block = valloc(3 * page_size);
    CHECK(mprotect(block + page_size, page_size, PROT_NONE) == 0);
    free(block);
    CHECK(mprotect(unseen(valloc(100)), page_size, PROT_NONE) == 0);
}

static void child_resets_handlers(void)
{
    handle_with_flags(0);
    /* NOLINTBEGIN(clang-analyzer-*): as Python's subprocess does */
    if (vfork() == 0) {
        signal(SIGSEGV, SIG_DFL);
        _exit(0);
    }
    /* NOLINTEND(clang-analyzer-*) */
    wait(NULL);
    expect_both_to_work();
}

static void on_user_signal(int number)
{
    use_after_free(NULL);
}

static void blocking_handler(void)
{
    struct sigaction action = { .sa_handler = on_user_signal };
    sigfillset(&action.sa_mask);
    sigaction(SIGUSR1, &action, NULL);
    raise(SIGUSR1);
}

static void *named_reader(void *record)
{
    pthread_setname_np(pthread_self(), "reader");
    return unseen(read_record(record));
}

static void blocking_thread(void)
{
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, named_reader, drop_record(make_record())) == 0);
    pthread_join(thread, NULL);
}

/* The stack has 1 KiB beyond what the kernel's frame may need, and a closed page below it. */
static void small_signal_stack(void)
{
    enum { KERNELS_FRAME = 51 }; /* AT_MINSIGSTKSZ */
    size_t size = (getauxval(KERNELS_FRAME) ? getauxval(KERNELS_FRAME) : 6144) + 1024;
    char *below = mmap(NULL, page_size + size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(mprotect(below + page_size, size, PROT_READ | PROT_WRITE) == 0);
    CHECK(sigaltstack(&(stack_t){ .ss_sp = below + page_size, .ss_size = size }, NULL) == 0);
    handle_with_flags(SA_ONSTACK);
    use_after_free(NULL);
}

static void repeated(void)
{
    for (volatile int i = 0; i < 300; i++) {
        errno = EDOM;
        use_after_free(NULL);
        CHECK(errno == EDOM);
    }
}

static void *read_all(void *records)
{
    for (int i = 0; i < 200; i++)
        read_record(((char **)records)[i]);
    return NULL;
}

static long page_faults(void)
{
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt;
}

static void lasting_use(void)
{
    char *records[200];
    for (volatile int i = 0; i < 200; i++)
        records[i] = drop_record(make_record());
    long before = 0;
    for (volatile int round = 0; round < 6; round++) {
        before = page_faults();
        read_all(records);
    }
    CHECK(page_faults() - before < 100);
}

static void racing_readers(void)
{
    char *records[200];
    for (volatile int i = 0; i < 200; i++)
        records[i] = drop_record(make_record());
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        CHECK(pthread_create(&threads[i], NULL, read_all, records) == 0);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

static _Atomic int is_over;
static char *stale_records[200];

static void *churn(void *unused)
{
    while (!is_over)
        drop_record(make_record());
    return NULL;
}

static void forks(void)
{
    pthread_t thread;
    CHECK(pthread_create(&thread, NULL, churn, NULL) == 0);
    char *record = make_record();
    for (int i = 0, status; i < 10; i++) {
        if (fork() == 0)
            _exit(read_record(drop_record(record)) != NULL);
        CHECK(wait(&status) > 0 && status == 0);
    }
    is_over = 1;
    pthread_join(thread, NULL);
    drop_record(read_record(record) ? NULL : record);
}

static void system_call(void)
{
    int ends[2];
    char *record = make_record();
    CHECK(pipe(ends) == 0 && write(ends[1], record, 7) == 7 && read(ends[0], record + 8, 7) == 7);
    CHECK(write(ends[1], drop_record(record), 7) == -1 && errno == EFAULT);
}

static void correct_use(void)
{
    for (size_t size = 0; size < 3000000; size += size / 2 + 1) {
        for (size_t alignment = 16; alignment <= 262144; alignment *= 4) {
            char *block = unseen(memalign(alignment, size));
            CHECK((uintptr_t)block % alignment == 0 && malloc_usable_size(block) >= size);
            if (size != 0)
                block[malloc_usable_size(block) - 1] = 1;
            free(unseen(block));
        }
        char *block = unseen(calloc(size + 1, 1));
        CHECK((uintptr_t)block % 16 == 0 && block[0] == 0 && block[size] == 0);
        block[size] = 7;
        CHECK((block = realloc(block, 2 * size + 1)) && unseen(block)[size] == 7);
        free(block);
    }
}

/* Any call but those that docs/sandboxes.md lists for malloc ends the process. */
static void confined(void)
{
#define ALLOW(name)                                        \
    BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_##name, 0, 1), \
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW)
    struct sock_filter rules[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, 0),
        ALLOW(mmap),
        ALLOW(munmap),
        ALLOW(mremap),
        ALLOW(madvise),
        ALLOW(futex),
        ALLOW(clock_gettime),
        ALLOW(write),
        ALLOW(exit_group),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL),
    };
    struct sock_fprog filter = { sizeof rules / sizeof *rules, rules };
    setvbuf(stdout, NULL, _IONBF, 0);
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
          prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
    correct_use();
}

/* Each thread frees the others' blocks. The aligned ones take 24 GiB of addresses in all. */
static void *trade_blocks(void *first)
{
    static char *_Atomic shelf[61];
    for (size_t i = (size_t)first; i < 6000; i += 4) {
        size_t size = 1 + i * 37 % 9000;
        char *block = unseen(i % 2 ? calloc(size, 1) : memalign(8 << 20, size));
        CHECK(malloc_usable_size(block) == size && block[0] == 0 && block[size - 1] == 0);
        free(atomic_exchange(&shelf[i % 61], memset(block, 1, size)));
    }
    return NULL;
}

static void round_the_pool(void)
{
    pthread_t threads[4];
    for (size_t i = 0; i < 4; i++)
        CHECK(pthread_create(&threads[i], NULL, trade_blocks, (void *)i) == 0);
    for (size_t i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    use_after_free(NULL);
}

static size_t count_mappings(void)
{
    size_t count = 0;
    FILE *maps = fopen("/proc/self/maps", "r");
    for (int next; (next = getc(maps)) != EOF;)
        count += next == '\n';
    fclose(maps);
    return count;
}

static void child_frees(void)
{
    static void *blocks[1000];
    for (int i = 0; i < 1000; i++)
        blocks[i] = malloc(page_size);
    int status;
    if (fork() == 0) {
        size_t before = count_mappings();
        for (int i = 0; i < 1000; i++)
            free(blocks[i]);
        _exit(count_mappings() > before + 100);
    }
    CHECK(wait(&status) > 0 && status == 0);
}

/* Guarding soon stops. A guarded block has only the size that was asked for. */
static void locked_memory(void)
{
    CHECK(mlockall(MCL_FUTURE) == 0);
    for (int i = 0; i < 300; i++)
        free(unseen(malloc(40)));
    CHECK(malloc_usable_size(unseen(malloc(40))) == 48);
}

static void growing_buffer(void)
{
    char *buffer = NULL;
    int moves = 0;
    for (size_t size = 1024; size <= 1 << 20; size += 1024) {
        uintptr_t before = (uintptr_t)buffer;
        buffer = unseen(realloc(buffer, size));
        moves += (uintptr_t)buffer != before;
    }
    CHECK(moves < 100);
}

static void our_handler_restored(void)
{
    handle_with_flags(0);
    signal(SIGSEGV, ssignal(SIGSEGV, SIG_IGN));
    expect_both_to_work();
}

/* Signals keep coming while faults are handled, and their handler has faults too. */
static void on_timer(int number)
{
    static _Atomic int next;
    if (next < 200)
        (void)*(volatile char *)stale_records[next++];
    else
        is_over = 1;
}

static void faults_under_a_timer(void)
{
    for (int i = 0; i < 200; i++)
        stale_records[i] = drop_record(make_record());
    signal(SIGALRM, on_timer);
    ualarm(200, 200);
    for (int i = 0; i < 2000 && !is_over; i++)
        (void)*(volatile char *)drop_record(make_record());
    ualarm(0, 0);
}

/* With the guards off, SIGSEGV is a signal like any other. */
static void each_signal_call(void)
{
    sigset_t set, before;
    sigemptyset(&set);
    sigaddset(&set, SIGSEGV);
    CHECK(sigaction(SIGSEGV, &(struct sigaction){ .sa_handler = SIG_IGN }, NULL) == 0);
    CHECK(signal(SIGSEGV, SIG_DFL) == SIG_IGN);
    CHECK(__sysv_signal(SIGSEGV, SIG_IGN) == SIG_DFL);
    CHECK(sigprocmask(SIG_BLOCK, &set, NULL) == 0);
    CHECK(pthread_sigmask(SIG_UNBLOCK, &set, &before) == 0 && sigismember(&before, SIGSEGV));
}

static void many_live(void)
{
    for (int i = 0; i < 5000; i++)
        unseen(malloc(200));
    use_after_free(NULL);
}

static void reused_descriptor(void)
{
    char text[8] = "";
    FILE *data = (close(STDERR_FILENO), tmpfile());
    CHECK(fileno(data) == STDERR_FILENO);
    use_after_free(NULL);
    CHECK(pread(STDERR_FILENO, text, sizeof text, 0) == 0);
}

int main(int count, char **arguments)
{
#define SCENARIO(name) \
    {                  \
#name, name    \
    }
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        SCENARIO(handler_after),
        { "handler_before", expect_both_to_work },
        SCENARIO(handler_that_resets),
        SCENARIO(crash),
        SCENARIO(sent_signal),
        SCENARIO(protected_block),
        SCENARIO(child_resets_handlers),
        SCENARIO(blocking_handler),
        SCENARIO(blocking_thread),
        SCENARIO(small_signal_stack),
        SCENARIO(repeated),
        SCENARIO(lasting_use),
        SCENARIO(racing_readers),
        SCENARIO(forks),
        SCENARIO(system_call),
        SCENARIO(correct_use),
        SCENARIO(confined),
        SCENARIO(round_the_pool),
        SCENARIO(child_frees),
        SCENARIO(locked_memory),
        SCENARIO(growing_buffer),
        SCENARIO(our_handler_restored),
        SCENARIO(faults_under_a_timer),
        SCENARIO(each_signal_call),
        SCENARIO(many_live),
        SCENARIO(reused_descriptor),
    };
    page_size = (size_t)getpagesize();
    for (size_t i = 0; count > 1 && i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(arguments[1], scenarios[i].name) == 0) {
            scenarios[i].run();
            puts("done");
        }
    }
}
