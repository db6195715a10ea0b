/* The flags, their checks and the help text. */
#include "profile/command/command.h"

#include "profalloc.h"
#include "profile/command/names/ignore.h"
#include "profile/runtime/options/outputs.h"
#include "profile/runtime/options/values.h"

#include <errno.h>
#include <getopt.h>
#include <libgen.h>
#include <stdio.h>

#define SEE_HELP " (see profalloc run --help)"

/* getopt returns this plus the setting, clear of every short flag. */
enum { LEAKS_FLAG = 256, FIRST_SETTING_FLAG };

#define SETTING_FLAG(id, name) [id] = { name, required_argument, NULL, FIRST_SETTING_FLAG + (id) }

static const struct option flags[] = {
    SETTING_FLAG(SETTING_OUTPUT, "output"),
    SETTING_FLAG(SETTING_SAMPLE_RATE, "rate"),
    SETTING_FLAG(SETTING_SIGNAL, "signal"),
    SETTING_FLAG(SETTING_INTERVAL, "interval"),
    SETTING_FLAG(SETTING_PEAK_OUTPUT, "peak-output"),
    SETTING_FLAG(SETTING_STACK_DEPTH, "stack-depth"),
    SETTING_FLAG(SETTING_SEED, "seed"),
    SETTING_FLAG(SETTING_SYMBOLIZER, "symbolizer"),
    SETTING_FLAG(SETTING_HUGE_PAGES, "huge-pages"),
    SETTING_FLAG(SETTING_REPORT_AT_EXIT, "report-at-exit"),
    SETTING_FLAG(SETTING_KEEP, "keep"),
    SETTING_FLAG(SETTING_WRAPPERS, "wrapper"),
    SETTING_FLAG(SETTING_GUARD, "guard"),
    [PUBLIC_SETTING_COUNT] = { "help", no_argument, NULL, 'h' },
    { "leaks", no_argument, NULL, LEAKS_FLAG },
    IGNORE_OPTIONS,
    { "version", no_argument, NULL, 'V' },
    { NULL, 0, NULL, 0 },
};

/* The shell completions read the commands and the flags from the help texts. */
static const char overview[] =
    "Usage: profalloc run|top|report|check|serve [ARGUMENT]...\n"
    "Find the code that holds a program's memory.\n"
    "\n"
    "  run     Where does this program's memory go? Starts it on profalloc's malloc\n"
    "  top     Which process on this host is growing, and at which line?\n"
    "  report  What does a process, a core or a saved profile hold? What has leaked?\n"
    "  check   Is it within its memory budget? The exit status says\n"
    "  serve   What happens over time, and before a kill? For Prometheus and pprof\n"
    "\n"
    "Examples:\n"
    "  profalloc run -- ./app\n"
    "  profalloc report 1234 --for 10m\n"
    "\n"
    "Each command has its own help, such as profalloc run --help.\n"
    "profalloc --version prints the version. See profalloc(1).\n";

static const char run_help[] =
    "Usage: profalloc run [OPTION]... [--] COMMAND [ARGUMENT]...\n"
    "Run COMMAND on profalloc's malloc, and report which call stacks hold its memory.\n"
    "Without -o, a short report goes to stderr at the end.\n"
    "\n"
    "  -o, --output FILE       write the full report to FILE at exit; may be repeated.\n"
    "                          Its ending picks the format: .txt, .html, .pb.gz (pprof),\n"
    "                          .folded or .json. %p is the process id, %n a sequence\n"
    "                          number. Child processes add their id. FILE may be stderr\n"
    "      --leaks             stop each process as it exits, and scan it for what is\n"
    "                          unreachable and for who holds the rest\n" IGNORE_HELP
    "                          Both imply --leaks, and --rate 1 unless a rate is given\n"
    "      --guard on|all      catch uses after free and overflows: on guards a sample,\n"
    "                          for production, and all every allocation, for tests\n"
    "      --rate BYTES        mean bytes between samples, such as 512k; 1 records all\n"
    "      --signal SIGNAL     also write a report on this signal, such as RTMIN+1\n"
    "      --interval TIME     also write a report this often, such as 30s or 5m\n"
    "      --report-at-exit on|off\n"
    "                          off writes FILE only on the signal and the interval\n"
    "      --keep N            keep only the N newest files of a series with %n\n"
    "      --peak-output FILE  keep a report of the highest peak in FILE; survives a kill\n"
    "      --stack-depth N     frames kept of each stack, 1 to 256 (default 64)\n"
    "      --seed N            fix the sampler's seed\n"
    "      --symbolizer PATH   llvm-symbolizer, addr2line or none, for files and lines\n"
    "      --wrapper NAME      a function that allocates for its callers; may be repeated\n"
    "      --huge-pages on|off use transparent huge pages for a large heap (default on)\n"
    "  -h, --help              print this help\n"
    "  -V, --version           print the version\n"
    "\n"
    "Examples:\n"
    "  profalloc run -- sqlite3 app.db .dump\n"
    "  profalloc run -o heap.html -o heap.pb.gz -- g++ -c big.cc\n"
    "  profalloc run -o heap.%n.pb.gz --signal RTMIN+1 -- redis-server\n"
    "\n"
    "Signals are passed on. The exit status is COMMAND's, or 1 if that is 0 and a guard\n"
    "found a fault. It is 125 if profalloc itself fails or cannot write a report, 126\n"
    "if COMMAND cannot be run, and 127 if it is not found. See profalloc(1).\n";

