/* profalloc check: memory budgets, as an exit status. */
#include "profile/command/names/ignore.h"
#include "profile/command/query/budget.h"
#include "profile/command/query/query.h"
#include "profile/command/scan/scanned_source.h"
#include "profile/inspect/snapshot/command_results.h"
#include "profile/report/text/escaping.h"
#include "profile/report/text/ranking.h"
#include "profile/report/text/stack.h"
#include "profile/runtime/options/values.h"

#include <errno.h>

static const char help[] =
    "Usage: profalloc check PID...|NAME|CORE|FILE.json [--in FUNCTION] LIMIT...\n"
    "Check a process, a core or a saved profile against one or more limits.\n"
    "A fault that the guards found always fails the check, and needs no limit.\n"
    "\n"
    "      --max-live SIZE     the most that may be live, such as 0, 512k or 1.5GiB\n"
    "      --max-peak SIZE     the most that may be live at the heap's peak\n"
    "      --max-unreachable SIZE\n"
    "                          the most that may have leaked. This stops a process for\n"
    "                          a scan; a profile must have been saved with --leaks\n"
    "      --in FUNCTION       count only the sites with FUNCTION in their stack\n" IGNORE_HELP
    "  -h, --help              print this help\n"
    "\n"
    "Example:\n"
    "  profalloc run --rate 1 --leaks -o heap.json -- ./import big.csv\n"
    "  profalloc check heap.json --in load_table --max-peak 200M --max-unreachable 0\n"
    "\n"
    "The exit status is 0 within the budget, 1 over it, and 2 if that cannot be told:\n"
    "no such function, a margin that straddles the limit, or an unreadable profile.\n"
    "See profalloc(1).\n";

enum { IN_FLAG = 256, FIRST_LIMIT_FLAG, SHOWN_SITES = 10 };

static const struct option flags[] = {
    [MEASURE_LIVE] = { "max-live", required_argument, NULL, FIRST_LIMIT_FLAG + MEASURE_LIVE },
    [MEASURE_PEAK] = { "max-peak", required_argument, NULL, FIRST_LIMIT_FLAG + MEASURE_PEAK },
    [MEASURE_UNREACHABLE] = { "max-unreachable", required_argument, NULL,
                              FIRST_LIMIT_FLAG + MEASURE_UNREACHABLE },
    { "in", required_argument, NULL, IN_FLAG },
    IGNORE_OPTIONS,
    { "help", no_argument, NULL, 'h' },
    { NULL, 0, NULL, 0 },
};

static const struct {
    const char *predicate, *heading;
} words[] = {
    [MEASURE_LIVE] = { "live", "Live bytes" },
    [MEASURE_PEAK] = { "at the heap's peak", "At peak" },
    [MEASURE_UNREACHABLE] = { "unreachable", "Unreachable" },
};

struct budget {
    const char *function, *given[MEASURE_COUNT];
    uint64_t limits[MEASURE_COUNT];
};

static void take_flag(int flag, const char *argument, void *context)
{
    struct budget *budget = context;
    if (take_ignore_flag(flag, argument))
        return;
    const char *value = pfa_trim(checked(strdup(argument)));
    if (flag == IN_FLAG) {
        if (!*value)
            GIVE_UP("--in needs the name of a function");
        set_once(&budget->function, "--in", value);
        return;
    }
    int measure = flag - FIRST_LIMIT_FLAG;
    set_once(&budget->given[measure], "the limit", value);
    if (!pfa_parse_size(value, &budget->limits[measure]))
        GIVE_UP("bad --", flags[measure].name, " \"", argument,
                "\": expected a size such as 0, 4096, 512k or 1.5GiB");
}

static void write_judgement(struct writer *out, const struct profalloc_snapshot *snapshot,
                            const struct budget *budget, enum measure measure,
                            const struct judgement *judgement)
{
    static const char *const verdicts[] = {
        [WITHIN] = "Within budget", [UNDECIDED] = "Cannot tell", [OVER] = "Over budget"
    };
    uint64_t limit = budget->limits[measure];
    SAY(out, verdicts[judgement->verdict], ": ", WHOLE(judgement->bytes), " bytes (",
        HUMAN_SIZE(judgement->bytes), ") ", words[measure].predicate);
    if (budget->function) {
        write_text(out, " in ");
        pfa_write_name(out, budget->function);
    }
    SAY(out, "; the limit is ", UNSIGNED(limit), " bytes (", HUMAN_SIZE((double)limit), ")\n");
    if (measure == MEASURE_UNREACHABLE && snapshot->scan->ignored.chunks != 0)
        SAY(out, "Set aside: ", HUMAN_SIZE((double)snapshot->scan->ignored.bytes), " in ",
            UNSIGNED(snapshot->scan->ignored.chunks), " ignored leak(s).\n");
    if (judgement->least != judgement->most)
        SAY(out, "The true figure is likely from ", HUMAN_SIZE(judgement->least), " to ",
            HUMAN_SIZE(judgement->most), ".\n");
    if (judgement->verdict == UNDECIDED)
        SAY(out, "Why: ", judgement->doubt, ".\n");
}

