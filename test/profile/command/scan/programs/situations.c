/* Gets into the situation that it is given the name of. Then it waits to be scanned, or exits if it
 * has a second argument. Like most programs, it does not clear what it allocates. */
#include "subject.h"

#include <linux/io_uring.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>

enum { LOST = 100, MANY = 1000 };

static int exits;
static sem_t settled;
void *volatile kept[2 * MANY], *volatile first_owner, *volatile second_owner;

static _Noreturn void finish(void)
{
    wipe_stale_pointers();
    if (exits)
        exit(EXIT_SUCCESS);
    await_scan();
    abort();
}

static pthread_t start(void *(*routine)(void *), void *argument)
{
    pthread_t thread;
    if (pthread_create(&thread, NULL, routine, argument) != 0)
        abort();
    return thread;
}

/* Leaves the pointers in a dead frame, deeper than any later call goes. */
static NOT_INLINED void lose_in_deep_frame(void)
{
    void *frame[8192];
    for (int i = 0; i < LOST; i++)
        frame[i] = new_node(3000);
    ESCAPE(frame);
}

static void *make_ring(void *unused)
{
    struct io_uring_params parameters = { .flags = IORING_SETUP_SQPOLL };
    if (syscall(SYS_io_uring_setup, 4, &parameters) < 0)
        creat("unsupported", S_IRUSR);
    lose_in_deep_frame();
    finish();
}

static void io_uring(void)
{
    pthread_join(start(make_ring, NULL), NULL);
}

static void *return_argument(void *argument)
{
    sem_wait(&settled);
    return argument;
}

static void detached_threads(void)
{
    for (int i = 0; i < 3; i++)
        pthread_detach(start(return_argument, new_node(3000)));
    for (int i = 0; i < 3; i++)
        sem_post(&settled);
    for (char status[4096] = ""; !strstr(status, "Threads:\t1\n"); sched_yield()) {
        int file = open("/proc/self/status", O_RDONLY);
        if (read(file, status, sizeof status - 1) < 0 || close(file) != 0)
            abort();
    }
}

static void stale_vector_register(void)
{
    void *lost = new_node(3000);
#ifdef __x86_64__
    __asm__ volatile("movq %0, %%xmm15" : : "r"(lost) : "xmm15");
#endif
    ESCAPE(lost);
}

static void two_globals(void)
{
    first_owner = second_owner = new_list(7, 200);
}

static void *empty_payload(size_t header_size)
{
    return (char *)new_node(header_size) + header_size;
}

static void empty_payloads(void)
{
    for (int i = 0; i < 300; i++) {
        kept[i] = empty_payload(16);
        kept[MANY + i] = new_node(16);
        kept[300 + i] = empty_payload(32); /* one after another */
        void *payload = empty_payload(48);
        struct node *owner = kept[600 + i] = new_node(48);
        owner->next = payload;
    }
}

static void tiny_leaks_among_others(void)
{
    for (int i = 0; i < LOST; i++) {
        kept[i] = new_node(32);
        new_node(32);
    }
    kept[LOST] = new_node(32);
}

static void signal_stack(void)
{
    sigaltstack(&(stack_t){ .ss_sp = malloc(60000), .ss_size = 60000 }, NULL);
}

static _Thread_local void *volatile per_thread;

static _Noreturn void *hold_in_memory(void *unused)
{
    void *volatile local = new_list(11, 200);
    per_thread = new_list(12, 200);
    sem_post(&settled);
    for (;; pause())
        ESCAPE(local);
}

static _Noreturn void *hold_in_key(void *unused)
{
    pthread_key_t key;
    pthread_key_create(&key, NULL);
    pthread_setspecific(key, new_list(13, 200));
    wipe_stale_pointers();
    sem_post(&settled);
    for (;;)
        pause();
}

/* Returns in the child, whose id is then in the file "child". */
static void fork_beside(void *(*routine)(void *))
{
    start(routine, NULL);
    sem_wait(&settled);
    if (fork() != 0)
        _exit(wait(NULL) < 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dprintf(creat("child", S_IRUSR | S_IWUSR), "%d", getpid());
}

static void fork_beside_stack(void)
{
    fork_beside(hold_in_memory);
}

static void fork_beside_key(void)
{
    fork_beside(hold_in_key);
}

/* The child's own thread takes the stack of the one that was lost. */
static void fork_and_lose(void)
{
    fork_beside(hold_in_key);
    sem_post(&settled);
    pthread_join(start(return_argument, NULL), NULL);
    lose_in_deep_frame();
}

static NOT_INLINED void give_to_epoll(void)
{
    int ends[2];
    struct epoll_event event = { .events = EPOLLIN, .data.ptr = new_list(14, 200) };
    if (pipe(ends) != 0 || epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, ends[0], &event) != 0)
        abort();
}

