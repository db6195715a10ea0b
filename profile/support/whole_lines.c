/* Holds back the unfinished end of each write for the next one. */
#include "profile/support/writer.h"

#include <limits.h>
#include <sys/stat.h>

static size_t find_cut(const char *bytes, size_t size)
{
    const char *last_end = memrchr(bytes, '\n', size);
    if (!last_end)
        return size;
    const char *end = last_end;
    while (end && end != bytes && end[-1] != '\n')
        end = memrchr(bytes, '\n', (size_t)(end - bytes));
    return (size_t)((end ? end : last_end) + 1 - bytes);
}

static int send_whole_lines(struct writer *writer, const char *bytes, size_t size)
{
    struct writer *held = writer->context;
    while (size != 0 && held->error == 0) {
        if (held->used == held->capacity) {
            size_t cut = find_cut(held->buffer, held->used);
            held->error = held->sink(held, held->buffer, cut);
            held->used -= cut;
            memmove(held->buffer, held->buffer + cut, held->used);
        }
        size_t piece = LESSER(size, held->capacity - held->used);
        pfa_write_bytes(held, bytes, piece);
        bytes += piece;
        size -= piece;
    }
    return held->error;
}

void pfa_start_whole_lines(struct whole_lines *lines, int descriptor, char *buffer, size_t capacity)
{
    /* A file takes a write of any size whole; a pipe or a socket, only a small one. */
    struct stat status;
    bool is_stream =
        fstat(descriptor, &status) != 0 || S_ISFIFO(status.st_mode) || S_ISSOCK(status.st_mode);
    size_t half = capacity / 2;
    lines->held =
        pfa_writer_to_descriptor(descriptor, buffer, is_stream ? LESSER(half, PIPE_BUF) : half);
    lines->out = (struct writer){
        .buffer = buffer + half, .capacity = half, .sink = send_whole_lines, .context = &lines->held
    };
}

void pfa_flush_whole_lines(struct whole_lines *lines)
{
    pfa_writer_flush(&lines->out);
    pfa_writer_flush(&lines->held);
}
