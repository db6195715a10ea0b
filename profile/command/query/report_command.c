/* profalloc report: a source in any format, with its growth since an earlier profile. */
#include "profile/command/attach/open.h"
#include "profile/command/growth/catalog.h"
#include "profile/command/growth/merge.h"
#include "profile/command/names/ignore.h"
#include "profile/command/names/names.h"
#include "profile/command/query/query.h"
#include "profile/command/scan/scanned_source.h"
#include "profile/report/text/figures.h"

#include <string.h>

static const char help[] =
    "Usage: profalloc report PID...|NAME|CORE|FILE.json [OPTION]...\n"
    "Report on the heap of a running process, a core file or a saved profile (- for stdin).\n"
    "A process needs only the library, and is read without being stopped.\n"
    "Several processes, given by their ids or their program's name, are summed.\n"
    "Without -o, a short report goes to stdout.\n"
    "\n"
    "  -o, --output FILE       write the full report to FILE; may be repeated. Its\n"
    "                          ending picks the format: .txt, .html, .pb.gz (pprof),\n"
    "                          .folded or .json. %p is the process id. - prints text\n"
    "      --for TIME          watch the process this long, and show what grew. Its end\n"
    "                          or Ctrl-C gives the growth until then\n"
    "      --since OLD.json    show what grew since this profile, which may be of the\n"
    "                          same process, another run or another build\n"
    "      --leaks             scan for what is unreachable, and for who holds the rest.\n"
    "                          This stops a process, for a second or two for each GiB\n" IGNORE_HELP
    "      --debug-dir DIR     name stripped code from the files in DIR, which are found\n"
    "                          by build id at any depth; may be repeated\n"
    "      --wrapper NAME      a function that allocates for its callers, which then\n"
    "                          lead its sites; may be repeated, and end in *\n"
    "  -h, --help              print this help\n"
    "\n"
    "Examples:\n"
    "  profalloc report 1234\n"
    "  profalloc report nginx --for 10m\n"
    "  profalloc report heap.json -o heap.html -o heap.pb.gz\n"
    "  profalloc report evening.json --since morning.json\n"
    "\n"
    "The exit status is 0, or 2 after a failure. See profalloc(1).\n";

enum { SINCE_FLAG = 256, LEAKS_FLAG, FOR_FLAG, DEBUG_DIR_FLAG, WRAPPER_FLAG };

static const struct option flags[] = {
    { "output", required_argument, NULL, 'o' },
    { "leaks", no_argument, NULL, LEAKS_FLAG },
    { "for", required_argument, NULL, FOR_FLAG },
    { "since", required_argument, NULL, SINCE_FLAG },
    { "debug-dir", required_argument, NULL, DEBUG_DIR_FLAG },
    { "wrapper", required_argument, NULL, WRAPPER_FLAG },
    IGNORE_OPTIONS,
    { "help", no_argument, NULL, 'h' },
    { NULL, 0, NULL, 0 },
};

struct wishes {
    const char *outputs, *since, *period;
    bool scans;
    struct naming naming;
};

static void take_flag(int flag, const char *value, void *context)
{
    struct wishes *wishes = context;
    if (flag == 'o')
        add_output(&wishes->outputs, value);
    else if (flag == LEAKS_FLAG || take_ignore_flag(flag, value))
        wishes->scans = true;
    else if (flag == FOR_FLAG)
        set_once(&wishes->period, "--for", value);
    else if (flag == DEBUG_DIR_FLAG)
        add_debug_folder(&wishes->naming, value);
    else if (flag == WRAPPER_FLAG)
        add_wrapper(&wishes->naming, value);
    else
        set_once(&wishes->since, "--since", value);
}