void print_and_exit(const char *text)
{
    if (fputs(text, stdout) == EOF || fflush(stdout) == EOF)
        FAIL("cannot write to stdout: ", strerror(errno));
    exit(EXIT_SUCCESS);
}

static _Noreturn void print_version(void)
{
    print_and_exit(new_text("profalloc %d.%d.%d\n", PROFALLOC_VERSION_MAJOR,
                            PROFALLOC_VERSION_MINOR, PROFALLOC_VERSION_PATCH));
}

/* Now, and not after a run of an hour. A folder whose name has %p or %n cannot be known yet. */
static void check_folders(const char *list)
{
    struct pattern patterns[MOST_OUTPUTS];
    char anchored[VALUE_CAPACITY], path[PATH_MAX], other_path[PATH_MAX];
    if (!pfa_patterns_anchor(list, getpid(), getenv("HOME"), anchored, sizeof anchored))
        FAIL("cannot make a full path of ", list, ": ", strerror(errno));
    for (size_t i = 0, count = pfa_patterns_split(anchored, patterns); i < count; i++) {
        if (patterns[i].is_device ||
            !pfa_pattern_expand(&patterns[i], getpid(), 1, path, sizeof path) ||
            !pfa_pattern_expand(&patterns[i], 0, 2, other_path, sizeof other_path))
            continue;
        const char *folder = dirname(path);
        if (strcmp(folder, dirname(other_path)) == 0 && access(folder, W_OK | X_OK) != 0)
            FAIL("cannot write a report in ", folder, ": ", strerror(errno));
    }
}

static void take_value(struct request *request, enum setting_id id, const char *argument)
{
    const char *value = pfa_trim(checked(strdup(argument)));
    if ((is_output_setting(id) || id == SETTING_WRAPPERS) && request->values[id])
        value = new_text("%s,%s", request->values[id], value);
    if (strlen(value) >= VALUE_CAPACITY)
        FAIL("the value of --", flags[id].name, " is longer than a path can be");
    if (!pfa_settings[id].parse(value, &(struct options){ 0 }))
        FAIL("bad --", flags[id].name, " \"", argument, "\": expected ", pfa_settings[id].accepted);
    if (is_output_setting(id))
        check_folders(value);
    request->values[id] = value;
}

/* Stops at the first word that is no flag, and returns the words from there on. */
static char **read_flags(int count, char **arguments, const char *help, struct request *request)
{
    optind = 0;
    for (;;) {
        const char *word = arguments[GREATER(optind, 1)];
        int flag = getopt_long(count, arguments, "+:o:hV", flags, NULL);
        if (flag == -1)
            return arguments + optind;
        if (flag == 'h')
            print_and_exit(help);
        if (flag == 'V')
            print_version();
        if (flag == ':')
            FAIL(word, " needs a value" SEE_HELP);
        if (flag == '?')
            FAIL("unknown option ", word, SEE_HELP);
        if (flag == LEAKS_FLAG || take_ignore_flag(flag, optarg))
            request->scans_at_exit = true;
        else if (flag != 'o')
            take_value(request, (unsigned)flag - FIRST_SETTING_FLAG, optarg);
        else /* getopt would take the = of -o=FILE for part of the name */
            take_value(request, SETTING_OUTPUT, optarg + (strncmp(word, "-o=", 3) == 0));
    }
}

struct request read_arguments(int count, char **arguments)
{
    struct request request = { 0 };
    failure_status = EXIT_OWN_FAILURE;
    char **action = read_flags(count, arguments, overview, &request);
    if (!*action)
        FAIL("nothing to do: use profalloc run -- COMMAND, or see profalloc --help");
    if (strcmp(*action, "help") == 0)
        print_and_exit(action[1] && strcasecmp(action[1], "run") == 0 ? run_help : overview);
    if (strcmp(*action, "report") == 0 || strcmp(*action, "check") == 0 ||
        strcmp(*action, "serve") == 0 || strcmp(*action, "top") == 0)
        FAIL("options go after the action: use profalloc ", *action, " [OPTION]...");
    if (strcmp(*action, "run") != 0)
        FAIL("unknown action \"", *action, "\" (see profalloc --help): to profile it, use ",
             "profalloc run -- ", *action);
    request.command = read_flags(count - (int)(action - arguments), action, run_help, &request);
    if (!*request.command)
        FAIL("no command to run: use profalloc run [OPTION]... -- COMMAND" SEE_HELP);
    /* A leak that was not sampled has no stack to match. */
    if (has_ignore_rules() && !request.values[SETTING_SAMPLE_RATE] &&
        !getenv(pfa_settings[SETTING_SAMPLE_RATE].variable))
        request.values[SETTING_SAMPLE_RATE] = "1";
    return request;
}
