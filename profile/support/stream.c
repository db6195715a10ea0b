/* O_NONBLOCK on the program's descriptor would change it for the program and for other processes.
 * So a write that must not block uses a flag of its own on a socket, and otherwise opens the pipe
 * or terminal again. */
#include "profile/support/writer.h"

#include "alloc/base/os.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define PATIENCE ((uint64_t)STREAM_PATIENCE_SECONDS * NANOSECONDS_PER_SECOND)
#define LONGEST_WAIT (NANOSECONDS_PER_SECOND / 10)
/* What a wait counts as at the least, so that a clock that stands still cannot make it endless. */
#define SHORTEST_WAIT (NANOSECONDS_PER_SECOND / 100000)

atomic_bool pfa_is_exiting;
static THREAD_LOCAL bool are_waits_limited;
static _Atomic uint64_t waited;

struct stream {
    int descriptor;
    bool is_socket, is_reopened;
    size_t safe_size; /* if a write may block, how much it takes at once after poll; otherwise 0 */
};

void pfa_stream_limit_waits(void)
{
    are_waits_limited = true;
}

void pfa_stream_renew_patience(void)
{
    if (!pfa_is_exiting)
        waited = 0;
}

static int reopen(int descriptor)
{
    char path[sizeof "/proc/thread-self/fd/2147483647"];
    struct writer out = { .buffer = path, .capacity = sizeof path };
    write_text(&out, "/proc/thread-self/fd/");
    pfa_write_unsigned(&out, (unsigned)descriptor);
    write_char(&out, '\0');
    return open(path, O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
}

static struct stream open_without_blocking(int descriptor)
{
    struct stream stream = { .descriptor = descriptor };
    struct stat status;
    int flags = fcntl(descriptor, F_GETFL);
    if (fstat(descriptor, &status) != 0 || flags & O_NONBLOCK || (flags & O_ACCMODE) == O_RDONLY)
        return stream;
    stream.is_socket = S_ISSOCK(status.st_mode);
    bool is_terminal = S_ISCHR(status.st_mode) && isatty(descriptor);
    if (!is_terminal && !S_ISFIFO(status.st_mode))
        return stream;
    /* Opening the master side of a terminal again would make a new one. */
    bool is_master = is_terminal && ioctl(descriptor, TIOCGPTN, &(unsigned){ 0 }) == 0;
    int copy = is_master ? -1 : reopen(descriptor);
    if (copy >= 0)
        return (struct stream){ .descriptor = copy, .is_reopened = true };
    stream.safe_size = is_terminal ? 1 : PIPE_BUF;
    return stream;
}

static bool await_room(const struct stream *stream, int milliseconds)
{
    return poll(&(struct pollfd){ stream->descriptor, POLLOUT, 0 }, 1, milliseconds) > 0;
}

/* Returns how long it took, leaving out any time for which the process was frozen. */
static uint64_t await_room_briefly(const struct stream *stream)
{
    uint64_t start = pfa_os_time();
    if (poll(&(struct pollfd){ stream->descriptor, POLLOUT, 0 }, 1, LONGEST_WAIT / 1000000) == 0)
        return LONGEST_WAIT;
    uint64_t duration = pfa_os_time() - start;
    return LESSER(GREATER(duration, SHORTEST_WAIT), LONGEST_WAIT);
}

static ssize_t write_some(const struct stream *stream, const char *bytes, size_t size)
{
    if (stream->is_socket)
        return send(stream->descriptor, bytes, size, MSG_DONTWAIT);
    if (stream->safe_size == 0)
        return write(stream->descriptor, bytes, size);
    if (await_room(stream, 0))
        return write(stream->descriptor, bytes, LESSER(size, stream->safe_size));
    errno = EAGAIN;
    return -1;
}

static int write_fully(const struct stream *stream, const char *bytes, size_t size)
{
    while (size != 0) {
        ssize_t written = write_some(stream, bytes, size);
        if (written >= 0) {
            bytes += written;
            size -= (size_t)written;
            if (are_waits_limited)
                pfa_stream_renew_patience();
        } else if (errno != EAGAIN && errno != EINTR) {
            return errno;
        } else if (!are_waits_limited) {
            await_room(stream, -1);
        } else if (waited >= PATIENCE) {
            return ETIMEDOUT;
        } else {
            waited += await_room_briefly(stream);
        }
    }
    return 0;
}

int pfa_stream_write(int descriptor, const char *bytes, size_t size)
{
    struct stream stream = { .descriptor = descriptor };
    if (are_waits_limited)
        stream = open_without_blocking(descriptor);
    int error = write_fully(&stream, bytes, size);
    if (stream.is_reopened)
        close(stream.descriptor);
    return error;
}
