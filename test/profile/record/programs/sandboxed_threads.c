/* Under a filter that kills on any call but those of glibc's own malloc and threads, starts enough
 * threads that old ones are folded. Each allocates, and a third of them bypass the wrappers. */
#include <dlfcn.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <profalloc.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <threads.h>

enum { ROUNDS = 900 };

static const unsigned allowed[] = {
    SYS_brk,    SYS_mmap,      SYS_munmap,        SYS_mremap,          SYS_mprotect,
    SYS_futex,  SYS_getrandom, SYS_clock_gettime, SYS_madvise,         SYS_exit_group,
    SYS_exit,   SYS_clone,     SYS_rt_sigaction,  SYS_set_robust_list, SYS_rt_sigprocmask,
#ifdef SYS_clone3
    SYS_clone3,
#endif
#ifdef SYS_rseq
    SYS_rseq,
#endif
};

static int enter_sandbox(void)
{
    enum { COUNT = sizeof allowed / sizeof *allowed };
    struct sock_filter code[COUNT + 3] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        [COUNT + 1] = BPF_STMT(BPF_RET, SECCOMP_RET_TRAP),
        [COUNT + 2] = BPF_STMT(BPF_RET, SECCOMP_RET_ALLOW),
    };
    for (unsigned i = 0; i < COUNT; i++)
        code[i + 1] =
            (struct sock_filter)BPF_JUMP(BPF_JMP | BPF_JEQ, allowed[i], (uint8_t)(COUNT - i), 0);
    struct sock_fprog program = { COUNT + 3, code };
    return prctl(PR_SET_NO_NEW_PRIVS, 1UL, 0UL, 0UL, 0UL) ||
           prctl(PR_SET_SECCOMP, (unsigned long)SECCOMP_MODE_FILTER, &program);
}

static void *work(void *unused)
{
    void *volatile block = malloc(100);
    free(block);
    return unused;
}

static int c11_work(void *unused)
{
    return work(unused) != NULL;
}

int main(void)
{
    void *libc = dlopen(__GLIBC_PREREQ(2, 34) ? "libc.so.6" : "libpthread.so.0", RTLD_NOW);
    __typeof__(pthread_create) *unwrapped = (__typeof__(unwrapped))dlsym(libc, "pthread_create");
    profalloc_set_sample_rate(1);
    if (enter_sandbox() != 0)
        return 2;
    for (int i = 0; i < ROUNDS; i++) {
        pthread_t thread;
        if (pthread_create(&thread, NULL, work, NULL) || pthread_join(thread, NULL) ||
            unwrapped(&thread, NULL, work, NULL) || pthread_join(thread, NULL) ||
            thrd_create(&thread, c11_work, NULL) || thrd_join(thread, NULL))
            return 1;
    }
    return 0;
}
