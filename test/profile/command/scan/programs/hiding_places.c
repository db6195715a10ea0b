/* Keeps one list in each place where a scan could miss it, and leaks one. Each has its own length,
 * by which the test knows it. */
#include "subject.h"

#include "profalloc.h"

#include <link.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <ucontext.h>

enum { NODE_SIZE = 48, STACK_SIZE = 128 * 1024, PAGE = 65536 };

/* The complement of the list's address, which no scan takes for a pointer. */
static NOT_INLINED uintptr_t hidden_list(size_t length)
{
    return ~(uintptr_t)new_list(length, NODE_SIZE);
}

static NOT_INLINED void hide_in(void *place, size_t length, uintptr_t added)
{
    uintptr_t pointer = ~hidden_list(length) + added;
    memcpy(place, &pointer, sizeof pointer);
    ESCAPE(place);
}

static sem_t settled;

static _Noreturn void settle(void)
{
    sem_post(&settled);
    for (;;)
        pause();
}

static volatile int sleepers;

/* Keeps the pointer in a general register, in a vector register, or below the stack pointer. */
static void *in_register(void *place)
{
    uintptr_t hidden = hidden_list(101 + (uintptr_t)place);
    wipe_stale_pointers();
#ifdef __x86_64__
#define THEN_SLEEP                                                      \
    "lock incl %1; 1: mov $34, %%eax; syscall; jmp 1b" : "+b"(hidden),  \
                                                         "+m"(sleepers) \
        : : "rax", "rcx", "r11"
    if ((uintptr_t)place == 0)
        __asm__ volatile("not %0;" THEN_SLEEP);
    if ((uintptr_t)place == 1)
        __asm__ volatile("not %0; movq %0, %%xmm7; pslldq $8, %%xmm7; not %0;" THEN_SLEEP);
    __asm__ volatile("not %0; mov %0, -120(%%rsp); not %0;" THEN_SLEEP);
#else
#define THEN_SLEEP \
    "str %w2, %1; 1: wfe; b 1b" : "+r"(hidden), "=Q"(sleepers) : "r"((int)(uintptr_t)place + 1)
    if ((uintptr_t)place == 1)
        __asm__ volatile("mvn %0, %0; mov v7.d[1], %0; mvn %0, %0;" THEN_SLEEP);
    __asm__ volatile("mvn %0, %0;" THEN_SLEEP);
#endif
    return NULL;
}

static _Thread_local struct node *per_thread;
static pthread_key_t key;

static void *in_thread(void *unused)
{
    struct node *local, *value;
    hide_in(&local, 104, 0);
    hide_in(&per_thread, 105, 0);
    hide_in(&value, 106, 0);
    pthread_setspecific(key, value);
    explicit_bzero(&value, sizeof value);
    wipe_stale_pointers();
    settle();
}

static ucontext_t suspended, running, left_behind;

static void keep_and_yield(void)
{
    struct node *local;
    hide_in(&local, 107, 0);
    wipe_stale_pointers();
    swapcontext(&suspended, &left_behind);
    ESCAPE(&local);
}

static NOT_INLINED void switch_to(ucontext_t *context, void (*function)(void), void *stack,
                                  size_t length)
{
    struct node *local = NULL;
    getcontext(context);
    context->uc_stack = (stack_t){ .ss_sp = stack, .ss_size = STACK_SIZE };
    makecontext(context, function, 0);
    if (length != 0)
        hide_in(&local, length, 0);
    wipe_stale_pointers();
    swapcontext(&left_behind, context);
    ESCAPE(&local);
}

