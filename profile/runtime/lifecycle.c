/* The start of the process, and the ends of threads. */
#include "alloc/heap/registry.h"
#include "alloc/pages/release.h"
#include "profile/record/peak.h"
#include "profile/record/root.h"
#include "profile/record/sampler.h"
#include "profile/record/threads.h"
#include "profile/record/unwind/stack_depot.h"
#include "profile/runtime/dump/exit_scan.h"
#include "profile/runtime/guard/fault_signal.h"
#include "profile/runtime/interposition.h"
#include "profile/runtime/options/settings.h"
#include "profile/runtime/triggers/triggers.h"

void pfa_profiler_thread_ends(void)
{
    pfa_thread_end();
}

static void start(int argument_count, char **arguments, char **environment)
{
    struct own_work guard = pfa_report_begin();
    pfa_root_start(argument_count, arguments);
    pfa_peak_enter_process();
    pfa_options_load(environment);
    pfa_allows_huge_pages = pfa_options.uses_huge_pages;
    pfa_interposition_start();
    pfa_find_libcs_page_calls();
    pfa_registry_start();
    pfa_capture_start();
    pfa_thread_create_start();
    current_thread();
    pfa_sampler_start();
    pfa_fork_start();
    pfa_exit_scan_start();
    pfa_triggers_start(environment);
    pfa_fault_handler_start();
    pfa_report_end(guard);
}

/* Before every other constructor, by -z initfirst in the shared library. */
#ifdef PFA_ARCHIVE
#define START_SECTION ".preinit_array"
#else
#define START_SECTION ".init_array"
#endif
__attribute__((used, section(START_SECTION))) static __typeof__(start) *const start_entry = start;
