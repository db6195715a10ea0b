/* A perf map has a line "START SIZE name" for each piece of generated code, in the order in which
 * they were made. Anyone can write to /tmp, so the file has to prove that it is the process's. */
#include "profile/inspect/symbols/languages.h"
#include "profile/inspect/symbols/lookup.h"
#include "profile/inspect/symbols/paths.h"
#include "profile/inspect/target/target.h"
#include "profile/support/parse.h"
#include "profile/support/writer.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

/* Node's map grows for as long as it runs. Of a longer one, only so much of the end is read. */
#define LONGEST_READ (256 * MIB)
#define BUFFER_SIZE (64 * KIB)
#define LONGEST_NAME (4 * KIB)
/* Bounds the memory and the time that a map can cost, by the bytes of names times the places. */
#define MOST_EFFORT (64 * MIB)
/* A file system may round its dates down by so much. */
enum { DATE_SLACK_SECONDS = 2 };

/* What the map says of a place. */
struct claims {
    const struct text_entry *latest, *earlier; /* names whose value is a struct code_name */
};

struct map_reading {
    struct arena *scratch;
    struct places places; /* by address */
    struct claims *claims;
    struct text_set names;
    size_t effort;
};

static void note_user(const char *line, void *user)
{
    if (!starts_with(line, "Uid:"))
        return;
    /* The real user comes first, and then the effective one. */
    for (int i = 0; i < 2; i++) {
        line += strcspn(line, "0123456789");
        *(uid_t *)user = (uid_t)scan_number(&line, 10);
    }
}

static uid_t user_of(struct target *target)
{
    uid_t user = target->kind == TARGET_PROCESS ? 0 : geteuid();
    if (target->kind == TARGET_PROCESS)
        pfa_target_read_lines(target, "status", note_user, &user);
    return user;
}

/* Another process's files are opened through symbolic links, but only if they are regular. So it
 * is soon enough to ask afterwards where that led. */
static bool is_named(struct arena *scratch, int descriptor, const char *name)
{
    const char *path = pfa_path_of_descriptor(scratch, descriptor);
    return path && strcmp(base_name(path), name) == 0;
}

/* Returns a descriptor or -1. The id is the one that the process has in its own PID namespace. */
static int open_map(struct arena *scratch, struct target *target, struct stat *status)
{
    char path[sizeof "/tmp/perf-4294967295.map"] = "";
    struct writer out = { .buffer = path, .capacity = sizeof path };
    write_text(&out, "/tmp/perf-");
    pfa_write_unsigned(&out, (uint32_t)target->root.process_id);
    write_text(&out, ".map");
    bool is_own = target->kind == TARGET_SELF;
    int descriptor = is_own ? open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOCTTY | O_NOFOLLOW)
                            : target->open_file(target, path);
    if (descriptor < 0)
        return -1;
    /* Root's counts, since a service may start as root. An older file is an earlier process's. */
    if (fstat(descriptor, status) == 0 && S_ISREG(status->st_mode) && status->st_nlink == 1 &&
        (status->st_uid == 0 || status->st_uid == user_of(target)) &&
        status->st_mtime >=
            (time_t)(target->root.start_date / NANOSECONDS_PER_SECOND) - DATE_SLACK_SECONDS &&
        (is_own || is_named(scratch, descriptor, base_name(path))))
        return descriptor;
    close(descriptor);
    return -1;
}

/* Runtimes differ in whether they write 0x, and in the case of the digits. */
static bool take_number(char **cursor, uint64_t *number)
{
    char *digits = *cursor + (starts_with(*cursor, "0x") ? strlen("0x") : 0);
    size_t length = strspn(digits, "0123456789abcdefABCDEF");
    for (size_t i = 0; i < length; i++)
        digits[i] |= 'a' - 'A';
    size_t blanks = strspn(digits + length, " \t");
    *cursor = digits + length + blanks;
    *number = scan_number(&(const char *){ digits }, 16);
    return length != 0 && length <= 2 * sizeof *number && blanks != 0;
}

