/* The profalloc command: picks the action. `run` preloads the library, and says what came of it. */
#include "profile/command/arguments.h"
#include "profile/command/child.h"
#include "profile/command/diagnosis.h"
#include "profile/command/inspect/inspect.h"
#include "profile/command/scan/at_exit.h"
#include "profile/command/serve/serve.h"
#include "profile/command/summary.h"

#include <string.h>

static _Noreturn void run_action(int count, char **arguments)
{
    struct request request = read_arguments(count, arguments);
    struct workspace workspace = create_workspace();
    bool has_output =
        request.values[SETTING_OUTPUT] || getenv(pfa_settings[SETTING_OUTPUT].variable);
    int scanner = request.scans_at_exit ? start_scanner(&workspace, !has_output) : 0;
    struct ending ending;
    bool has_run = run_child(&request, &workspace, &ending);
    if (scanner != 0)
        end_scanner(scanner);
    struct log log = read_log(workspace.log);
    struct log scans = scanner != 0 ? read_log(workspace.scan_log) : (struct log){ 0 };
    remove_workspace(&workspace);
    if (has_run) {
        print_brief_reports(&log, ending.process_id);
        if (scanner != 0)
            print_scans(&scans, &log, ending.process_id);
        print_written_files(&log);
        explain_missing_profile(request.command[0], &ending, &log);
    }
    end_as_child_did(&ending);
}

int main(int count, char **arguments)
{
    static const struct {
        const char *name;
        int (*perform)(int count, char **arguments);
    } actions[] = { { "report", report_action },
                    { "check", check_action },
                    { "serve", serve_action } };
    for (size_t i = 0; count > 1 && i < COUNT_OF(actions); i++) {
        if (strcasecmp(arguments[1], actions[i].name) == 0)
            return actions[i].perform(count - 1, arguments + 1);
        if (count > 2 && strcmp(arguments[1], "help") == 0 &&
            strcasecmp(arguments[2], actions[i].name) == 0)
            return actions[i].perform(2, (char *[]){ arguments[2], "--help", NULL });
    }
    run_action(count, arguments);
}
