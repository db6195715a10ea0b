/* Keeps the end of a run short, however many processes it had. */
#include "profile/command/run.h"

#include "profile/command/command.h"
#include "profile/report/text/figures.h"

#include <errno.h>
#include <stdio.h>

enum { MOST_FILES_LISTED = 10, MOST_PEAKS_LISTED = 5 };
/* Of the processes that had a fault. */
enum { MOST_FAULTY_REPORTS = 3, MOST_FAULTY_LISTED = 10 };

static int compare_peaks(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;
    if (a->note.peak_bytes != b->note.peak_bytes)
        return a->note.peak_bytes > b->note.peak_bytes ? -1 : 1;
    return strverscmp(a->text, b->text);
}

static int compare_texts_then_peaks(const void *first, const void *second)
{
    int order = strcmp(((const struct entry *)first)->text, ((const struct entry *)second)->text);
    return order != 0 ? order : compare_peaks(first, second);
}

static struct log select_entries(const struct log *log, enum run_event event,
                                 int (*compare)(const void *, const void *))
{
    struct log chosen = { .entries = checked(calloc(log->count + 1, sizeof *log->entries)) };
    for (size_t i = 0; i < log->count; i++) {
        if (log->entries[i].note.event == (int32_t)event)
            chosen.entries[chosen.count++] = log->entries[i];
    }
    qsort(chosen.entries, chosen.count, sizeof *chosen.entries, compare);
    return chosen;
}

static void tell_of_process(const char *before, const struct run_note *note, const char *after)
{
    TELL(before, note->process_name, ", process ", UNSIGNED((uint64_t)note->process_id),
         note->peak_bytes != 0 ? ", peak " : ", nothing sampled",
         note->peak_bytes != 0 ? HUMAN_SIZE((double)note->peak_bytes) : "", after);
}

static void print_highest_peaks(const struct log *exits)
{
    TELL(UNSIGNED(exits->count), " processes reported; -o FILE writes a full report for each.",
         " The highest peaks:");
    for (size_t i = 0; i < LESSER(exits->count, MOST_PEAKS_LISTED); i++)
        tell_of_process("  ", &exits->entries[i].note, "");
}

/* Copies of an entry share its text, so print_faults can tell which reports were shown. */
static void print_once(const struct entry *report)
{
    (void)fputs(report->text, stderr);
    *report->text = '\0';
}

void print_brief_reports(const struct log *log, int first_process_id)
{
    struct log exits = select_entries(log, RUN_EXITED, compare_peaks);
    const struct entry *first = find_entry(&exits, first_process_id, RUN_EXITED), *highest = NULL;
    for (size_t i = 0; i < exits.count && !highest; i++) {
        if (*exits.entries[i].text)
            highest = &exits.entries[i];
    }
    if (first)
        print_once(first);
    if (highest && (!first || highest->note.peak_bytes > first->note.peak_bytes)) {
        (void)fputs(first && first->note.text_size != 0 ? "\n" : "", stderr);
        tell_of_process("the child process with the highest peak (", &highest->note, "):");
        print_once(highest);
    }
    if (highest && exits.count > 1) {
        (void)fputs("\n", stderr);
        print_highest_peaks(&exits);
    }
    free(exits.entries);
}

