/* Keeps a list of the folder's profiles. It knows them by their names, and touches nothing else.
 * Others may be able to write there, so it follows no link and opens nothing of theirs. */
#include "profile/command/serve/archive.h"

#include "alloc/base/os.h"
#include "profile/command/query/query.h"
#include "profile/command/saved/profile_file.h"
#include "profile/report/formats.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#define STEM_PATTERN "*.[0-9]*.2[0-9][0-9][0-9][01][0-9][0-3][0-9]T[0-2][0-9][0-5][0-9][0-6][0-9]Z"
#define TEMPORARY_PREFIX ".profalloc-saving-"

struct saved_file {
    char *name;
    uint64_t size;
    time_t written;
    enum saved_kind kind;
    atomic_bool *is_missing; /* or NULL */
};

static struct {
    pthread_mutex_t mutex; /* guards all but the first three, which are constant once it is open */
    char *folder;          /* for messages only: the path may come to lead elsewhere */
    int descriptor;
    uint64_t limit, total;
    struct saved_file files[MOST_SAVED_FILES + 1];
    size_t count;
    int last_error;
} archive = { .mutex = PTHREAD_MUTEX_INITIALIZER };

static struct saved_file *find_file(const char *name)
{
    for (size_t i = 0; i < archive.count; i++) {
        if (strcmp(archive.files[i].name, name) == 0)
            return &archive.files[i];
    }
    return NULL;
}

/* Keeps the order, which is that of writing. */
static void forget_file(struct saved_file *file)
{
    archive.total -= file->size;
    free(file->name);
    memmove(file, file + 1, (size_t)(archive.files + --archive.count - file) * sizeof *file);
}

static bool do_kills_take_half(void)
{
    uint64_t size = 0, count = 0;
    for (const struct saved_file *file = archive.files; file < archive.files + archive.count;
         file++) {
        size += file->kind == SAVED_KILLED ? file->size : 0;
        count += file->kind == SAVED_KILLED;
    }
    return size > archive.limit / 2 || count > MOST_SAVED_FILES / 2;
}

static void remove_least_worthy(void)
{
    const int worth[] = {
        [SAVED_ENDED] = 0, [SAVED_RUNNING] = 2, [SAVED_KILLED] = do_kills_take_half() ? 1 : 3
    };
    struct saved_file *least = archive.files;
    for (struct saved_file *file = least; file < archive.files + archive.count; file++) {
        int difference = worth[file->kind] - worth[least->kind];
        if (difference < 0 || (difference == 0 && file->written < least->written))
            least = file;
    }
    unlinkat(archive.descriptor, least->name, 0);
    if (least->is_missing)
        *least->is_missing = true;
    forget_file(least);
}

static void add_file(const char *name, const struct stat *status, enum saved_kind kind,
                     atomic_bool *is_missing)
{
    struct saved_file *replaced = find_file(name);
    if (replaced)
        forget_file(replaced);
    archive.files[archive.count++] =
        (struct saved_file){ checked(strdup(name)), (uint64_t)status->st_size, status->st_mtime,
                             kind, is_missing };
    archive.total += (uint64_t)status->st_size;
    while (archive.total > archive.limit || archive.count > MOST_SAVED_FILES)
        remove_least_worthy();
}

static void take_stock_of(const char *name)
{
    static const char *const patterns[] = { STEM_PATTERN ".latest.json", STEM_PATTERN ".peak.json",
                                            STEM_PATTERN ".killed.latest.json",
                                            STEM_PATTERN ".killed.peak.json" };
    struct stat status;
    if (fnmatch(TEMPORARY_PREFIX "*", name, 0) == 0)
        unlinkat(archive.descriptor, name, 0);
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        if (fnmatch(patterns[i], name, 0) == 0 &&
            fstatat(archive.descriptor, name, &status, AT_SYMLINK_NOFOLLOW) == 0 &&
            S_ISREG(status.st_mode))
            add_file(name, &status, i < SAVED_MOMENTS ? SAVED_ENDED : SAVED_KILLED, NULL);
    }
}