/* The thread runs on the upper stack of a mapping, and has left a coroutine on the lower. */
static void *in_coroutines(void *unused)
{
    char *stacks =
        mmap(NULL, 2 * STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    switch_to(&suspended, keep_and_yield, stacks, 0);
    switch_to(&running, settle, stacks + STACK_SIZE, 108);
    return NULL;
}

/* The frame that holds the list is below the stack pointer. */
static void *below_inner_stack(void *unused)
{
    static ucontext_t inner;
    char stack[STACK_SIZE];
    switch_to(&inner, settle, stack, 109);
    return NULL;
}

static void *in_result(void *unused)
{
    void *result = (void *)~hidden_list(110);
    sem_post(&settled);
    return result;
}

/* The page that a segment starts in also shows the bytes before it in the file, which could be
 * anything. */
static int copy_before_data(struct dl_phdr_info *program, size_t size, void *pointer)
{
    uintptr_t page = (uintptr_t)getpagesize();
    for (size_t i = 0; i < program->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &program->dlpi_phdr[i];
        char *start = (char *)(program->dlpi_addr + header->p_vaddr);
        char *padding = start - header->p_vaddr % page;
        if (header->p_type == PT_LOAD && header->p_flags & PF_W &&
            padding + sizeof(void *) <= start &&
            mprotect(padding, page, PROT_READ | PROT_WRITE) == 0)
            memcpy(padding, pointer, sizeof(void *));
    }
    return 1;
}

/* A dead frame, a segment's padding and a joined thread's result keep nothing. */
static void *leak_in_ended_thread(void *unused)
{
    struct node *local;
    hide_in(&local, 7, 0);
    per_thread = local;
    dl_iterate_phdr(copy_before_data, &local);
    return local;
}

static void start(void *(*routine)(void *), uintptr_t argument)
{
    pthread_t thread;
    pthread_create(&thread, NULL, routine, (void *)argument);
    sem_wait(&settled);
}

static void ignore_chunk(const struct profalloc_chunk *chunk, void *context)
{
}

static char *interior, *tagged, *past_the_end, *empty, *sparse;
static struct __attribute__((packed)) {
    char kind[3];
    void *pointer;
} packed;

static NOT_INLINED void hide_in_memory(void)
{
    hide_in(&interior, 111, NODE_SIZE - 1);
    hide_in(&tagged, 112, (uintptr_t)0xbeef << 48);
    hide_in(&packed.pointer, 113, 0);
    past_the_end = (char *)new_node(7168) + 7168;
    empty = malloc(0);
    for (int i = 0; i < 3; i++) {
        char *arena = mmap(NULL, 64 * PAGE, PROT_READ | PROT_WRITE,
                           (i == 1 ? MAP_SHARED : MAP_PRIVATE) | MAP_ANONYMOUS, -1, 0);
        hide_in(arena + 40 * PAGE + 8, 114 + (size_t)i, 0);
        mprotect(arena, PAGE, PROT_NONE);
        mprotect(arena + 63 * PAGE, PAGE, PROT_NONE);
        if (i == 2)
            mprotect(arena, 64 * PAGE, PROT_NONE);
    }
    /* Far into a chunk whose other pages are untouched, and across the border of two. */
    sparse = calloc(40, 1 << 20);
    hide_in((char *)((uintptr_t)(sparse + (30 << 20)) / PAGE * PAGE) - 3, 117, 0);
    ESCAPE(&past_the_end);
    ESCAPE(&empty);
    ESCAPE(&sparse);
}

static NOT_INLINED void hide_elsewhere(int has_epoll)
{
    void *context;
    hide_in(&context, 118, 0);
    profalloc_set_hook(ignore_chunk, context);
    profalloc_set_tag(strdup("a tag"));
    struct epoll_event event = { .events = EPOLLIN };
    int pipe_ends[2];
    if (has_epoll && pipe(pipe_ends) == 0) {
        hide_in(&event.data, 119, 0);
        epoll_ctl(epoll_create1(0), EPOLL_CTL_ADD, pipe_ends[0], &event);
    }
}

int main(int count, char **arguments)
{
    pthread_t thread;
    sem_init(&settled, 0, 0);
    pthread_key_create(&key, NULL);
    for (uintptr_t place = 0; place < 3; place++) {
        pthread_create(&thread, NULL, in_register, (void *)place);
        while (sleepers <= (int)place)
            sched_yield();
    }
    start(in_thread, 0);
    start(in_coroutines, 0);
    start(below_inner_stack, 0);
    start(in_result, 0);
    pthread_create(&thread, NULL, leak_in_ended_thread, NULL);
    pthread_join(thread, NULL);
    hide_in_memory();
    hide_elsewhere(count == 1);
    wipe_stale_pointers();
    await_scan();
}
