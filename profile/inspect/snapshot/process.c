/* Reads the few files of /proc that a snapshot needs. Those of /proc/self are the main thread's,
 * and empty once it has exited. */
#include "profile/inspect/snapshot/process.h"

#include "profile/support/scan.h"
#include "profile/support/writer.h"

#include <fcntl.h>
#include <unistd.h>

enum { LONGEST_COMMAND = 4096 };

/* Terminates the text, and returns its length. */
static size_t read_start_of(const char *path, char *text, size_t size)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t length = descriptor < 0 ? 0 : read(descriptor, text, size - 1);
    if (descriptor >= 0)
        close(descriptor);
    length = GREATER(length, 0);
    text[length] = '\0';
    return (size_t)length;
}

uint64_t pfa_process_resident_bytes(void)
{
    char text[64];
    read_start_of("/proc/thread-self/statm", text, sizeof text);
    const char *space = strchr(text, ' '), *pages = space ? space + 1 : "";
    return scan_number(&pages, 10) * pfa_os_page_size();
}

const char *pfa_process_command(struct arena *arena)
{
    char *command = ARENA_NEW(arena, char, LONGEST_COMMAND);
    size_t length =
        command ? read_start_of("/proc/thread-self/cmdline", command, LONGEST_COMMAND) : 0;
    while (length != 0 && (command[length - 1] == '\0' || command[length - 1] == ' '))
        command[--length] = '\0';
    for (size_t i = 0; i < length; i++) {
        if (command[i] == '\0')
            command[i] = ' ';
    }
    return command;
}

void pfa_process_refresh_thread(struct thread_identity *identity)
{
    if (identity->has_ended || identity->system_id == 0)
        return;
    char path[64] = "", name[THREAD_NAME_SIZE + 1];
    struct writer out = { .buffer = path, .capacity = sizeof path };
    write_text(&out, "/proc/self/task/");
    pfa_write_unsigned(&out, (uint64_t)identity->system_id);
    write_text(&out, "/comm");
    size_t length = read_start_of(path, name, sizeof name);
    if (length != 0) {
        name[length - 1] = '\0'; /* the newline */
        memcpy(identity->name, name, length);
    } else {
        identity->has_ended = pfa_os_thread_is_gone(getpid(), identity->system_id);
    }
}
