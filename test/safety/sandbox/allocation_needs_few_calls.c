/* Allocating and freeing pass a filter that allows little more than glibc's malloc needs. */
#include "test/safety/support.h"

#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define PLUGINS BUILD_DIRECTORY "/test/safety/plugins"
#define LOAD_FIELD(field) BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, field))
#define UNLESS_EQUAL_SKIP(value, count) BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, value, 0, count)
#define DECIDE(action) BPF_STMT(BPF_RET | BPF_K, action)

/* write and exit_group are for the scenario itself. */
static const unsigned allowed[] = { SYS_mmap,     SYS_munmap, SYS_mremap,        SYS_madvise,
                                    SYS_futex,    SYS_brk,    SYS_clock_gettime, SYS_getrandom,
                                    SYS_mprotect, SYS_write,  SYS_exit_group };

/* For the calling thread, and what it starts. */
static void load_filter(struct sock_filter *rules, size_t count)
{
    struct sock_fprog program = { (unsigned short)count, rules };
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) != 0 ||
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) != 0)
        skip("there is no seccomp here");
}

static void name_the_call(int number, siginfo_t *details, void *context)
{
    fail("system call %d is not allowed", details->si_syscall);
}

static void confine(void)
{
    struct sock_filter rules[2 * COUNT_OF(allowed) + 2] = { LOAD_FIELD(nr) }, *next = rules + 1;
    for (size_t i = 0; i < COUNT_OF(allowed); i++) {
        *next++ = (struct sock_filter)UNLESS_EQUAL_SKIP(allowed[i], 1);
        *next++ = (struct sock_filter)DECIDE(SECCOMP_RET_ALLOW);
    }
    *next = (struct sock_filter)DECIDE(SECCOMP_RET_TRAP);
    struct sigaction action = { .sa_sigaction = name_the_call, .sa_flags = SA_SIGINFO };
    CHECK(sigaction(SIGSYS, &action, NULL) == 0);
    load_filter(rules, COUNT_OF(rules));
}

static void use_every_size(void)
{
    for (size_t size = 16; size <= 64 * MIB; size *= 4) {
        void *chain = NULL;
        for (size_t i = 0; i < LESSER(64 * MIB / size, 20000); i++)
            chain_add(&chain, filled_block(size));
        chain_free(&chain);
        free(calloc(size, 1));
        free(aligned_alloc(size, size));
    }
}

SCENARIO(with_every_size)
{
    confine();
    use_every_size();
    malloc_trim(0);
}

SCENARIO(with_huge_blocks_that_grow_and_shrink)
{
    confine();
    void *block = filled_block(MIB);
    const size_t sizes[] = { 40 * MIB, 300 * MIB, 100 * MIB, 600 * MIB, 2 * MIB };
    for (size_t i = 0; i < COUNT_OF(sizes); i++) {
        block = realloc(block, sizes[i]);
        CHECK(block);
        check_filled(block, MIB, FILLING);
    }
    free(block);
}

/* Long enough for the upkeep that returns memory, and takes it from idle threads. */
SCENARIO(while_time_passes)
{
    run_in_thread_that_stays(use_every_size);
    run_in_c11_thread(churn);
    confine();
    for (time_t start = time(NULL); time(NULL) - start < 2;)
        churn();
}

/* libc makes other calls when a thread ends. */
static void allocate_first_when_confined(void)
{
    confine();
    churn();
    free(filled_block(64 * MIB));
    _exit(0);
}

SCENARIO(in_a_new_thread)
{
    run_in_thread(allocate_first_when_confined);
}

SCENARIO(in_a_new_c11_thread)
{
    run_in_c11_thread(allocate_first_when_confined);
}

SCENARIO(in_a_forked_child)
{
    run_in_child(allocate_first_when_confined);
}

static void *ended_threads_block;

static void allocate_and_end(void)
{
    ended_threads_block = filled_block(KIB);
}

SCENARIO(after_threads_have_ended)
{
    run_in_c11_thread(allocate_and_end);
    confine();
    free(ended_threads_block);
    use_every_size();
}

/* This plugin has no constructor, so no stack passes through it before the filter. */
SCENARIO(in_a_plugin_opened_by_a_relative_path)
{
    CHECK(chdir(PLUGINS) == 0);
    void *plugin = dlopen("./calling_back.so", RTLD_NOW);
    CHECK(plugin);
    void (*call)(void (*)(void)) = (void (*)(void (*)(void)))dlsym(plugin, "call_back");
    call(allocate_first_when_confined);
}

/* libc's symbols then stay as they are. */
SCENARIO(when_nothing_may_become_writable)
{
    if (scenario_argument) {
        churn();
        return;
    }
    struct sock_filter rules[] = {
        LOAD_FIELD(nr),
        UNLESS_EQUAL_SKIP(SYS_mprotect, 3),
        LOAD_FIELD(args[2]),
        BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, PROT_WRITE, 0, 1),
        DECIDE(SECCOMP_RET_ERRNO | EPERM),
        DECIDE(SECCOMP_RET_ALLOW),
    };
    load_filter(rules, COUNT_OF(rules));
    restart("confined");
}
