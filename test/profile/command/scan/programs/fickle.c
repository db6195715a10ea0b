/* Has many threads, and one that does what the first argument says: "exec", "exit" or "vfork". It
 * does so that many microseconds after a byte comes on stdin, or if that is 0 once it is traced. */
#include "subject.h"

#include <pthread.h>
#include <signal.h>

static _Noreturn void *idle(void *unused)
{
    for (;;)
        pause();
}

static int is_traced(void)
{
    char status[4096] = "";
    int file = open("/proc/self/status", O_RDONLY);
    if (read(file, status, sizeof status - 1) < 0 || close(file) != 0)
        abort();
    return !strstr(status, "TracerPid:\t0");
}

/* The parent of a vfork cannot be stopped. */
static int wait_in_child(void *unused)
{
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    creat("in_vfork", S_IRUSR);
    return pause();
}

static void *act(void *context)
{
    static _Alignas(16) char stack[65536];
    char **arguments = context, byte;
    if (strcmp(arguments[1], "vfork") == 0)
        clone(wait_in_child, stack + sizeof stack, CLONE_VFORK | SIGCHLD, NULL);
    if (read(STDIN_FILENO, &byte, 1) != 1)
        return NULL;
    useconds_t delay = (useconds_t)atoi(arguments[2]);
    while (delay == 0 && !is_traced())
        usleep(50);
    usleep(delay);
    if (strcmp(arguments[1], "exec") == 0)
        execlp("true", "true", (char *)NULL);
    exit(EXIT_SUCCESS);
}

int main(int count, char **arguments)
{
    pthread_t thread;
    struct node *list = new_list(8000, 1000);
    for (int i = 0; i < 200; i++)
        pthread_create(&thread, NULL, idle, list);
    pthread_create(&thread, NULL, act, arguments);
    await_scan();
}
