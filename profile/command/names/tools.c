/* Sets symbolizing up for the command, which has no C++ runtime. Without c++filt, a child borrows
 * the demangler of this machine's libstdc++: a target's symbols could crash it or keep it busy. */
#include "profile/command/command.h"
#include "profile/inspect/symbols/lookup.h"
#include "profile/runtime/options/values.h"
#include "profile/support/parse.h"

#include <dlfcn.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#define LARGEST_OUTPUT (256 * MIB)

enum { MOST_SECONDS = 10 };

static _Noreturn void answer(const struct tool_run *run, int output)
{
    setrlimit(RLIMIT_CORE, &(struct rlimit){ 0, 0 });
    setrlimit(RLIMIT_CPU, &(struct rlimit){ MOST_SECONDS, MOST_SECONDS });
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){ LARGEST_OUTPUT, LARGEST_OUTPUT });
    void *runtime = dlopen("libstdc++.so.6", RTLD_LAZY);
    char *(*demangle)(const char *, char *, size_t *, int *) =
        runtime ? dlsym(runtime, "__cxa_demangle") : NULL;
    if (!pfa_drop_privileges())
        _exit(EXIT_FAILURE);
    char buffer[4 * KIB];
    struct writer input =
        pfa_writer_to_descriptor(memfd_create("symbols", 0), buffer, sizeof buffer);
    run->write_input(&input, run->context);
    struct arena arena = { 0 };
    char *symbols = pfa_writer_flush(&input) == 0 ? pfa_read_whole(&arena, input.descriptor) : NULL;
    for (const char *symbol; demangle && symbols && (symbol = take_line(&symbols));) {
        /* A short symbol can describe a name that would fill the memory. */
        alarm(1);
        int status;
        char *name = demangle(symbol, NULL, NULL, &status);
        dprintf(output, "%s\n", name ? name : "");
        free(name);
    }
    _exit(EXIT_SUCCESS);
}

static char *demangle_in_child(struct arena *arena, const struct tool_run *run)
{
    int output = memfd_create("names", MFD_CLOEXEC);
    if (output < 0)
        return NULL;
    pid_t child = fork();
    if (child == 0)
        answer(run, output);
    if (child > 0)
        (void)TEMP_FAILURE_RETRY(waitpid(child, NULL, 0));
    char *answers = pfa_read_whole(arena, output);
    close(output);
    return answers;
}

__attribute__((constructor)) static void set_up_tools(void)
{
    pfa_tools_lose_privileges = true;
    pfa_spare_demangler = demangle_in_child;
    const struct setting *setting = &pfa_settings[SETTING_SYMBOLIZER];
    const char *choice = getenv(setting->variable);
    if (choice)
        setting->parse(pfa_trim(new_text("%s", choice)), &pfa_options);
}
