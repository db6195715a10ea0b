/* A process ends even if nobody reads the reports that it triggers. */
#include "test/safety/support.h"

#include <fcntl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <termios.h>

static void fill(int descriptor)
{
    int flags = fcntl(descriptor, F_GETFL);
    fcntl(descriptor, F_SETFL, flags | O_NONBLOCK);
    while (write(descriptor, "x", 1) == 1)
        continue;
    fcntl(descriptor, F_SETFL, flags);
}

static int full_pipe(void)
{
    int ends[2];
    CHECK(pipe(ends) == 0);
    fill(ends[1]);
    return ends[1];
}

static int full_socket(void)
{
    int ends[2];
    CHECK(socketpair(AF_UNIX, SOCK_STREAM, 0, ends) == 0);
    fill(ends[1]);
    return ends[1];
}

static int stopped_terminal(void)
{
    int master = posix_openpt(O_RDWR | O_NOCTTY);
    if (master < 0 || unlockpt(master) != 0)
        skip("there are no terminals here");
    int terminal = open(ptsname(master), O_WRONLY | O_NOCTTY);
    CHECK(terminal >= 0 && tcflow(terminal, TCOOFF) == 0);
    return terminal;
}

static pid_t start_writing_to(int stream, const char *outputs, const char *ending)
{
    pid_t child = fork();
    if (child == 0) {
        dup2(stream, STDERR_FILENO);
        setenv("PROFALLOC_INTERVAL", "1ms", true);
        setenv("PROFALLOC_OUTPUT", outputs, true);
        restart(ending);
    }
    return child;
}

static void end_as_told(void)
{
    enum { MANY_INTERVALS = 200000, NOBODY = 65534 };
    /* Another user cannot open the stream again. */
    if (strcmp(scenario_argument, "as nobody") == 0 && getuid() == 0)
        CHECK(setuid(NOBODY) == 0);
    usleep(MANY_INTERVALS);
    if (strcmp(scenario_argument, "last thread") == 0)
        pthread_exit(NULL);
    exit(0);
}

/* All at once, since each waits for some seconds. */
SCENARIO_AT_RATE_ONE(exit_ends_whatever_the_stream)
{
    if (scenario_argument)
        end_as_told();
    char folder[] = P_tmpdir "/profalloc-test-XXXXXX", *fifo, *file, *both;
    if (is_emulated())
        skip("qemu-user cannot exec its guest");
    CHECK(mkdtemp(folder) && asprintf(&fifo, "%s/fifo.txt", folder) > 0 &&
          asprintf(&file, "%s/heap.txt", folder) > 0 && asprintf(&both, "stderr,%s", file) > 0);
    CHECK(mkfifo(fifo, S_IRWXU) == 0);
    fill(open(fifo, O_RDWR));
    const pid_t children[] = {
        start_writing_to(full_pipe(), "", "exit"),
        start_writing_to(full_pipe(), "", "last thread"),
        start_writing_to(full_pipe(), "stderr", "as nobody"),
        start_writing_to(full_pipe(), both, "exit"),
        start_writing_to(full_pipe(), fifo, "exit"),
        start_writing_to(full_socket(), "stderr", "exit"),
        start_writing_to(stopped_terminal(), "stderr", "exit"),
        start_writing_to(stopped_terminal(), "stderr", "as nobody"),
    };
    for (size_t i = 0; i < COUNT_OF(children); i++)
        expect_success(children[i]);
    CHECK(unlink(file) == 0 && unlink(fifo) == 0 && rmdir(folder) == 0);
}
