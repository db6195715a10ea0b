/* The command line of `profalloc serve`, and its start. */
#include "profile/command/serve/serve.h"

#include "profile/command/arguments.h"
#include "profile/command/inspect/inspect.h"
#include "profile/command/serve/answers.h"
#include "profile/command/serve/host_names.h"
#include "profile/command/serve/listener.h"
#include "profile/runtime/options/values.h"

#include <signal.h>

#define SEE_HELP " (see profalloc serve --help)"

static const char help[] =
    "Usage: profalloc serve PID... [--listen [ADDRESS:]PORT]\n"
    "  or:  profalloc serve --all [--listen [ADDRESS:]PORT]\n"
    "Serve the heaps of running processes, and of their descendants, over HTTP.\n"
    "\n"
    "      --listen ADDRESS:PORT  where to listen (default 127.0.0.1:6060). Port 0\n"
    "                             picks a free one. There is no authentication\n"
    "      --allow-host NAME      also answer to this name, such as a proxy's; may be\n"
    "                             repeated. On loopback, other names are refused\n"
    "      --all                  serve every readable process that runs on profalloc,\n"
    "                             also those that start later\n"
    "  -h, --help                 print this help\n"
    "\n"
    "  /                    the HTML report, with growth since serving began\n"
    "  /metrics             for Prometheus\n"
    "  /debug/pprof/heap    for pprof, Grafana Alloy and Parca, as Go's are.\n"
    "  /debug/pprof/allocs  ?seconds=N gives the change over that time\n"
    "Figures are summed over the processes; ?pid=N picks one.\n"
    "\n"
    "Example:\n"
    "  profalloc serve $(cat /run/nginx.pid) &\n"
    "  go tool pprof -top http://127.0.0.1:6060/debug/pprof/heap\n"
    "\n"
    "The exit status is 0 after SIGTERM or SIGINT, and 2 if it cannot start.\n"
    "See profalloc(1).\n";

enum { PROCESS_WORD = 1, LISTEN_FLAG = 256, ALL_FLAG, HOST_FLAG };

static const struct option flags[] = {
    { "listen", required_argument, NULL, LISTEN_FLAG },
    { "all", no_argument, NULL, ALL_FLAG },
    { "allow-host", required_argument, NULL, HOST_FLAG },
    { "help", no_argument, NULL, 'h' },
    { NULL, 0, NULL, 0 },
};

static struct processes processes;
static volatile sig_atomic_t is_stopped;

/* One word may hold several, as pidof and pgrep print them. */
static void name_processes(const char *argument)
{
    char *list = checked(strdup(argument));
    for (char *rest = list, *word; (word = strsep(&rest, ", \t\n"));) {
        uint64_t id = 0;
        if (*word && (!pfa_parse_number(word, &id) || id == 0 || id > INT_MAX))
            GIVE_UP("bad process id \"", word, "\": expected a number" SEE_HELP);
        if (*word && !name_process(&processes, (int)id))
            GIVE_UP("there is no process ", word);
    }
    free(list);
}

/* Returns the value of --listen. */
static const char *read_serve_arguments(int count, char **arguments)
{
    const char *address = NULL;
    optind = 0;
    for (;;) {
        const char *word = arguments[GREATER(optind, 1)];
        int flag = getopt_long(count, arguments, "-:h", flags, NULL);
        if (flag == -1)
            break;
        if (flag == PROCESS_WORD)
            name_processes(optarg);
        else if (flag == LISTEN_FLAG)
            set_once(&address, "--listen", optarg);
        else if (flag == ALL_FLAG)
            processes.includes_all = true;
        else if (flag == HOST_FLAG)
            allow_hosts(optarg);
        else if (flag == 'h')
            print_and_exit(help);
        else
            GIVE_UP(flag == ':' ? "no value for " : "unknown option ", word, SEE_HELP);
    }
    for (int i = optind; i < count; i++)
        name_processes(arguments[i]);
    if (processes.includes_all == (processes.count != 0))
        GIVE_UP("give either process ids or --all" SEE_HELP);
    return address ? address : "6060";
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
    char *url;
    int listener = open_listener(read_serve_arguments(count, arguments), &url);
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
    return EXIT_SUCCESS;
}
