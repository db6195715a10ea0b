/* Beside peak.json, peak.highest.json is the highest of the earlier runs, and peak.previous.json
 * the latest of the others. Not every format tells its peak, so the hidden .peak.json.peaks holds
 * their heights. That note is written before each change of the files, and is true both before and
 * after it, so that a kill or a full disk may come between any two steps. */
#include "profile/runtime/triggers/triggers.h"

#include "profile/runtime/dump/dump.h"
#include "profile/runtime/options/outputs.h"
#include "profile/support/parse.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* A lower peak is that of a launcher or a small tool, and is not worth a file. */
enum { LEAST_KEPT_PEAK = MIB, NOTE_CAPACITY = 96 };

/* The note's numbers. peak.json has the height OLD while its inode is OLD_INODE, and else LAST. */
enum { LAST, HIGHEST, OLD, OLD_INODE, NUMBER_COUNT };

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

/* Each of these returns 0 or an errno. */
static int read_note(const struct paths *paths, uint64_t numbers[NUMBER_COUNT])
{
    char text[NOTE_CAPACITY] = "";
    int note = open(paths->note, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC);
    if (note < 0)
        return errno;
    int error = read(note, text, sizeof text - 1) < 0 ? errno : 0;
    close(note);
    const char *next = text;
    for (size_t i = 0; i < NUMBER_COUNT; i++, next += *next == ' ')
        numbers[i] = scan_number(&next, 10);
    return error;
}

static int write_note(struct paths *paths, const uint64_t numbers[NUMBER_COUNT])
{
    char buffer[NOTE_CAPACITY];
    int error = pfa_destination_open(&paths->destination, paths->note);
    if (error != 0)
        return error;
    struct writer out =
        pfa_writer_to_descriptor(paths->destination.descriptor, buffer, sizeof buffer);
    for (size_t i = 0; i < NUMBER_COUNT; i++) {
        pfa_write_unsigned(&out, numbers[i]);
        write_char(&out, i + 1 < NUMBER_COUNT ? ' ' : '\n');
    }
    return pfa_destination_close(&paths->destination, pfa_writer_flush(&out));
}

/* If this stops halfway, the next call finds the two heights equal, and so finishes it. */
static int make_highest(struct paths *paths, const char *path, uint64_t height)
{
    int error = write_note(paths, (uint64_t[NUMBER_COUNT]){ [LAST] = height, [HIGHEST] = height });
    if (error != 0)
        return error;
    (void)rename(paths->highest, paths->previous);
    return rename(path, paths->highest) == 0 ? 0 : errno;
}

static int keep(struct paths *paths, bool are_set_aside, const char *path, uint64_t peak)
{
    struct stat status = { 0 };
    bool exists = lstat(path, &status) == 0;
    if (exists && !S_ISREG(status.st_mode))
        return 0;
    uint64_t note[NUMBER_COUNT] = { 0 };
    int error = read_note(paths, note);
    if (error == ENAMETOOLONG || (error == ENOENT && peak < LEAST_KEPT_PEAK))
        return 0;
    if (error != 0 && error != ENOENT)
        return error;
    uint64_t height = !exists ? 0 : note[status.st_ino == note[OLD_INODE] ? OLD : LAST];
    uint64_t highest = is_regular_file(paths->highest) ? note[HIGHEST] : 0;
    if (!are_set_aside && height >= LEAST_KEPT_PEAK) {
        if (height >= highest)
            error = make_highest(paths, path, height);
        else
            error = rename(path, paths->previous) == 0 ? 0 : errno;
        /* With a name that leaves no room for the others, the file is simply replaced. */
        if (error != 0 && error != ENAMETOOLONG)
            return error;
        highest = GREATER(highest, height);
        status.st_ino = 0;
    }
    return write_note(
        paths,
        (uint64_t[]){
            [LAST] = peak, [HIGHEST] = highest, [OLD] = height, [OLD_INODE] = status.st_ino });
}

int pfa_keep_earlier_peaks(bool *are_set_aside, const char *path, size_t ending_length,
                           uint64_t peak)
{
    struct arena arena = { 0 };
    struct paths *paths = ARENA_NEW(&arena, struct paths, 1);
    const char *ending = path + strlen(path) - ending_length;
    int error = paths ? 0 : ENOMEM;
    if (paths && insert(paths->note, path, base_name(path), ".", ".peaks") &&
        insert(paths->highest, path, ending, ".highest", "") &&
        insert(paths->previous, path, ending, ".previous", ""))
        error = keep(paths, *are_set_aside, path, peak);
    *are_set_aside |= error == 0;
    pfa_arena_free(&arena);
    return error;
}
