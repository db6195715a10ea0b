/* Reads a line of /proc/PID/maps: start-end permissions offset major:minor inode path. */
#pragma once

#include "profile/support/parse.h"

#include <sys/sysmacros.h>

struct maps_line {
    uint64_t start, end, file_offset, device, inode;
    const char *permissions; /* four letters, as in rw-p */
    const char *path;        /* the rest of the line */
};

/* Also moves past the character after the number. */
static inline uint64_t take_maps_field(const char **cursor, unsigned base)
{
    uint64_t value = scan_number(cursor, base);
    *cursor += **cursor != '\0';
    return value;
}

static inline bool parse_maps_line(const char *text, struct maps_line *line)
{
    line->start = take_maps_field(&text, 16);
    line->end = take_maps_field(&text, 16);
    line->permissions = text;
    if (strlen(text) < strlen("rwxs "))
        return false;
    text += strlen("rwxs ");
    line->file_offset = take_maps_field(&text, 16);
    unsigned major_number = (unsigned)take_maps_field(&text, 16);
    line->device = makedev(major_number, (unsigned)take_maps_field(&text, 16));
    line->inode = take_maps_field(&text, 10);
    line->path = text + strspn(text, " ");
    return true;
}

/* The length of a path as the kernel shows it, without its mark for a deleted file. */
static inline size_t length_before_deleted_mark(const char *path)
{
    static const char mark[] = " (deleted)";
    size_t length = strlen(path), kept = length - strlen(mark);
    return length > strlen(mark) && strcmp(path + kept, mark) == 0 ? kept : length;
}
