/* Beside peak.json, peak.highest.json is the highest of the earlier runs, and peak.previous.json
 * the latest of the others. Not every format tells its peak, so the hidden .peak.json.peaks holds
 * two numbers: the peaks in peak.json and in peak.highest.json. */
#include "profile/runtime/triggers/earlier_peaks.h"

#include "profile/runtime/dump/destination.h"
#include "profile/runtime/options/outputs.h"
#include "profile/support/scan.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A lower peak is that of a launcher or a small tool, and is not worth a file. */
enum { LEAST_KEPT_PEAK = MIB, NOTE_CAPACITY = 64 };

struct paths {
    char note[PATH_MAX], highest[PATH_MAX], previous[PATH_MAX];
    struct destination destination;
};

static bool insert(char *result, const char *path, const char *at, const char *word,
                   const char *suffix)
{
    struct writer out = pfa_text_begin(result, PATH_MAX);
    pfa_write_bytes(&out, path, (size_t)(at - path));
    write_text(&out, word);
    write_text(&out, at);
    write_text(&out, suffix);
    return pfa_text_end(&out);
}

static bool is_regular_file(const char *path)
{
    struct stat status;
    return lstat(path, &status) == 0 && S_ISREG(status.st_mode);
}

/* Returns whether there was a note. */
static bool set_aside(struct earlier_peaks *earlier, const char *path, const struct paths *paths)
{
    char text[NOTE_CAPACITY] = "";
    int note = is_regular_file(paths->note) ? open(paths->note, O_RDONLY | O_CLOEXEC) : -1;
    if (note < 0)
        return false;
    const char *next = read(note, text, sizeof text - 1) > 0 ? text : "";
    close(note);
    uint64_t last = scan_number(&next, 10);
    next += *next == ' ';
    earlier->highest = is_regular_file(paths->highest) ? scan_number(&next, 10) : 0;
    if (last < LEAST_KEPT_PEAK || !is_regular_file(path))
        return true;
    bool is_highest = last >= earlier->highest;
    if (is_highest && earlier->highest != 0)
        (void)rename(paths->highest, paths->previous);
    if (rename(path, is_highest ? paths->highest : paths->previous) == 0 && is_highest)
        earlier->highest = last;
    return true;
}

static void write_note(struct paths *paths, uint64_t peak, uint64_t highest)
{
    char buffer[NOTE_CAPACITY];
    if (pfa_destination_open(&paths->destination, paths->note) != 0)
        return;
    struct writer out =
        pfa_writer_to_descriptor(paths->destination.descriptor, buffer, sizeof buffer);
    pfa_write_unsigned(&out, peak);
    write_char(&out, ' ');
    pfa_write_unsigned(&out, highest);
    write_char(&out, '\n');
    pfa_destination_close(&paths->destination, pfa_writer_flush(&out));
}

void pfa_keep_earlier_peaks(struct earlier_peaks *earlier, const char *path, size_t ending_length,
                            uint64_t peak)
{
    struct arena arena = { 0 };
    struct paths *paths = ARENA_NEW(&arena, struct paths, 1);
    const char *ending = path + strlen(path) - ending_length;
    if (paths && insert(paths->note, path, base_name(path), ".", ".peaks") &&
        insert(paths->highest, path, ending, ".highest", "") &&
        insert(paths->previous, path, ending, ".previous", "")) {
        bool has_stale_note = !earlier->are_set_aside && set_aside(earlier, path, paths);
        earlier->are_set_aside = true;
        if (has_stale_note || peak >= LEAST_KEPT_PEAK)
            write_note(paths, peak, earlier->highest);
    }
    pfa_arena_free(&arena);
}
