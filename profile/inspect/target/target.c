/* What the kinds of target have in common: strings, and the files of /proc. */
#include "profile/inspect/target/target.h"

#include "profile/record/threads.h"
#include "profile/support/collections.h"
#include "profile/support/maps_line.h"
#include "profile/support/writer.h"

#include <unistd.h>

/* Holds any line, whose path may have every byte escaped. */
enum { MAPS_BUFFER_SIZE = 32 * KIB };

/* Reads aligned steps, so that none crosses into a page that the string does not reach. */
char *pfa_target_text(struct target *target, struct arena *arena, uint64_t address, size_t longest)
{
    char step[128];
    size_t length = 0;
    for (size_t size = 0, found = 0; found == size && length < longest; length += found) {
        size = LESSER(sizeof step - (address + length) % sizeof step, longest - length);
        if (address == 0 || !target_read(target, address + length, step, size))
            return NULL;
        found = strnlen(step, size);
    }
    char *text = ARENA_NEW(arena, char, length + 1);
    return text && target_read(target, address, text, length) ? text : NULL;
}

size_t pfa_target_read_proc(struct target *target, const char *name, char *text, size_t size)
{
    int descriptor = target->open_proc(target, name);
    ssize_t length = descriptor < 0 ? 0 : read(descriptor, text, size - 1);
    if (descriptor >= 0)
        close(descriptor);
    length = GREATER(length, 0);
    text[length] = '\0';
    return (size_t)length;
}

bool pfa_target_thread_name(struct target *target, int thread_id, char *name)
{
    char path[64] = "", text[THREAD_NAME_SIZE + 1];
    struct writer out = { .buffer = path, .capacity = sizeof path };
    write_text(&out, "task/");
    pfa_write_unsigned(&out, (uint64_t)thread_id);
    write_text(&out, "/comm");
    size_t length = pfa_target_read_proc(target, path, text, sizeof text);
    if (length != 0) {
        text[length - 1] = '\0'; /* the newline */
        memcpy(name, text, length);
    }
    return length != 0;
}

bool pfa_mapping_set_path(struct arena *arena, struct target_mapping *mapping, const char *text)
{
    size_t length = length_before_deleted_mark(text);
    mapping->is_deleted = text[length] != '\0';
    mapping->path = pfa_arena_copy_text(arena, text, length);
    return mapping->path != NULL;
}

struct listing {
    struct arena *arena;
    struct list list;
};

static void add_mapping(const char *text, void *context)
{
    struct listing *listing = context;
    struct arena *arena = listing->arena;
    struct target_mapping *mapping = ARENA_NEW(arena, struct target_mapping, 1);
    struct maps_line line;
    if (!mapping || !parse_maps_line(text, &line))
        return;
    *mapping = (struct target_mapping){ line.start,
                                        line.end,
                                        line.file_offset,
                                        line.device,
                                        line.inode,
                                        .is_readable = line.permissions[0] == 'r',
                                        .is_writable = line.permissions[1] == 'w',
                                        .is_executable = line.permissions[2] == 'x',
                                        .is_shared = line.permissions[3] == 's' };
    if (pfa_mapping_set_path(arena, mapping, line.path))
        pfa_list_append(arena, &listing->list, mapping);
}

void pfa_target_read_lines(struct target *target, const char *name,
                           void (*take)(const char *line, void *context), void *context)
{
    char *buffer = ARENA_NEW(&target->arena, char, MAPS_BUFFER_SIZE);
    int descriptor = buffer ? target->open_proc(target, name) : -1;
    if (descriptor < 0)
        return;
    size_t kept = 0;
    for (ssize_t got; (got = read(descriptor, buffer + kept, MAPS_BUFFER_SIZE - 1 - kept)) > 0;) {
        buffer[kept + (size_t)got] = '\0';
        char *cursor = buffer;
        for (const char *line; (line = take_line(&cursor));)
            take(line, context);
        kept = strlen(cursor);
        memmove(buffer, cursor, kept);
    }
    close(descriptor);
}

struct target_mappings pfa_target_list_mappings(struct target *target)
{
    if (target->listed.count != 0)
        return target->listed;
    struct listing listing = { .arena = &target->arena };
    pfa_target_read_lines(target, "maps", add_mapping, &listing);
    return target->listed =
               (struct target_mappings){ (const struct target_mapping *const *)listing.list.items,
                                         listing.list.count };
}