static void *outlive_main(void *main_thread)
{
    pthread_join((pthread_t)main_thread, NULL);
    give_to_epoll();
    finish();
}

static void ended_main_thread(void)
{
    start(outlive_main, (void *)pthread_self());
    pthread_exit(NULL);
}

static void *reserve(size_t size, int rights)
{
    void *start = mmap(NULL, size, rights, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        abort();
    return start;
}

#define RESERVED ((size_t)8 << 40)

static void untouched_reservation(void)
{
    reserve(RESERVED, PROT_NONE);
    mprotect((char *)reserve(RESERVED, PROT_NONE) + RESERVED / 4, RESERVED / 2,
             PROT_READ | PROT_WRITE);
    lose_in_deep_frame();
}

static void sparse_reservation(void)
{
    void **arena = reserve(RESERVED, PROT_READ | PROT_WRITE);
    arena[RESERVED / sizeof *arena / 3] = new_list(15, 200);
}

static void shared_file(void)
{
    int file = open("table", O_RDWR | O_CREAT, S_IRUSR | S_IWUSR);
    if (ftruncate(file, 65536) != 0)
        abort();
    void **table = mmap(NULL, 65536, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    table[5000] = new_list(16, 200);
    madvise(table, 65536, MADV_DONTNEED); /* as the kernel does to a page that it writes back */
}

/* Each record gets the chunk that last pointed to a leak, and leaves most of it unwritten. */
static void reused_chunks(void)
{
    for (int i = 0; i < MANY; i++) {
        void **table = malloc(64);
        table[3] = malloc(4000);
        ESCAPE(table);
        free(table);
        kept[i] = strcpy(malloc(64), "x");
    }
}

static void undumpable(void)
{
    prctl(PR_SET_DUMPABLE, 0);
    lose_in_deep_frame();
}

static NOT_INLINED struct node *foreign_library(size_t size)
{
    struct node *node = new_node(size);
    ESCAPE(node);
    return node;
}

static void foreign_leaks(void)
{
    struct node *foreign = foreign_library(200);
    foreign->next = new_list(5, 200);
    ESCAPE(foreign);
}

/* Of its own it leaks a chunk, and a list of 3 that a foreign leak points to as well. */
static void mixed_leaks(void)
{
    foreign_leaks();
    struct node *own = new_node(200), *foreign = foreign_library(200);
    own->next = foreign->next = new_list(3, 200);
    ESCAPE(own);
    ESCAPE(foreign);
}

static void many_mixed_leaks(void)
{
    for (int i = 0; i < 20 * MANY; i++)
        ESCAPE(i % 4 != 0 ? foreign_library(1000) : new_node(1000));
}

#define SITUATION(name) \
    {                   \
#name, name     \
    }

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        void (*enter)(void);
    } situations[] = {
        SITUATION(io_uring),
        SITUATION(detached_threads),
        SITUATION(two_globals),
        SITUATION(stale_vector_register),
        SITUATION(empty_payloads),
        SITUATION(signal_stack),
        SITUATION(tiny_leaks_among_others),
        SITUATION(fork_beside_stack),
        SITUATION(fork_beside_key),
        SITUATION(fork_and_lose),
        SITUATION(ended_main_thread),
        SITUATION(shared_file),
        SITUATION(untouched_reservation),
        SITUATION(reused_chunks),
        SITUATION(sparse_reservation),
        SITUATION(undumpable),
        SITUATION(foreign_leaks),
        SITUATION(mixed_leaks),
        SITUATION(many_mixed_leaks),
    };
    exits = count > 2;
    sem_init(&settled, 0, 0);
    for (size_t i = 0; i < sizeof situations / sizeof *situations; i++) {
        if (strcmp(arguments[1], situations[i].name) == 0) {
            situations[i].enter();
            wipe_stale_pointers();
            finish();
        }
    }
    return EXIT_FAILURE;
}
