/* What glibc has gained since 2.28. The Makefile puts this ahead of every source. */
#pragma once

#include <features.h>

#if !__GLIBC_PREREQ(2, 28)
#error "profalloc needs glibc 2.28 or later"
#endif

#if __GLIBC_PREREQ(2, 35)
#define HAS_DL_FIND_OBJECT 1
#else
#include <dlfcn.h>
#include <errno.h>
#include <malloc.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Weak, so that a library built here uses them where it runs on a later glibc. */
#define IF_PRESENT(symbol) __asm__(symbol) __attribute__((weak, visibility("default")))

struct dl_find_object {
    unsigned long long dlfo_flags;
    void *dlfo_map_start, *dlfo_map_end;
    struct link_map *dlfo_link_map;
    void *dlfo_eh_frame;
    unsigned long long reserved[7];
};

int _dl_find_object(void *address, struct dl_find_object *result) IF_PRESENT("_dl_find_object");
#define HAS_DL_FIND_OBJECT (_dl_find_object != NULL)
#endif

#if !__GLIBC_PREREQ(2, 34)
#define CLOSE_RANGE_UNSHARE (1U << 1)

/* Not the bare system call: a systemd as old as this glibc kills a service that makes it. */
int later_close_range(unsigned first, unsigned last, int flags) IF_PRESENT("close_range");
#define close_range(...) (later_close_range ? later_close_range(__VA_ARGS__) : (errno = ENOSYS, -1))
#endif

#if !__GLIBC_PREREQ(2, 34) && defined(PFA_ARCHIVE)
/* The static libpthread has this inner name only with its version. */
__asm__(".weakref __pthread_create, __pthread_create_2_1");
#endif

#if !__GLIBC_PREREQ(2, 33) && !defined(__cplusplus)
struct mallinfo2 {
    size_t arena, ordblks, smblks, hblks, hblkhd, usmblks, fsmblks, uordblks, fordblks, keepcost;
};

struct mallinfo2 mallinfo2(void);
#endif

#if !__GLIBC_PREREQ(2, 32)
/* strerror would not do, since it takes the locale's lock and may allocate. */
static inline const char *strerrordesc_np(int error)
{
    return error >= 0 && error < _sys_nerr ? _sys_errlist[error] : NULL;
}

static inline const char *sigabbrev_np(int number)
{
    static const char *const names[] = {
        NULL,   "HUP",  "INT",  "QUIT", "ILL",    "TRAP",   "ABRT",  "BUS",  "FPE",  "KILL", "USR1",
        "SEGV", "USR2", "PIPE", "ALRM", "TERM",   "STKFLT", "CHLD",  "CONT", "STOP", "TSTP", "TTIN",
        "TTOU", "URG",  "XCPU", "XFSZ", "VTALRM", "PROF",   "WINCH", "POLL", "PWR",  "SYS",
    };
    return (size_t)number < sizeof names / sizeof *names ? names[number] : NULL;
}
#endif

#if !__GLIBC_PREREQ(2, 31) && defined(PFA_IN_LIBRARY)
/* It crashes until libc's constructor has found the vDSO. That constructor also sets `environ`. */
#define clock_gettime(...) \
    (environ ? clock_gettime(__VA_ARGS__) : (int)syscall(SYS_clock_gettime, __VA_ARGS__))
#endif

#if !__GLIBC_PREREQ(2, 30)
static inline pid_t gettid(void)
{
    return (pid_t)syscall(SYS_gettid);
}

static inline int tgkill(pid_t process, pid_t thread, int number)
{
    return (int)syscall(SYS_tgkill, process, thread, number);
}
#endif
