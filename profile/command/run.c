/* The steps of a run, in order. */

#include "profile/command/run.h"
#include "profile/command/command.h"
#include "profile/command/scan/scanned_source.h"

#include <sys/wait.h>

void run_action(int count, char **arguments)
{
    struct request request = read_arguments(count, arguments);
    struct workspace workspace = create_workspace();
    bool has_output =
        request.values[SETTING_OUTPUT] || getenv(pfa_settings[SETTING_OUTPUT].variable);
    int scanner = request.scans_at_exit ? start_scanner(&workspace, !has_output) : 0;
    char *go_folder = keep_peak_of_go(&request, &workspace);
    struct ending ending;
    bool has_run = run_child(&request, &workspace, &ending);
    if (scanner != 0)
        end_scanner(scanner);
    struct log log = read_log(workspace.log);
    struct log scans = scanner != 0 ? read_log(workspace.scan_log) : (struct log){ 0 };
    bool has_go_report =
        go_folder && report_peak_of_go(go_folder, &request, &log, ending.process_id);
    remove_workspace(&workspace);
    if (has_run) {
        tell_of_unseen_children(&log, ending.process_id);
        print_brief_reports(&log, ending.process_id);
        if (scanner != 0)
            print_scans(&scans, &log, ending.process_id);
        bool has_faults = print_faults(&log, scanner != 0 ? &scans : &log);
        print_written_files(&log);
        if (!has_go_report)
            explain_missing_profile(request.command[0], &ending, &log);
        /* The command's own failure says more. */
        if (has_faults && ending.status == 0)
            ending.status = W_EXITCODE(EXIT_FAULT, 0);
        if (!has_kept_promises(ending.promised, &log, ending.process_id) && ending.status == 0)
            ending.status = W_EXITCODE(EXIT_OWN_FAILURE, 0);
    }
    end_as_child_did(&ending);
}
