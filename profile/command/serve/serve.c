/* The command line of `profalloc serve`, and its start. */
#include "profile/command/command.h"

#include "profile/command/host/process_list.h"
#include "profile/command/query/query.h"
#include "profile/command/serve/answers.h"
#include "profile/command/serve/archive.h"
#include "profile/command/serve/connections.h"
#include "profile/command/serve/endings.h"
#include "profile/runtime/options/values.h"

#include <signal.h>

#define SEE_HELP " (see profalloc serve --help)"

static const char help[] =
    "Usage: profalloc serve PID... [OPTION]...\n"
    "  or:  profalloc serve --all [OPTION]...\n"
    "Serve the heaps of running processes, and of their descendants, over HTTP.\n"
    "\n"
    "      --listen ADDRESS:PORT  where to listen (default 127.0.0.1:6060). Port 0\n"
    "                             picks a free one. There is no authentication\n"
    "      --allow-host NAME      also answer to this name, such as a proxy's; may be\n"
    "                             repeated. On loopback, other names are refused\n"
    "      --all                  serve every readable process that runs on profalloc,\n"
    "                             also those that start later\n"
    "      --save DIR             keep each process's latest profile in DIR, and the one\n"
    "                             at its highest RSS. They are there after a kill\n"
    "      --save-limit SIZE      the most that they may take (default 256M)\n"
    "  -h, --help                 print this help\n"
    "\n"
    "  /                    the HTML report, with growth since serving began\n"
    "  /metrics             for Prometheus\n"
    "  /debug/pprof/heap    for pprof, Grafana Alloy and Parca, as Go's are.\n"
    "  /debug/pprof/allocs  ?seconds=N gives the change over that time\n"
    "Figures are summed over the processes; ?pid=N picks one.\n"
    "\n"
    "Examples:\n"
    "  sudo profalloc serve --all --save /var/lib/profalloc\n"
    "  profalloc serve $(cat /run/nginx.pid) &\n"
    "  go tool pprof -top http://127.0.0.1:6060/debug/pprof/heap\n"
    "\n"
    "The exit status is 0 after SIGTERM or SIGINT, and 2 if it cannot start.\n"
    "See profalloc(1).\n";

enum { LISTEN_FLAG = 256, ALL_FLAG, HOST_FLAG, SAVE_FLAG, SAVE_LIMIT_FLAG };

static const struct option flags[] = {
    { "listen", required_argument, NULL, LISTEN_FLAG },
    { "all", no_argument, NULL, ALL_FLAG },
    { "allow-host", required_argument, NULL, HOST_FLAG },
    { "save", required_argument, NULL, SAVE_FLAG },
    { "save-limit", required_argument, NULL, SAVE_LIMIT_FLAG },
    { "help", no_argument, NULL, 'h' },
    { NULL, 0, NULL, 0 },
};

/* A limit below one small profile is a size whose unit was forgotten. */
enum { LEAST_SAVE_LIMIT = 16 * KIB };

static struct processes processes;
static volatile sig_atomic_t is_stopped;

struct wishes {
    const char *address, *folder, *limit;
};

static void take_flag(int flag, const char *value, void *context)
{
    struct wishes *wishes = context;
    if (flag == LISTEN_FLAG)
        set_once(&wishes->address, "--listen", value);
    else if (flag == SAVE_FLAG)
        set_once(&wishes->folder, "--save", value);
    else if (flag == SAVE_LIMIT_FLAG)
        set_once(&wishes->limit, "--save-limit", value);
    else if (flag == HOST_FLAG)
        allow_hosts(value);
    else
        processes.includes_all = true;
}

/* A program's name would stand for today's processes only, which is not what a server is for. */
static void name_processes(const char **words)
{
    struct arena arena = { 0 };
    struct list chosen = { 0 };
    for (const char **word = words; *word; word++) {
        if (is_list_of_ids(*word))
            choose_processes(*word, &chosen, &arena);
        else if ((*word)[strspn(*word, ID_SEPARATORS)])
            GIVE_UP("bad process id \"", *word, "\": expected a number" SEE_HELP);
    }
    if (processes.includes_all == (chosen.count != 0))
        GIVE_UP("give either process ids or --all" SEE_HELP);
    for (size_t i = 0; i < chosen.count; i++)
        name_process(&processes, chosen.items[i]);
    pfa_arena_free(&arena);
    free(words);
}

static void prepare_saving(const struct wishes *wishes)
{
    uint64_t limit = DEFAULT_SAVE_LIMIT;
    char *text = wishes->limit ? checked(strdup(wishes->limit)) : NULL;
    if (text && !wishes->folder)
        GIVE_UP("--save-limit needs --save DIR" SEE_HELP);
    if (text && (!pfa_parse_size(pfa_trim(text), &limit) || limit < LEAST_SAVE_LIMIT))
        GIVE_UP("bad --save-limit \"", wishes->limit, "\": expected a size from 16k, such as 1G");
    free(text);
    processes.are_saved = wishes->folder != NULL;
    if (wishes->folder)
        open_archive(wishes->folder, limit);
}

static void explain_empty_start(void)
{
    if (processes.includes_all) {
        TELL("no readable process runs on profalloc yet. Reading one takes ptrace's permission");
        return;
    }
    const struct process *named = &processes.items[0];
    GIVE_UP("nothing to serve in process ", new_text("%d", named->listed.id),
            " or below it: ", named->problem ? named->problem : "it has ended");
}

static void stop(int signal)
{
    is_stopped = signal;
}

static bool keep_serving(void)
{
    notice_endings(&processes);
    finish_endings();
    return !is_stopped;
}

int serve_action(int count, char **arguments)
{
    static const struct service service = {
        .answer = answer_request,
        .release = release_pending,
        .keep_serving = keep_serving,
        .request_nanoseconds = 5 * (uint64_t)NANOSECONDS_PER_SECOND,
        .response_nanoseconds = 30 * (uint64_t)NANOSECONDS_PER_SECOND,
    };
    static struct readings first;
    static const struct syntax syntax = { help, "-:h", flags, take_flag };
    struct wishes wishes = { 0 };
    char *url;
    name_processes(read_words_and_flags(count, arguments, &syntax, &wishes));
    int listener = open_listener(wishes.address ? wishes.address : "6060", &url);
    prepare_saving(&wishes);
    /* First, since the symbolizer may take longer than a process has left. */
    if (processes.are_saved)
        start_keeper(&processes);
    update_processes(&processes);
    first = read_processes(&processes, NULL);
    if (first.readable_count == 0)
        explain_empty_start();
    begin_answers(&processes, &first, is_on_loopback(listener) || has_allowed_hosts());

    /* A container's first process gets no signal for which it has no handler. */
    const struct sigaction stopping = { .sa_handler = stop, .sa_flags = SA_RESTART };
    sigaction(SIGTERM, &stopping, NULL);
    sigaction(SIGINT, &stopping, NULL);
    TELL("serving at ", url);
    free(url);
    serve_connections(listener, &service);
    if (processes.are_saved)
        stop_keeper();
    finish_endings();
    return EXIT_SUCCESS;
}
