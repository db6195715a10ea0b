/* Runs child processes for the tests, and the other small services of support.h. */
#include "test/support/support.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    WATCHDOG_MILLISECONDS = 60 * 1000, /* far above what any child needs, even emulated */
    CANNOT_RUN = 127,
    SIGNALLED = 128,
};

#define PRELOAD "LD_PRELOAD=" BUILT("libprofalloc.so")

bool is_emulated(void)
{
    return RUNNER[0] != '\0';
}

const char *formatted(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    assert_true(length >= 0);
    return text;
}

/* Closes the descriptor. */
static const char *read_all(int descriptor, size_t *size)
{
    char *text;
    size_t length;
    char block[BUFSIZ];
    FILE *copy = open_memstream(&text, &length);
    assert_non_null(copy);
    for (ssize_t count; (count = read(descriptor, block, sizeof block)) > 0;)
        fwrite(block, 1, (size_t)count, copy);
    assert_int_equal(fclose(copy), 0);
    close(descriptor);
    if (size)
        *size = length;
    return text;
}

const char *read_file(const char *path, size_t *size)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0)
        fail_msg("cannot read %s: %s", path, strerror(errno));
    return read_all(descriptor, size);
}

static char scratch[] = P_tmpdir "/profalloc-test-XXXXXX";
static pid_t scratch_owner;

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    return remove(path);
}

__attribute__((destructor)) static void remove_scratch(void)
{
    if (scratch_owner == getpid())
        nftw(scratch, remove_entry, FOPEN_MAX, FTW_DEPTH | FTW_PHYS);
}

const char *scratch_directory(void)
{
    if (!scratch_owner) {
        assert_non_null(mkdtemp(scratch));
        scratch_owner = getpid();
    }
    return scratch;
}

const char *scratch_path(const char *name)
{
    return formatted("%s/%s", scratch_directory(), name);
}

static void set_environment(const struct command *command)
{
    for (char **entry = environ; *entry;) {
        if (strncmp(*entry, "PROFALLOC_", strlen("PROFALLOC_")) == 0)
            unsetenv(formatted("%.*s", (int)strcspn(*entry, "="), *entry));
        else
            entry++;
    }
    /* The emulator is a host program, so it must pass the variable on without obeying it. */
    const char *preload = is_emulated() ? "QEMU_SET_ENV=" PRELOAD : PRELOAD;
    if (command->preload)
        putenv((char *)preload);
    if (command->shell) {
        setenv("BUILD", BUILD_DIRECTORY, true);
        setenv("CC", C_COMPILER, true);
        setenv("CXX", CXX_COMPILER, true);
        setenv("SCRATCH", scratch, true);
        setenv("RUNNER", RUNNER, true);
        setenv("PRELOAD", preload, true);
    }
    for (size_t i = 0; i < COMMAND_LIST_LENGTH && command->environment[i]; i++)
        putenv((char *)command->environment[i]);
}

static void execute(const struct command *command)
{
    const char *words[COMMAND_LIST_LENGTH + 5] = { 0 };
    size_t count = 0;
    if (command->shell) {
        words[count++] = "sh";
        words[count++] = "-c";
        words[count++] = command->shell;
    } else if (is_emulated()) {
        words[count++] = RUNNER;
    }
    words[count++] = command->shell ? "sh" : command->program;
    memcpy(words + count, command->arguments, sizeof command->arguments);
    execvp(words[0], (char **)words);
    perror(words[0]);
}

static _Noreturn void become(const struct command *command, int output, int errors)
{
    setpgid(0, 0);
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0 });
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    dup2(output, STDOUT_FILENO);
    dup2(errors, STDERR_FILENO);
    /* Otherwise cmocka's handlers would go on with the other tests in the child. */
    for (int number = 1; number < SIGRTMIN; number++)
        signal(number, SIG_DFL);
    set_environment(command);
    if (command->directory && chdir(command->directory) != 0) {
        perror(command->directory);
    } else if (command->function) {
        setenv("CMOCKA_TEST_ABORT", "1", true);
        command->function();
        fflush(NULL);
        _exit(0);
    } else {
        execute(command);
    }
    _exit(CANNOT_RUN);
}

/* Leaves the child unreaped, so that its id still names its process group and no other. */
static bool ends_in_time(pid_t child)
{
    for (unsigned waited = 0; waited < WATCHDOG_MILLISECONDS;) {
        siginfo_t end = { 0 };
        waitid(P_PID, (id_t)child, &end, WEXITED | WNOHANG | WNOWAIT);
        if (end.si_pid == child)
            return true;
        /* Waking costs processor time, so a slow child is looked at less often. */
        unsigned milliseconds = 1 + waited / 32;
        usleep(milliseconds * 1000);
        waited += milliseconds;
    }
    return false;
}

static void fail_showing(const struct command *command, const struct outcome *outcome,
                         const char *problem)
{
    const char *name = command->program ? command->program : command->shell;
    fprintf(stderr, "%s\n--- stdout:\n%s--- stderr:\n%s", name ? name : "(a function)",
            outcome->output, outcome->errors);
    fail_msg("the child %s with status %d", problem, outcome->status);
}

struct outcome run_command(const struct command *command)
{
    int output = memfd_create("stdout", MFD_CLOEXEC);
    int errors = memfd_create("stderr", MFD_CLOEXEC);
    assert_true(output >= 0 && errors >= 0);
    /* Several processes may share them. */
    fcntl(output, F_SETFL, O_APPEND);
    fcntl(errors, F_SETFL, O_APPEND);
    scratch_directory();
    fflush(NULL);
    pid_t child = fork();
    assert_true(child >= 0);
    if (child == 0)
        become(command, output, errors);

    bool has_ended = ends_in_time(child);
    kill(-child, SIGKILL);
    kill(child, SIGKILL);
    int status;
    assert_int_equal(waitpid(child, &status, 0), child);
    lseek(output, 0, SEEK_SET);
    lseek(errors, 0, SEEK_SET);
    struct outcome outcome = {
        .status = WIFEXITED(status) ? WEXITSTATUS(status) : SIGNALLED + WTERMSIG(status),
        .output = read_all(output, NULL),
        .errors = read_all(errors, NULL),
    };
    if (!has_ended)
        fail_showing(command, &outcome, "hung, and was killed");
    return outcome;
}

struct outcome run_command_ok(const struct command *command)
{
    struct outcome outcome = run_command(command);
    if (outcome.status != 0)
        fail_showing(command, &outcome, "ended");
    return outcome;
}

/* SplitMix64. */
uint64_t next_random(uint64_t *state)
{
    uint64_t word = *state += 0x9e3779b97f4a7c15;
    word = (word ^ (word >> 30)) * 0xbf58476d1ce4e5b9;
    word = (word ^ (word >> 27)) * 0x94d049bb133111eb;
    return word ^ (word >> 31);
}

size_t resident_bytes(void)
{
    /* Read without the heap, which is what the caller measures. */
    char status[BUFSIZ] = "";
    int descriptor = open("/proc/self/status", O_RDONLY | O_CLOEXEC);
    assert_true(read(descriptor, status, sizeof status - 1) > 0);
    close(descriptor);
    const char *line = strstr(status, "VmRSS:");
    assert_non_null(line);
    return strtoul(line + strlen("VmRSS:"), NULL, 10) * 1024;
}

void check_contains(const char *text, const char *part, bool expected, const char *file, int line)
{
    if (text && (strstr(text, part) != NULL) == expected)
        return;
    fprintf(stderr, "%s \"%s\" in:\n%s\n", expected ? "No" : "Unexpected", part,
            text ? text : "(NULL)");
    _fail(file, line);
}
