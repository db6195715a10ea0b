/* Keeps a list of the folder's profiles. It knows them by their names, and touches nothing else. */
#include "profile/command/serve/archive.h"

#include "profile/command/inspect/inspect.h"
#include "profile/report/formats.h"
#include "profile/runtime/dump/destination.h"

#include <ctype.h>
#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <time.h>

#define STEM_PATTERN "*.[0-9]*.2[0-9][0-9][0-9][01][0-9][0-3][0-9]T[0-2][0-9][0-5][0-9][0-6][0-9]Z"

/* A running process whose file is this fresh may be about to be killed. Were its file to go first,
 * a folder full of old kills would record no new one. */
enum { FRESH_SECONDS = 5 };

struct saved_file {
    char *path;
    uint64_t size;
    time_t written;
    enum saved_kind kind;
};

static struct {
    pthread_mutex_t mutex; /* guards all but the first two, which are constant once it is open */
    char *folder;
    uint64_t limit, total;
    struct saved_file files[MOST_SAVED_FILES + 1];
    size_t count;
    int last_error;
} archive = { .mutex = PTHREAD_MUTEX_INITIALIZER };

static struct saved_file *find_file(const char *path)
{
    for (size_t i = 0; i < archive.count; i++) {
        if (strcmp(archive.files[i].path, path) == 0)
            return &archive.files[i];
    }
    return NULL;
}

/* Keeps the order, which is that of writing. */
static void forget_file(struct saved_file *file)
{
    archive.total -= file->size;
    free(file->path);
    memmove(file, file + 1, (size_t)(archive.files + --archive.count - file) * sizeof *file);
}

static int worth_of_keeping(const struct saved_file *file, time_t now)
{
    bool is_fresh = file->kind == SAVED_RUNNING && now - file->written <= FRESH_SECONDS;
    return is_fresh ? SAVED_KILLED + 1 : (int)file->kind;
}

static void remove_least_worthy(void)
{
    time_t now = time(NULL);
    struct saved_file *least = archive.files;
    for (struct saved_file *file = least; file < archive.files + archive.count; file++) {
        int difference = worth_of_keeping(file, now) - worth_of_keeping(least, now);
        if (difference < 0 || (difference == 0 && file->written < least->written))
            least = file;
    }
    unlink(least->path);
    forget_file(least);
}

static void add_file(const char *path, const struct stat *status, enum saved_kind kind)
{
    struct saved_file *replaced = find_file(path);
    if (replaced)
        forget_file(replaced);
    archive.files[archive.count++] =
        (struct saved_file){ checked(strdup(path)), (uint64_t)status->st_size, status->st_mtime,
                             kind };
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
    char *path = new_text("%s/%s", archive.folder, name);
    for (size_t i = 0; i < COUNT_OF(patterns); i++) {
        if (fnmatch(patterns[i], name, 0) == 0 && lstat(path, &status) == 0 &&
            S_ISREG(status.st_mode))
            add_file(path, &status, i < SAVED_MOMENTS ? SAVED_ENDED : SAVED_KILLED);
    }
    free(path);
}

void open_archive(const char *folder, uint64_t limit)
{
    archive.limit = limit;
    if ((mkdir(folder, S_IRWXU) != 0 && errno != EEXIST) ||
        !(archive.folder = realpath(folder, NULL)) || eaccess(folder, W_OK | X_OK) != 0)
        GIVE_UP("cannot save in ", folder, ": ", strerror(errno));
    /* It stays open, for the lock. */
    static DIR *listing;
    if (!(listing = opendir(folder)))
        GIVE_UP("cannot save in ", folder, ": ", strerror(errno));
    if (flock(dirfd(listing), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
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

char *saved_path(const char *stem, enum saved_kind kind, enum saved_moment moment)
{
    return new_text("%s/%s%s.%s.json", archive.folder, stem, kind == SAVED_KILLED ? ".killed" : "",
                    moment == SAVED_PEAK ? "peak" : "latest");
}

/* Returns 0 or an errno. */
static int write_profile(const struct profalloc_snapshot *snapshot, const char *path,
                         struct stat *status)
{
    struct destination destination;
    int error = pfa_destination_open(&destination, path);
    if (error != 0)
        return error;
    char buffer[64 * KIB];
    struct arena scratch = { 0 };
    struct writer out = pfa_writer_to_descriptor(destination.descriptor, buffer, sizeof buffer);
    pfa_format_json(&out, snapshot, &scratch);
    error = scratch.has_failed ? ENOMEM : pfa_writer_flush(&out);
    pfa_arena_free(&scratch);
    if (error == 0 && fstat(destination.descriptor, status) != 0)
        error = errno;
    if (error == 0 && (uint64_t)status->st_size > archive.limit)
        error = EFBIG;
    return pfa_destination_close(&destination, error);
}

bool save_profile(const struct profalloc_snapshot *snapshot, const char *stem, enum saved_kind kind,
                  enum saved_moment moment)
{
    struct stat status = { 0 };
    char *path = saved_path(stem, kind, moment);
    int error = write_profile(snapshot, path, &status);
    pthread_mutex_lock(&archive.mutex);
    if (error == 0)
        add_file(path, &status, kind);
    else if (error != archive.last_error)
        TELL("cannot write ", path, ": ",
             error == EFBIG ? "it is larger than --save-limit" : strerror(error));
    archive.last_error = error != 0 ? error : archive.last_error;
    pthread_mutex_unlock(&archive.mutex);
    free(path);
    return error == 0;
}

void close_saved(const char *stem, enum saved_kind kind)
{
    pthread_mutex_lock(&archive.mutex);
    for (enum saved_moment moment = 0; moment < SAVED_MOMENTS; moment++) {
        char *before = saved_path(stem, SAVED_RUNNING, moment);
        char *after = saved_path(stem, kind, moment);
        struct saved_file *file = find_file(before);
        if (file && rename(before, after) == 0) {
            free(file->path);
            *file = (struct saved_file){ checked(strdup(after)), file->size, file->written, kind };
        }
        free(before);
        free(after);
    }
    pthread_mutex_unlock(&archive.mutex);
}