void print_scans(const struct log *scans, const struct log *log, int first_process_id)
{
    struct log sorted = select_entries(scans, RUN_EXITED, compare_peaks);
    const struct entry *first = find_entry(&sorted, first_process_id, RUN_EXITED);
    const struct entry *worst = sorted.entries;
    if (first)
        print_once(first);
    if (sorted.count != 0 && worst->note.process_id != first_process_id &&
        worst->note.peak_bytes != 0 && worst->note.text_size != 0) {
        (void)fputs(first ? "\n" : "", stderr);
        TELL("the child process that leaked most (", worst->note.process_name, ", process ",
             UNSIGNED((uint64_t)worst->note.process_id), "):");
        print_once(worst);
    }
    size_t leaking = 0;
    while (leaking < sorted.count && sorted.entries[leaking].note.peak_bytes != 0)
        leaking++;
    if (sorted.count != 0 && (sorted.count > 1 || !first || first->note.text_size == 0)) {
        TELL("scanned ", UNSIGNED(sorted.count), " process(es) at exit, of which ",
             UNSIGNED(leaking), " leaked", leaking != 0 ? ":" : "");
        for (size_t i = 0; i < LESSER(leaking, MOST_PEAKS_LISTED); i++) {
            const struct run_note *note = &sorted.entries[i].note;
            TELL("  ", note->process_name, ", process ", UNSIGNED((uint64_t)note->process_id), ", ",
                 HUMAN_SIZE((double)note->peak_bytes), " unreachable");
        }
    }
    if (!first && find_entry(log, first_process_id, RUN_EXITED))
        TELL("the command's own process was not scanned, so its report says nothing of leaks");
    free(sorted.entries);
}

static int compare_processes(const void *first, const void *second)
{
    const struct entry *a = first, *b = second;
    return (a->note.process_id > b->note.process_id) - (a->note.process_id < b->note.process_id);
}

/* The entry after those of the same process. */
static size_t next_process(const struct log *sorted, size_t index)
{
    size_t next = index;
    while (next < sorted->count &&
           compare_processes(&sorted->entries[index], &sorted->entries[next]) == 0)
        next++;
    return next;
}

bool print_faults(const struct log *log, const struct log *reports)
{
    struct log faults = select_entries(log, RUN_FAULTED, compare_processes);
    size_t processes = 0;
    for (size_t i = 0; i < faults.count; i = next_process(&faults, i)) {
        const struct run_note *note = &faults.entries[i].note;
        const struct entry *report = find_entry(reports, note->process_id, RUN_EXITED);
        if (processes++ < MOST_FAULTY_REPORTS && report && *report->text) {
            (void)fputs("\n", stderr);
            print_once(report);
        }
    }
    for (size_t i = 0, listed = 0; i < faults.count && listed < MOST_FAULTY_LISTED;
         i = next_process(&faults, i), listed++) {
        const struct run_note *note = &faults.entries[i].note;
        TELL("the guards found ", UNSIGNED(next_process(&faults, i) - i), " fault(s) in ",
             note->process_name, ", process ", UNSIGNED((uint64_t)note->process_id));
    }
    if (processes > MOST_FAULTY_LISTED)
        TELL("and faults in ", UNSIGNED(processes - MOST_FAULTY_LISTED), " more process(es)");
    free(faults.entries);
    return processes != 0;
}

static const char *relative_to(const char *folder, const char *path)
{
    size_t length = folder ? strlen(folder) : 0;
    bool is_within = folder && strncmp(path, folder, length) == 0 && path[length] == '/';
    return is_within ? path + length + 1 : path;
}

/* A rolling file is in the log once for each time that it was written, and a series may have
 * removed its older files. */
static void drop_repeats(struct log *files)
{
    size_t kept = 0;
    for (size_t i = 0; i < files->count; i++) {
        const char *path = files->entries[i].text;
        if ((kept == 0 || strcmp(files->entries[kept - 1].text, path) != 0) &&
            (access(path, F_OK) == 0 || errno != ENOENT))
            files->entries[kept++] = files->entries[i];
    }
    files->count = kept;
}

void print_written_files(const struct log *log)
{
    struct log files = select_entries(log, RUN_WROTE_REPORT, compare_texts_then_peaks);
    drop_repeats(&files);
    qsort(files.entries, files.count, sizeof *files.entries, compare_peaks);
    char *folder = getcwd(NULL, 0);
    for (size_t i = 0; i < LESSER(files.count, MOST_FILES_LISTED); i++) {
        char *start = new_text("wrote %s (", relative_to(folder, files.entries[i].text));
        tell_of_process(start, &files.entries[i].note, ")");
        free(start);
    }
    if (files.count > MOST_FILES_LISTED)
        TELL("wrote ", UNSIGNED(files.count - MOST_FILES_LISTED), " more, with no higher peak");
    free(folder);
    free(files.entries);
}