/* Says on stderr what the formats have no place for. */
static const struct profalloc_snapshot *since(const struct profalloc_snapshot *earlier,
                                              const struct wishes *wishes,
                                              const struct profalloc_snapshot *later,
                                              struct arena *arena)
{
    const char *name = wishes->since ? wishes->since : "the first reading";
    struct growth growth = find_growth(earlier, later, arena);
    if (!growth.snapshot)
        GIVE_UP(name, " is the later of the two profiles, by ",
                DURATION(earlier->time - later->time), ": swap them");
    if (!growth.is_one_process)
        TELL(name, " is of another run: growth is this run's live heap minus that one's");
    else if (wishes->outputs && growth.undecided_bytes >= 1)
        TELL("\"still live\" since the mark is a lower bound: up to ",
             HUMAN_SIZE(growth.undecided_bytes), " more may have replaced older allocations");
    return growth.snapshot;
}

static const struct profalloc_snapshot *take_named(const char *source, const struct wishes *wishes,
                                                   struct arena *arena)
{
    const struct profalloc_snapshot *snapshot =
        wishes->scans
            ? take_scanned_source(source, arena, &(struct scan_wishes){ .naming = &wishes->naming })
            : take_source(source, arena);
    if (source_kind_of(source) == SOURCE_PROCESS && !snapshot->host)
        add_cgroup(snapshot, arena);
    name_later(snapshot, &wishes->naming, arena);
    return snapshot;
}

static const struct profalloc_snapshot *
growth_over_period(const char *source, const struct wishes *wishes, struct arena *arena)
{
    uint64_t period = parse_period(wishes->period);
    if (wishes->since)
        GIVE_UP("--for and --since both give the earlier reading: keep one");
    if (source_kind_of(source) != SOURCE_PROCESS)
        GIVE_UP("--for needs a running process: compare ", source, " by --since OLD.json");
    struct list descendants = read_descendants(source, arena), growths = { 0 };
    size_t count;
    const struct period_readings *readings = watch_period(source, period, &count, arena);
    struct list processes = { 0 }, firsts = { 0 }, lasts = { 0 };
    for (size_t i = 0; i < count; i++) {
        const struct profalloc_snapshot *last = readings[i].last;
        if (last)
            name_later(last, &wishes->naming, arena);
        else
            last = take_named(WHOLE(readings[i].process->id), wishes, arena);
        append_item(arena, &processes, readings[i].process);
        append_item(arena, &firsts, readings[i].first);
        append_item(arena, &lasts, last);
    }
    for (size_t i = 0; i < count; i++)
        name_later(firsts.items[i], &wishes->naming, arena);
    leave_out_inherited(&processes, &firsts, arena);
    leave_out_inherited(&processes, &lasts, arena);
    for (size_t i = 0; i < count; i++)
        append_item(arena, &growths, since(firsts.items[i], wishes, lasts.items[i], arena));
    const struct profalloc_snapshot *sum = sum_processes(&growths, arena);
    add_descendants(sum, source, &descendants, arena);
    return sum;
}

static const struct profalloc_snapshot *
present_state(const char *source, const struct wishes *wishes, struct arena *arena)
{
    const struct profalloc_snapshot *earlier =
        wishes->since ? take_source(wishes->since, arena) : NULL;
    const struct profalloc_snapshot *snapshot = take_named(source, wishes, arena);
    if (earlier) {
        name_later(earlier, &wishes->naming, arena);
        snapshot = since(earlier, wishes, snapshot, arena);
    }
    add_descendants(snapshot, source, NULL, arena);
    return snapshot;
}

int report_action(int count, char **arguments)
{
    static const struct syntax syntax = { help, "-:ho:", flags, take_flag };
    struct wishes wishes = { .naming.may_fetch = true };
    struct arena arena = { 0 };
    const char *source = read_source_and_flags(count, arguments, &syntax, &wishes);
    if (wishes.scans && source_kind_of(source) == SOURCE_PROCESS && strchr(source, ' '))
        GIVE_UP("a scan takes one process: give one of ", source);
    const struct profalloc_snapshot *snapshot = wishes.period
                                                    ? growth_over_period(source, &wishes, &arena)
                                                    : present_state(source, &wishes, &arena);
    tell_of_idle_flags(snapshot, &wishes.naming);
    if (wishes.outputs)
        write_outputs(snapshot, wishes.outputs, (const char *[]){ source, wishes.since, NULL });
    else
        print_short_report(snapshot, source);
    return EXIT_SUCCESS;
}
