/* Keeps one list only in a mapping and another only in an epoll set, and moves both without pause.
 */
#include "subject.h"

#include <pthread.h>
#include <sys/epoll.h>
#include <sys/mman.h>

enum { RESERVED = 1 << 30, STEP = 1 << 16, FIRST_DESCRIPTOR = 100, DESCRIPTORS = 500 };

static char *reservation;

static NOT_INLINED void fill(void)
{
    reservation = mmap(NULL, RESERVED, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    int set = epoll_create1(0), ends[2];
    struct epoll_event event = { .data.ptr = new_list(21, 64) };
    if (mprotect(reservation, STEP, PROT_READ | PROT_WRITE) != 0 || pipe(ends) != 0 ||
        epoll_ctl(set, EPOLL_CTL_ADD, ends[0], &event) != 0 || dup2(set, FIRST_DESCRIPTOR) < 0)
        abort();
    close(set);
    *(struct node **)reservation = new_list(22, 64);
}

static _Noreturn void *move(void *unused)
{
    for (size_t round = 0;; round++) {
        char *from = reservation + round * STEP % RESERVED;
        char *to = reservation + (round + 1) * STEP % RESERVED;
        int set = FIRST_DESCRIPTOR + (int)(round % DESCRIPTORS);
        if (mremap(from, STEP, STEP, MREMAP_MAYMOVE | MREMAP_FIXED, to) != to ||
            dup2(set, FIRST_DESCRIPTOR + (int)((round + 1) % DESCRIPTORS)) < 0)
            abort();
        close(set);
    }
}

int main(void)
{
    pthread_t thread;
    fill();
    pthread_create(&thread, NULL, move, NULL);
    wipe_stale_pointers();
    await_scan();
}
