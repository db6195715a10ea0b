/* The profalloc command: runs a program with the library preloaded, and says what came of it. */
#include "profile/command/arguments.h"
#include "profile/command/child.h"
#include "profile/command/diagnosis.h"
#include "profile/command/summary.h"

int main(int count, char **arguments)
{
    struct request request = read_arguments(count, arguments);
    struct workspace workspace = create_workspace();
    struct ending ending;
    bool has_run = run_child(&request, &workspace, &ending);
    struct log log = read_log(workspace.log);
    remove_workspace(&workspace);
    if (has_run) {
        print_brief_reports(&log, ending.process_id);
        print_written_files(&log);
        explain_missing_profile(request.command[0], &ending, &log);
    }
    end_as_child_did(&ending);
}
