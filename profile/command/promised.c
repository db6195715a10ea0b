/* Compares each output file before and after the run. */
#include "profile/command/run.h"

#include "profile/command/command.h"
#include "profile/runtime/options/values.h"

#include <errno.h>

static bool read_setting(enum setting_id id, struct options *options)
{
    const char *value = getenv(pfa_settings[id].variable);
    return value && pfa_settings[id].parse(pfa_trim(checked(strdup(value))), options);
}

void note_promised_files(struct promised_files *promised)
{
    char list[VALUE_CAPACITY];
    struct pattern patterns[MOST_OUTPUTS];
    struct options options = { 0 };
    read_setting(SETTING_REPORT_AT_EXIT, &options);
    if (options.skips_exit_report || !read_setting(SETTING_OUTPUT, &options) || !options.output ||
        !pfa_patterns_anchor(options.output, getpid(), getenv("HOME"), list, sizeof list))
        return;
    for (size_t i = 0, count = pfa_patterns_split(list, patterns); i < count; i++) {
        struct promised_file *file = &promised->items[promised->count];
        if (patterns[i].is_device || patterns[i].is_numbered ||
            !pfa_pattern_expand(&patterns[i], getpid(), 1, file->path, sizeof file->path))
            continue;
        (void)stat(file->path, &file->before);
        promised->count++;
    }
}

/* A report is a new file, but may get the inode of the one before the last. */
static bool is_unchanged(const struct stat *before, const struct stat *now)
{
    return before->st_ino == now->st_ino && before->st_dev == now->st_dev &&
           memcmp(&before->st_mtim, &now->st_mtim, sizeof now->st_mtim) == 0;
}

/* A file that is the command's stdout or stderr gets the report through that descriptor. */
static bool is_stream(const struct stat *file)
{
    struct stat stream;
    for (int descriptor = STDOUT_FILENO; descriptor <= STDERR_FILENO; descriptor++) {
        if (fstat(descriptor, &stream) == 0 && is_unchanged(file, &stream))
            return true;
    }
    return !S_ISREG(file->st_mode);
}

static void remove_stale_file(const char *path)
{
    /* A link stays, for the next report to follow. */
    char *file = realpath(path, NULL);
    if (file && unlink(file) == 0)
        TELL("removed ", path, ", which was not of this run");
    else
        TELL(path, " is not of this run, and cannot be removed: ", strerror(errno));
    free(file);
}

static bool has_event(const struct log *log, enum run_event event)
{
    for (size_t i = 0; i < log->count; i++) {
        if (log->entries[i].note.event == (int32_t)event)
            return true;
    }
    return false;
}

/* A shell or a daemon's parent leaves the reports to its children, and may end with _exit. */
static bool may_be_launcher(const struct log *log, int process_id)
{
    const struct entry *started = find_entry(log, process_id, RUN_STARTED);
    const struct entry *aside = find_entry(log, process_id, RUN_STOOD_ASIDE);
    return !find_entry(log, process_id, RUN_EXITED) &&
           (has_event(log, RUN_WROTE_REPORT) || (started && !(aside && aside < started)));
}

bool has_kept_promises(const struct promised_files *promised, const struct log *log, int process_id)
{
    bool is_missing = false;
    for (size_t i = 0; i < promised->count; i++) {
        const struct promised_file *file = &promised->items[i];
        struct stat now;
        bool exists = stat(file->path, &now) == 0;
        bool is_stale = exists && !is_stream(&now) && is_unchanged(&file->before, &now);
        if (is_stale)
            remove_stale_file(file->path);
        is_missing |= is_stale || !exists;
    }
    return !has_event(log, RUN_FAILED_REPORT) && (!is_missing || may_be_launcher(log, process_id));
}
