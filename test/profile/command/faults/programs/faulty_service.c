/* A service with one use after free and one overflow. A global and a route still point to the freed
 * session. It makes the file "ready" after the faults, and ends at the end of its input. With the
 * argument "sound" it has no fault, nor with "crowded", when it keeps many blocks. With "worker" a
 * forked child has them and ends with _exit.
 */
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define STEP __attribute__((noinline)) static
/* Keeps a call from becoming a jump, which would take its caller out of the stack. */
#define STAY() __asm__ volatile("" ::: "memory")

enum { CROWD = 900 };

struct session {
    long id, hits, spare[4];
};

struct route {
    long key;
    struct session *session;
};

struct session *volatile last_session;
struct route *volatile routes;
char *volatile buffers[3];
static volatile size_t name_size = 21;

STEP void open_session(void)
{
    last_session = calloc(1, sizeof *last_session); /* allocation */
    STAY();
}

STEP void add_route(void)
{
    routes = calloc(1, sizeof *routes);
    routes->session = last_session;
}

STEP void *expire_session(void *unused)
{
    free(last_session); /* free */
    STAY();
    return unused;
}

STEP long count_hit(void)
{
    return ((volatile struct session *)routes->session)->hits; /* access */
}

STEP void copy_name(size_t terminator)
{
    volatile char *name = malloc(name_size);
    name[terminator] = '\0';
    free((void *)name);
    STAY();
}

static void serve(int is_sound)
{
    pthread_t reaper;
    open_session();
    add_route();
    if (is_sound)
        count_hit();
    if (pthread_create(&reaper, NULL, expire_session, NULL) != 0 || pthread_join(reaper, NULL) != 0)
        abort();
    if (!is_sound)
        count_hit();
    copy_name(is_sound ? 0 : name_size);
    /* Each size class is wider than its request, and so may reach into a guard page. */
    buffers[0] = malloc(4100);
    buffers[1] = malloc(66000);
    buffers[2] = calloc(1, 530000);
}

int main(int count, char **arguments)
{
    const char *mode = count > 1 ? arguments[1] : "";
    if (strcmp(mode, "worker") == 0) {
        if (fork() == 0) {
            serve(0);
            _exit(0);
        }
        return wait(NULL) < 0;
    }
    for (int i = 0; strcmp(mode, "crowded") == 0 && i < CROWD; i++)
        buffers[0] = strdup(mode);
    serve(*mode != '\0');
    close(creat("ready", S_IRUSR | S_IWUSR));
    /* Not getchar, whose buffer would come while the heap is being read. */
    while (read(STDIN_FILENO, &(char){ 0 }, 1) > 0)
        continue;
    return 0;
}