void open_archive(const char *folder, uint64_t limit)
{
    archive.limit = limit;
    if ((mkdir(folder, S_IRWXU) != 0 && errno != EEXIST) ||
        !(archive.folder = realpath(folder, NULL)) || eaccess(folder, W_OK | X_OK) != 0)
        GIVE_UP("cannot save in ", folder, ": ", strerror(errno));
    /* It stays open, for its descriptor and the lock. */
    static DIR *listing;
    if (!(listing = opendir(folder)))
        GIVE_UP("cannot save in ", folder, ": ", strerror(errno));
    archive.descriptor = dirfd(listing);
    if (flock(archive.descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        GIVE_UP("cannot save in ", folder, ": another profalloc serve saves there");
    for (const struct dirent *entry; (entry = readdir(listing));)
        take_stock_of(entry->d_name);
}

char *saved_stem(const char *program, const struct profalloc_snapshot *snapshot)
{
    char date[sizeof "20260131T042351Z"] = "";
    struct tm start;
    if (gmtime_r(&(time_t){ (time_t)snapshot->start_time }, &start))
        (void)strftime(date, sizeof date, "%Y%m%dT%H%M%SZ", &start);
    char *stem =
        new_text("%s.%" PRId64 ".%s", *program ? program : "_", snapshot->process_id, date);
    /* A process chooses its own name. */
    for (char *next = stem; *next; next++) {
        if (!isalnum((unsigned char)*next) && (next == stem || !strchr("-+.", *next)))
            *next = '_';
    }
    return stem;
}

static char *saved_name(const char *stem, enum saved_kind kind, enum saved_moment moment)
{
    return new_text("%s%s.%s.json", stem, kind == SAVED_KILLED ? ".killed" : "",
                    moment == SAVED_PEAK ? "peak" : "latest");
}

char *saved_path(const char *stem, enum saved_kind kind, enum saved_moment moment)
{
    char *name = saved_name(stem, kind, moment), *path = new_text("%s/%s", archive.folder, name);
    free(name);
    return path;
}

/* Returns 0 or an errno. */
static int write_profile(const struct profalloc_snapshot *snapshot, const char *name,
                         struct stat *status)
{
    int file = openat(archive.descriptor, name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC,
                      S_IRUSR | S_IWUSR);
    if (file < 0)
        return errno;
    char buffer[64 * KIB];
    struct arena scratch = { 0 };
    struct writer out = pfa_writer_to_descriptor(file, buffer, sizeof buffer);
    pfa_format_json(&out, snapshot, &scratch);
    int error = scratch.has_failed ? ENOMEM : pfa_writer_flush(&out);
    pfa_arena_free(&scratch);
    if (error == 0 && fstat(file, status) != 0)
        error = errno;
    if (error == 0 && (uint64_t)status->st_size > archive.limit)
        error = EFBIG;
    return close(file) != 0 && error == 0 ? errno : error;
}

bool save_profile(const struct profalloc_snapshot *snapshot, const char *stem, enum saved_kind kind,
                  enum saved_moment moment, atomic_bool *is_missing)
{
    struct stat status = { 0 };
    char *name = saved_name(stem, kind, moment);
    char *temporary = new_text(TEMPORARY_PREFIX "%d-%" PRIx64, (int)kind, pfa_os_time());
    int error = write_profile(snapshot, temporary, &status);
    pthread_mutex_lock(&archive.mutex);
    if (error == 0 && renameat(archive.descriptor, temporary, archive.descriptor, name) != 0)
        error = errno;
    if (is_missing)
        *is_missing = error != 0 && !find_file(name);
    if (error == 0)
        add_file(name, &status, kind, is_missing);
    else
        unlinkat(archive.descriptor, temporary, 0);
    if (error != 0 && error != archive.last_error)
        TELL("cannot write ", archive.folder, "/", name, ": ",
             error == EFBIG ? "it is larger than --save-limit" : strerror(error));
    archive.last_error = error != 0 ? error : archive.last_error;
    pthread_mutex_unlock(&archive.mutex);
    free(temporary);
    free(name);
    return error == 0;
}

const struct profalloc_snapshot *load_profile(const char *stem, enum saved_kind kind,
                                              enum saved_moment moment, struct arena *arena)
{
    char *name = saved_name(stem, kind, moment);
    int file =
        openat(archive.descriptor, name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    free(name);
    if (file < 0)
        return NULL;
    struct stat status;
    struct problem problem;
    char *path = new_text("/proc/self/fd/%d", file);
    bool is_ours =
        fstat(file, &status) == 0 && S_ISREG(status.st_mode) && status.st_uid == geteuid();
    const struct profalloc_snapshot *snapshot =
        is_ours ? load_saved_profile(path, arena, &problem) : NULL;
    free(path);
    close(file);
    return snapshot;
}

void close_saved(const char *stem, enum saved_kind kind)
{
    pthread_mutex_lock(&archive.mutex);
    for (enum saved_moment moment = 0; moment < SAVED_MOMENTS; moment++) {
        char *before = saved_name(stem, SAVED_RUNNING, moment);
        char *after = saved_name(stem, kind, moment);
        struct saved_file *file = find_file(before);
        if (file && renameat(archive.descriptor, before, archive.descriptor, after) == 0) {
            free(file->name);
            file->name = checked(strdup(after));
        }
        /* A quiet process's files may be older than those of earlier kills. */
        if (file)
            *file = (struct saved_file){ file->name, file->size, time(NULL), kind, NULL };
        free(before);
        free(after);
    }
    pthread_mutex_unlock(&archive.mutex);
}