static void write_sites(struct report *report, const bool *is_chosen, enum measure measure)
{
    const struct profalloc_usage *total = report->snapshot->total;
    size_t offset = (size_t)((const char *)measured(total, measure) - (const char *)total);
    pfa_write_chosen_sites(report, words[measure].heading, offset, is_chosen);
}

/* A fault fails the check whatever its limits, and wherever it is. */
static enum verdict judge_faults(struct writer *out, const struct profalloc_guards *guards)
{
    pfa_write_guard_status(out, guards);
    for (size_t i = 0; i < guards->fault_count; i++)
        pfa_write_fault_summary(out, guards->faults[i]);
    return guards->fault_count != 0 || guards->unrecorded != 0 ? OVER : WITHIN;
}

/* Returns NULL for the whole heap. */
static const bool *sites_in(const struct profalloc_snapshot *snapshot, const char *function,
                            struct arena *arena)
{
    if (!function)
        return NULL;
    bool *is_chosen = checked(ARENA_NEW(arena, bool, snapshot->site_count));
    if (choose_sites(snapshot, function, is_chosen) == 0)
        GIVE_UP("cannot tell: no site has \"", function,
                "\" in its stack; check the name, and that the program has symbols",
                snapshot->is_exact ? "" : ", or profile with --rate 1 in case it went unsampled");
    return is_chosen;
}

int check_action(int count, char **arguments)
{
    static const struct syntax syntax = { help, "-:h", flags, take_flag };
    static const int statuses[] = {
        [WITHIN] = EXIT_SUCCESS, [UNDECIDED] = EXIT_CANNOT_TELL, [OVER] = EXIT_OVER_BUDGET
    };
    struct budget budget = { 0 };
    struct arena arena = { 0 };
    const char *source = read_source_and_flags(count, arguments, &syntax, &budget);
    bool needs_scan = budget.given[MEASURE_UNREACHABLE];
    if (has_ignore_rules() && !needs_scan)
        GIVE_UP("--ignore and --suppressions set only leaks aside: give --max-unreachable too");
    const struct profalloc_snapshot *snapshot =
        needs_scan ? take_scanned_source(source, &arena, &(struct scan_wishes){ 0 })
                   : take_source(source, &arena);
    if (!budget.given[MEASURE_LIVE] && !budget.given[MEASURE_PEAK] && !needs_scan &&
        !snapshot->guards)
        GIVE_UP("no budget to check: give --max-live, --max-peak or --max-unreachable; or, for "
                "faults, profile with --guard");
    if (snapshot->other_malloc)
        GIVE_UP("cannot see the heap, so cannot tell: malloc comes from ", snapshot->other_malloc,
                "; link the program without that allocator, or preload profalloc before it");

    char buffer[4 * KIB];
    struct writer out = pfa_writer_to_descriptor(STDOUT_FILENO, buffer, sizeof buffer);
    struct report report;
    if (!pfa_open_report(&report, &out, snapshot, &arena))
        GIVE_UP("out of memory");
    snapshot = report.snapshot;
    const bool *is_chosen = sites_in(snapshot, budget.function, &arena);
    report.most_rows = SHOWN_SITES;
    enum verdict worst = snapshot->guards ? judge_faults(&out, snapshot->guards) : WITHIN;
    for (enum measure measure = 0; measure < MEASURE_COUNT; measure++) {
        if (!budget.given[measure])
            continue;
        struct judgement judgement = judge(snapshot, is_chosen, measure, budget.limits[measure]);
        write_judgement(&out, snapshot, &budget, measure, &judgement);
        write_sites(&report, is_chosen, measure);
        worst = GREATER(worst, judgement.verdict);
    }
    /* The status is the answer, whether or not its explanation could be written. */
    if (pfa_writer_flush(&out) != 0 && out.error != EPIPE)
        TELL("cannot write to stdout: ", strerror(out.error));
    return statuses[worst];
}
