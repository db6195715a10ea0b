/* Parses /proc/self/maps. */
#include "profile/symbols/elf/mappings.h"

#include "profile/symbols/scan.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

/* Holds the longest line: a path whose every byte the kernel has escaped. */
#define BUFFER_SIZE (20 * KIB)

enum { FIELDS_BEFORE_INODE = 4 };

/* start-end permissions offset device inode path */
static bool parse_mapping(const char *line, struct file_mapping *mapping)
{
    const char *cursor = line;
    mapping->start = scan_number(&cursor, 16);
    cursor += *cursor == '-';
    mapping->end = scan_number(&cursor, 16);
    for (int field = 0; field < FIELDS_BEFORE_INODE; field++) {
        cursor += strcspn(cursor, " ");
        cursor += strspn(cursor, " ");
    }
    mapping->inode = scan_number(&cursor, 10);
    mapping->path = cursor + strspn(cursor, " ");
    return mapping->inode != 0;
}

bool pfa_find_file_mapping(struct arena *arena,
                           bool (*matches)(const struct file_mapping *, const void *context),
                           const void *context, struct file_mapping *mapping)
{
    char *buffer = ARENA_NEW(arena, char, BUFFER_SIZE + 1);
    /* Not /proc/self, which is empty once the main thread has exited. */
    int descriptor = buffer ? open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC) : -1;
    if (descriptor < 0)
        return false;
    bool is_found = false;
    for (size_t kept = 0; !is_found;) {
        ssize_t size = TEMP_FAILURE_RETRY(read(descriptor, buffer + kept, BUFFER_SIZE - kept));
        if (size <= 0)
            break;
        buffer[kept + (size_t)size] = '\0';
        char *rest = buffer;
        for (const char *line; !is_found && (line = take_line(&rest));)
            is_found = parse_mapping(line, mapping) && matches(mapping, context);
        kept = is_found ? 0 : strlen(rest);
        memmove(buffer, rest, kept);
    }
    close(descriptor);
    return is_found;
}