static const struct text_entry *keep_name(struct map_reading *reading, const char *name,
                                          size_t length)
{
    struct text_entry *entry = pfa_text_set_add(reading->scratch, &reading->names, name, length);
    if (entry && !entry->value)
        entry->value = pfa_parse_code_name(reading->scratch, entry->text);
    return entry && entry->value ? entry : NULL;
}

/* A function that is compiled again may get its own address back, under another spelling. */
static bool are_one_function(const struct code_name *a, const struct code_name *b)
{
    return strcmp(a->function, b->function) == 0 && strcmp(a->file, b->file) == 0;
}

static void take_entry(struct map_reading *reading, char *line)
{
    uint64_t start, size;
    if (!take_number(&line, &start) || !take_number(&line, &size))
        return;
    size_t length = LESSER(strcspn(line, "\r"), LONGEST_NAME);
    const struct text_entry *name = NULL;
    for (size_t i = first_place_from(reading->places, start);
         length != 0 && i < reading->places.count &&
         reading->places.items[i]->offset - start < size;
         i++) {
        reading->effort += length + sizeof(struct code_name) + sizeof(struct text_entry);
        if (reading->effort > MOST_EFFORT || (!name && !(name = keep_name(reading, line, length))))
            return;
        struct claims *claims = &reading->claims[i];
        if (claims->latest && !are_one_function(claims->latest->value, name->value))
            claims->earlier = claims->latest;
        claims->latest = name;
    }
}

/* Leaves out a line that is longer than the buffer, and a last one that is still being written. */
static void read_entries(struct map_reading *reading, int descriptor, off_t size)
{
    char *buffer = ARENA_NEW(reading->scratch, char, BUFFER_SIZE);
    off_t offset = GREATER(size - (off_t)LONGEST_READ, 0);
    bool is_within_line = offset != 0;
    while (buffer && offset < size && reading->effort <= MOST_EFFORT) {
        ssize_t got =
            pread(descriptor, buffer, LESSER(BUFFER_SIZE, (size_t)(size - offset)), offset);
        if (got <= 0)
            return;
        char *line = buffer;
        for (char *end; (end = memchr(line, '\n', (size_t)(buffer + got - line))); line = end + 1) {
            *end = '\0';
            if (!is_within_line)
                take_entry(reading, line);
            is_within_line = false;
        }
        is_within_line = line == buffer;
        offset += is_within_line ? got : line - buffer;
    }
}

static const struct text_entry *with_value(struct names *names, struct text_set *set,
                                           const char *text, const char *value)
{
    struct text_entry *entry =
        text && value && *text ? pfa_text_set_add(names->arena, set, text, strlen(text)) : NULL;
    if (entry && !entry->value)
        entry->value = JOINED(names->arena, value);
    return entry;
}

/* The map has no dates. Where code was freed and its address used again, nothing says which of the
 * functions was there when the sample was taken, so the frame names the last two. */
static struct source_frame frame_of(struct arena *scratch, struct claims claims,
                                    struct names *names)
{
    const struct code_name *name = claims.latest->value;
    if (claims.earlier) {
        const struct code_name *other = claims.earlier->value;
        const char *both =
            JOINED(scratch, name->function, " or ", other->function, " [reused address]");
        return (struct source_frame){ with_value(names, &names->symbols, both, both), NULL, 0 };
    }
    return (struct source_frame){
        with_value(names, &names->symbols, claims.latest->text, name->function),
        with_value(names, &names->files, name->file, name->file), name->line
    };
}

void pfa_name_generated_places(struct target *target, struct places places, struct names *names)
{
    struct arena scratch = { 0 };
    struct map_reading reading = { &scratch, places,
                                   .claims = ARENA_NEW(&scratch, struct claims, places.count) };
    struct stat status;
    int descriptor = open_map(&scratch, target, &status);
    if (descriptor >= 0 && reading.claims && sort_places(&scratch, places)) {
        read_entries(&reading, descriptor, status.st_size);
        /* What was not read could have said that an address was reused. */
        for (size_t i = 0; i < places.count && reading.effort <= MOST_EFFORT && !scratch.has_failed;
             i++) {
            if (reading.claims[i].latest)
                places.items[i]->outer = frame_of(&scratch, reading.claims[i], names);
        }
    }
    if (descriptor >= 0)
        close(descriptor);
    pfa_arena_free(&scratch);
}
