/* The command line of `profalloc top`, and its terminal. */
#include "profile/command/top/round.h"

#include "alloc/base/os.h"
#include "profile/command/host/watch.h"
#include "profile/command/query/query.h"

#include <errno.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/ioctl.h>
#include <termios.h>

/* The terminal's second screen, without a cursor. */
#define ENTER_SCREEN "\033[?1049h\033[?25l"
#define LEAVE_SCREEN "\033[?25h\033[?1049l"
#define TO_TOP "\033[H"

#define DEFAULT_PERIOD ((uint64_t)NANOSECONDS_PER_SECOND)
#define REFRESH_PERIOD (2 * (uint64_t)NANOSECONDS_PER_SECOND)

static const char help[] =
    "Usage: profalloc top [PID|NAME]... [--for TIME]\n"
    "List the processes that run on profalloc, or those given and their descendants,\n"
    "the fastest-growing first. They are read without being stopped.\n"
    "On a terminal it refreshes until you press q. Into a pipe it prints once.\n"
    "\n"
    "      --for TIME  measure growth for this long, and print once (default 1s)\n"
    "  -h, --help      print this help\n"
    "\n"
    "  GROWTH  of the RSS and of the heap, since top began\n"
    "  LIMIT   the RSS as a share of the limit of the process's cgroup\n"
    "  LINE    the source line that grew most, or else holds most\n"
    "\n"
    "Example:\n"
    "  sudo profalloc top --for 30s\n"
    "\n"
    "The exit status is 0, or 2 after a failure. See profalloc(1).\n";

enum { FOR_FLAG = 256 };

static const struct option flags[] = {
    { "for", required_argument, NULL, FOR_FLAG },
    { "help", no_argument, NULL, 'h' },
    { NULL, 0, NULL, 0 },
};

static volatile sig_atomic_t is_stopped, is_suspended;
static struct termios usual_mode;
static bool has_keyboard;

static void take_flag(int flag, const char *value, void *period)
{
    (void)flag;
    set_once(period, "--for", value);
}

static void note_signal(int signal)
{
    if (signal == SIGTSTP)
        is_suspended = true;
    else if (signal != SIGWINCH)
        is_stopped = true;
}

static void catch_signal(int signal)
{
    sigaction(signal, &(struct sigaction){ .sa_handler = note_signal, .sa_flags = SA_RESTART },
              NULL);
}

static struct screen_size size_of_screen(void)
{
    struct winsize size = { 0 };
    ioctl(STDOUT_FILENO, TIOCGWINSZ, &size);
    return (struct screen_size){ size.ws_col != 0 ? size.ws_col : SIZE_MAX,
                                 size.ws_row != 0 ? size.ws_row : SIZE_MAX };
}

static void enter_screen(void)
{
    has_keyboard = tcgetattr(STDIN_FILENO, &usual_mode) == 0;
    struct termios mode = usual_mode;
    mode.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    mode.c_cc[VMIN] = 1;
    if (has_keyboard)
        tcsetattr(STDIN_FILENO, TCSANOW, &mode);
    (void)fputs(ENTER_SCREEN TO_TOP "Reading the processes.", stdout);
    (void)fflush(stdout);
}

static void leave_screen(void)
{
    (void)fputs(LEAVE_SCREEN, stdout);
    (void)fflush(stdout);
    if (has_keyboard)
        tcsetattr(STDIN_FILENO, TCSAFLUSH, &usual_mode);
}

/* Draws the round again after each key and signal, so that it follows the window's size. */
static void show_until(const struct round *round, uint64_t end)
{
    for (uint64_t now; !is_stopped && (now = pfa_os_time()) < end;) {
        if (is_suspended) {
            is_suspended = false;
            leave_screen();
            (void)raise(SIGSTOP);
            enter_screen();
        }
        (void)fputs(TO_TOP, stdout);
        print_round(stdout, round, size_of_screen(), true);
        (void)fflush(stdout);
        struct pollfd keyboard = { has_keyboard ? STDIN_FILENO : -1, POLLIN, 0 };
        char key = 0;
        if (poll(&keyboard, 1, (int)((end - now) / NANOSECONDS_PER_MILLISECOND) + 1) > 0 &&
            (read(STDIN_FILENO, &key, 1) <= 0 || key == 'q' || key == 'Q'))
            is_stopped = true;
    }
}

static void refresh_until_quit(struct survey_of_host *survey)
{
    static const int signals[] = { SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGTSTP, SIGWINCH };
    static char buffer[64 * KIB];
    for (size_t i = 0; i < COUNT_OF(signals); i++)
        catch_signal(signals[i]);
    (void)setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    enter_screen();
    (void)atexit(leave_screen);
    for (uint64_t period = DEFAULT_PERIOD; !is_stopped; period = REFRESH_PERIOD) {
        struct round round = take_round(survey);
        show_until(&round, pfa_os_time() + period);
        pfa_arena_free(&round.arena);
    }
}

/* Ctrl-C cuts the period short. */
static void print_once(struct survey_of_host *survey, uint64_t period)
{
    struct round round = take_round(survey);
    pfa_arena_free(&round.arena);
    catch_signal(SIGINT);
    for (uint64_t start = pfa_os_time(); !is_stopped && pfa_os_time() - start < period;)
        sleep_until(start + LESSER(period, UINT64_MAX - start));
    round = take_round(survey);
    print_round(stdout, &round, (struct screen_size){ size_of_screen().width, SIZE_MAX }, false);
    pfa_arena_free(&round.arena);
    if (fflush(stdout) != 0 && errno != EPIPE)
        GIVE_UP("cannot write to stdout: ", strerror(errno));
}

int top_action(int count, char **arguments)
{
    static const struct syntax syntax = { help, "-:h", flags, take_flag };
    static struct survey_of_host survey;
    static struct arena arena;
    const char *period = NULL, *terminal = getenv("TERM");
    const char **words = read_words_and_flags(count, arguments, &syntax, &period);
    for (const char **word = words; *word; word++) {
        if (!choose_processes(*word, &survey.chosen, &arena))
            GIVE_UP("no process is named \"", *word, "\": give a process id or a program's name");
    }
    free(words);
    if (!period && isatty(STDOUT_FILENO) && !(terminal && strcmp(terminal, "dumb") == 0))
        refresh_until_quit(&survey);
    else
        print_once(&survey, period ? parse_period(period) : DEFAULT_PERIOD);
    return EXIT_SUCCESS;
}
