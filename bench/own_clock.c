/* Preloaded into each contender, so that its clocks stand still while the runner has it stopped.
 * Otherwise an allocator would find its purge delay over after every turn of the others. */
#include <dlfcn.h>
#include <elf.h>
#include <errno.h>
#include <stdatomic.h>
#include <stdint.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum { NANOSECONDS_PER_SECOND = 1000000000 };

/* Serves until the constructor has run: an allocator reads the clock before that. */
static int ask_kernel(clockid_t clock, struct timespec *time)
{
    return (int)syscall(SYS_clock_gettime, clock, time);
}

static int (*read_clock)(clockid_t, struct timespec *) = ask_kernel;

/* Standard input is a file that holds the nanoseconds spent stopped. Unlike a path in the
 * environment, it can be reached before libc has started. A helper that reads a pipe, such as
 * heaptrack's compressor, keeps the true time. */
static int64_t time_stopped(void)
{
    static _Atomic int64_t *_Atomic total;
    if (!total)
        total = mmap(NULL, sizeof *total, PROT_READ, MAP_SHARED, STDIN_FILENO, 0);
    return total == MAP_FAILED ? 0 : *total;
}

__attribute__((constructor)) static void find_libc_clock(void)
{
    read_clock = (int (*)(clockid_t, struct timespec *))dlsym(RTLD_NEXT, "clock_gettime");
}

/* A clock that moves in ticks may have moved less than the stop lasted. */
static int64_t never_backward(int64_t now)
{
    static _Atomic int64_t latest;
    int64_t seen = latest;
    while (seen < now && !atomic_compare_exchange_weak(&latest, &seen, now))
        continue;
    return seen < now ? now : seen;
}

static int read_own_clock(clockid_t clock, struct timespec *time)
{
    if (clock != CLOCK_MONOTONIC && clock != CLOCK_MONOTONIC_COARSE && clock != CLOCK_REALTIME)
        return read_clock(clock, time);
    int64_t stopped;
    do {
        stopped = time_stopped();
        if (read_clock(clock, time) != 0)
            return -1;
    } while (stopped != time_stopped());
    int64_t now = time->tv_sec * NANOSECONDS_PER_SECOND + time->tv_nsec - stopped;
    if (clock == CLOCK_MONOTONIC_COARSE)
        now = never_backward(now);
    time->tv_sec = now / NANOSECONDS_PER_SECOND;
    time->tv_nsec = now % NANOSECONDS_PER_SECOND;
    return 0;
}

int clock_gettime(clockid_t clock, struct timespec *time)
{
    return read_own_clock(clock, time);
}

/* profalloc reads the clock in the vDSO, without libc, so this library poses as the vDSO too. */
#ifdef __aarch64__
#define VDSO_CLOCK_GETTIME __kernel_clock_gettime
#else
#define VDSO_CLOCK_GETTIME __vdso_clock_gettime
#endif

extern const Elf64_Ehdr __ehdr_start __attribute__((visibility("hidden")));
unsigned long __getauxval(unsigned long type);
int VDSO_CLOCK_GETTIME(clockid_t clock, struct timespec *time);

/* Like the kernel's, it returns an error's negated number and leaves errno alone. */
int VDSO_CLOCK_GETTIME(clockid_t clock, struct timespec *time)
{
    int saved_errno = errno;
    int result = read_own_clock(clock, time) == 0 ? 0 : -errno;
    errno = saved_errno;
    return result;
}

/* An allocator may call this before any constructor has run. */
unsigned long getauxval(unsigned long type)
{
    return type == AT_SYSINFO_EHDR ? (uintptr_t)&__ehdr_start : __getauxval(type);
}
