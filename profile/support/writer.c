/* The output buffer, and its sink for descriptors. */
#include "profile/support/writer.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>

static int send_to_descriptor(struct writer *writer, const char *bytes, size_t size)
{
    int errno_before = errno, cancel_state;
    sigset_t fatal, mask_before, pending_before;
    sigemptyset(&fatal);
    sigaddset(&fatal, SIGPIPE);
    sigaddset(&fatal, SIGXFSZ);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_sigmask(SIG_BLOCK, &fatal, &mask_before);
    /* Only a signal that was blocked already can be waiting. */
    sigandset(&pending_before, &fatal, &mask_before);
    if (!sigisemptyset(&pending_before))
        sigpending(&pending_before);

    int error = pfa_stream_write(writer->descriptor, bytes, size);

    /* Swallow the signal that this write raised, but not one that the host has yet to take. */
    int raised = error == EPIPE ? SIGPIPE : error == EFBIG ? SIGXFSZ : 0;
    if (raised && !sigismember(&pending_before, raised)) {
        sigemptyset(&fatal);
        sigaddset(&fatal, raised);
        sigtimedwait(&fatal, NULL, &(struct timespec){ 0 });
    }
    pthread_sigmask(SIG_SETMASK, &mask_before, NULL);
    pthread_setcancelstate(cancel_state, NULL);
    errno = errno_before;
    return error;
}

struct writer pfa_writer_to_descriptor(int descriptor, char *buffer, size_t capacity)
{
    return (struct writer){
        .buffer = buffer, .capacity = capacity, .sink = send_to_descriptor, .descriptor = descriptor
    };
}

int pfa_writer_flush(struct writer *writer)
{
    if (writer->used != 0 && writer->error == 0)
        writer->error = writer->sink(writer, writer->buffer, writer->used);
    writer->used = 0;
    return writer->error;
}

void pfa_write_bytes(struct writer *writer, const void *bytes, size_t size)
{
    for (const char *next = bytes; size != 0;) {
        /* A fixed buffer keeps the start. */
        if (writer->used == writer->capacity && !writer->sink)
            return;
        if (writer->used == writer->capacity)
            pfa_writer_flush(writer);
        size_t piece = LESSER(size, writer->capacity - writer->used);
        memcpy(writer->buffer + writer->used, next, piece);
        writer->used += piece;
        next += piece;
        size -= piece;
    }
}

static inline void write_digits(struct writer *writer, uint64_t value, unsigned base,
                                unsigned least_digits)
{
    char digits[sizeof "18446744073709551615"];
    size_t count = 0;
    do {
        digits[sizeof digits - ++count] = "0123456789abcdef"[value % base];
        value /= base;
    } while (value != 0 || count < LESSER(least_digits, sizeof digits));
    pfa_write_bytes(writer, digits + sizeof digits - count, count);
}

void pfa_write_unsigned(struct writer *writer, uint64_t value)
{
    write_digits(writer, value, 10, 1);
}

void pfa_write_hex(struct writer *writer, uint64_t value, unsigned least_digits)
{
    write_digits(writer, value, 16, least_digits);
}
