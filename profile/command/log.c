/* Walks the log from its end, where each entry's note gives the size of the text before it. */
#include "profile/command/workspace.h"

#include "profile/command/command.h"

#include <fcntl.h>
#include <sys/uio.h>

static bool read_before(int file, off_t *end, void *bytes, size_t size)
{
    *end -= (off_t)size;
    return *end >= 0 && pread(file, bytes, size, *end) == (ssize_t)size;
}

static bool read_entry(int file, off_t *end, struct entry *entry)
{
    struct run_note *note = &entry->note;
    if (!read_before(file, end, note, sizeof *note) || note->text_size > (uint64_t)*end ||
        note->event < RUN_STARTED || note->event > RUN_FAULTED)
        return false;
    note->process_name[sizeof note->process_name - 1] = '\0';
    entry->text = checked(calloc(note->text_size + 1, 1));
    return read_before(file, end, entry->text, note->text_size);
}

struct log read_log(const char *path)
{
    struct log log = { 0 };
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return log;
    off_t end = lseek(file, 0, SEEK_END);
    log.entries = checked(calloc((size_t)end / sizeof(struct run_note) + 1, sizeof *log.entries));
    while (read_entry(file, &end, &log.entries[log.count]))
        log.count++;
    close(file);
    return log;
}

bool append_to_log(const char *path, const struct entry *entry)
{
    struct iovec pieces[] = { { entry->text, entry->note.text_size },
                              { (void *)&entry->note, sizeof entry->note } };
    int file = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
    return file >= 0 && (writev(file, pieces, COUNT_OF(pieces)) > 0) + (close(file) == 0) == 2;
}

const struct entry *find_entry(const struct log *log, int process_id, enum run_event event)
{
    for (size_t i = 0; i < log->count; i++) {
        const struct run_note *note = &log->entries[i].note;
        if (note->process_id == process_id && note->event == (int32_t)event)
            return &log->entries[i];
    }
    return NULL;
}
