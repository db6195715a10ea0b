/* Finds a series by reading its folder, so that it is whole after a restart too. A file belongs to
 * it only if the pattern can give exactly its name. */
#include "profile/runtime/triggers/reports.h"

#include "alloc/base/os.h"
#include "profile/runtime/options/values.h"
#include "profile/support/collections.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <sys/stat.h>
#include <unistd.h>

struct member {
    const char *name;
    uint64_t process_id, number;
    uint64_t modified; /* in nanoseconds */
};

struct series {
    struct arena arena;
    DIR *folder;
    struct list own, orphaned;
};

/* The pattern's last step. */
static struct pattern name_pattern(const struct pattern *pattern)
{
    const char *slash = memrchr(pattern->text, '/', pattern->length);
    size_t skipped = slash ? (size_t)(slash + 1 - pattern->text) : 0;
    return (struct pattern){ .text = pattern->text + skipped, .length = pattern->length - skipped };
}

/* Takes the numbers from where the placeholders are. It leaves the check to read_name. */
static void guess_numbers(const struct pattern *pattern, const char *name, struct member *member)
{
    for (const char *next = pattern->text; next < pattern->text + pattern->length && *name;) {
        bool is_placeholder = *next == '%';
        next += is_placeholder;
        char letter = *next++;
        if (is_placeholder && (letter == 'p' || letter == 'n')) {
            pfa_scan_digits(&name, letter == 'p' ? &member->process_id : &member->number);
        } else if (is_placeholder && letter == '{') {
            pfa_scan_digits(&next, &member->process_id);
            next++;
            const char *digits = name + 1;
            uint64_t descendant;
            if (*name == '.' && pfa_scan_digits(&digits, &descendant)) {
                member->process_id = descendant;
                name = digits;
            }
        } else {
            name++;
        }
    }
}

static bool read_name(const struct pattern *pattern, const char *name, struct member *member)
{
    struct pattern last_step = name_pattern(pattern);
    char expected[NAME_MAX + 1];
    *member = (struct member){ .process_id = (uint64_t)getpid() };
    guess_numbers(&last_step, name, member);
    return member->number != 0 && member->process_id != 0 && member->process_id <= INT_MAX &&
           pfa_pattern_expand(&last_step, (int)member->process_id, member->number, expected,
                              sizeof expected) &&
           strcmp(name, expected) == 0;
}

bool pfa_series_is_legible(const struct pattern *pattern)
{
    struct pattern last_step = name_pattern(pattern);
    char name[NAME_MAX + 1];
    struct member member;
    return pfa_pattern_expand(&last_step, getpid(), 1, name, sizeof name) &&
           read_name(pattern, name, &member) && member.number == 1 &&
           member.process_id == (uint64_t)getpid();
}

static void add_member(struct series *series, const struct pattern *pattern, const char *name)
{
    struct member member;
    struct stat status;
    if (!read_name(pattern, name, &member))
        return;
    bool is_own = member.process_id == (uint64_t)getpid();
    if (!is_own && (kill((int)member.process_id, 0) == 0 || errno != ESRCH))
        return;
    if (fstatat(dirfd(series->folder), name, &status, AT_SYMLINK_NOFOLLOW) != 0 ||
        !S_ISREG(status.st_mode))
        return;
    member.modified =
        (uint64_t)status.st_mtim.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)status.st_mtim.tv_nsec;
    member.name = pfa_arena_copy_text(&series->arena, name, strlen(name));
    struct member *copy = ARENA_NEW(&series->arena, struct member, 1);
    if (copy && member.name) {
        *copy = member;
        pfa_list_append(&series->arena, is_own ? &series->own : &series->orphaned, copy);
    }
}

/* Returns 0 or an errno. Either way, close_series follows. */
static int open_series(struct series *series, const struct pattern *pattern)
{
    struct pattern folder = { .text = pattern->text,
                              .length = pattern->length - name_pattern(pattern).length };
    char *path = ARENA_NEW(&series->arena, char, PATH_MAX);
    if (!path)
        return ENOMEM;
    if (!pfa_pattern_expand(&folder, getpid(), 0, path, PATH_MAX))
        return ENAMETOOLONG;
    series->folder = opendir(path);
    if (!series->folder)
        return errno;
    for (const struct dirent *entry; (entry = readdir(series->folder));)
        add_member(series, pattern, entry->d_name);
    return series->arena.has_failed ? ENOMEM : 0;
}

static void close_series(struct series *series)
{
    if (series->folder)
        closedir(series->folder);
    pfa_arena_free(&series->arena);
}

uint64_t pfa_series_last_number(const struct pattern *pattern)
{
    struct series series = { 0 };
    uint64_t last = 0;
    open_series(&series, pattern);
    for (size_t i = 0; i < series.own.count; i++)
        last = GREATER(last, ((const struct member *)series.own.items[i])->number);
    close_series(&series);
    return last;
}

/* One process's numbers are in order even if the clock was set back. */
static bool is_newer(const void *a, const void *b, const void *is_one_process)
{
    const struct member *first = a, *second = b;
    if (*(const bool *)is_one_process || first->modified == second->modified)
        return first->number > second->number;
    return first->modified > second->modified;
}

static int remove_oldest(struct series *series, struct list *members, size_t kept)
{
    int error = 0;
    if (!pfa_sort(&series->arena, members->items, members->count, is_newer,
                  &(bool){ members == &series->own }))
        return ENOMEM;
    for (size_t i = kept; i < members->count; i++) {
        const struct member *member = members->items[i];
        /* Another process of the series may be removing the same file. */
        if (unlinkat(dirfd(series->folder), member->name, 0) != 0 && errno != ENOENT && error == 0)
            error = errno;
    }
    return error;
}

int pfa_series_prune(const struct pattern *pattern, size_t kept)
{
    struct series series = { 0 };
    int error = open_series(&series, pattern);
    if (error == 0)
        error = remove_oldest(&series, &series.own, kept);
    if (error == 0)
        error = remove_oldest(&series, &series.orphaned, kept);
    close_series(&series);
    return error;
}
