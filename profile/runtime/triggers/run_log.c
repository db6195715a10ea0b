/* Appends this process's entries to the command's log. */
#include "profile/runtime/triggers/run_log.h"

#include "profile/record/fault_record.h"
#include "profile/record/peak.h"
#include "profile/report/formats.h"
#include "profile/runtime/dump/dump.h"
#include "profile/runtime/dump/exit_scan.h"
#include "profile/runtime/options/outputs.h"
#include "profile/support/options.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { BRIEF_REPORT_CAPACITY = MIB };

/* As it was at the start, because later it may be that of some thread. */
static char process_name[PROCESS_NAME_CAPACITY];

/* A race between processes can only lower it, which costs a report that is not shown. */
static uint64_t highest_reported_peak(void)
{
    struct run_note last = { 0 };
    int log = open(pfa_options.run_log, O_RDONLY | O_CLOEXEC);
    if (log < 0)
        return 0;
    bool has_last = lseek(log, -(off_t)sizeof last, SEEK_END) >= 0 &&
                    read(log, &last, sizeof last) == sizeof last;
    close(log);
    return has_last ? last.highest_reported_peak : 0;
}

static void append(enum run_event event, const char *text, size_t text_size)
{
    struct run_note note = { .peak_bytes = GREATER(pfa_peak_bytes(), LOAD(pfa_last_reported_peak)),
                             .highest_reported_peak = highest_reported_peak(),
                             .text_size = text_size,
                             .process_id = getpid(),
                             .event = (int32_t)event };
    if (event == RUN_EXITED && text_size != 0)
        note.highest_reported_peak = GREATER(note.highest_reported_peak, note.peak_bytes);
    memcpy(note.process_name, process_name, sizeof process_name);

    struct arena arena = { 0 };
    char *buffer = ARENA_NEW(&arena, char, text_size + sizeof note);
    int log = buffer ? open(pfa_options.run_log, O_WRONLY | O_APPEND | O_CLOEXEC) : -1;
    if (log >= 0) {
        struct writer out = pfa_writer_to_descriptor(log, buffer, text_size + sizeof note);
        pfa_write_bytes(&out, text, text_size);
        pfa_write_bytes(&out, &note, sizeof note);
        pfa_writer_flush(&out);
        close(log);
    }
    pfa_arena_free(&arena);
}

void pfa_run_log_note(enum run_event event, const char *text)
{
    if (pfa_options.run_log)
        append(event, text, strlen(text));
}

void pfa_run_log_start(void)
{
    prctl(PR_GET_NAME, process_name);
    if (getpid() == pfa_options.run_process_id)
        pfa_run_log_note(RUN_STARTED, "");
}

/* A build starts thousands of processes, and symbols are slow: most need not make a report. */
static bool is_brief_report_wanted(void)
{
    if (pfa_options.output || pfa_exit_scan_is_done() || access(pfa_options.run_log, W_OK) != 0)
        return false;
    return getpid() == pfa_options.run_process_id || pfa_peak_bytes() > highest_reported_peak() ||
           pfa_fault_table.count != 0;
}

void pfa_run_log_exit(void)
{
    if (!pfa_options.run_log)
        return;
    struct arena scratch = { 0 };
    const struct profalloc_snapshot *snapshot =
        is_brief_report_wanted() ? pfa_own_snapshot(SNAPSHOT_FULL) : NULL;
    char *text = snapshot ? ARENA_NEW(&scratch, char, BRIEF_REPORT_CAPACITY) : NULL;
    struct writer out = pfa_text_begin(text, BRIEF_REPORT_CAPACITY);
    if (text)
        pfa_format_brief_text(&out, snapshot, &scratch);
    append(RUN_EXITED, text, out.used);
    profalloc_free_snapshot(snapshot);
    pfa_arena_free(&scratch);
}
