/* The root, and the note that points to it. */
#include "profile/record/root.h"

#include "alloc/base/metadata.h"
#include "alloc/heap/registry.h"
#include "alloc/pages/segment.h"
#include "profile/record/history.h"
#include "profile/record/mappings/mapping_table.h"
#include "profile/record/peak.h"
#include "profile/record/sampler.h"
#include "profile/record/summaries.h"
#include "profile/record/tags.h"
#include "profile/record/timeline.h"
#include "profile/record/unwind/module_records.h"

#include <string.h>
#include <time.h>

#define TEXT_OF(value) #value
#define EXPANDED_TEXT_OF(value) TEXT_OF(value)

/* A distance needs no relocation, so the note stays in the file's first page, which cores keep. */
__asm__(".pushsection .note.profalloc, \"a\", %note\n"
        ".balign 4\n"
        ".long 2f - 1f, 4, " EXPANDED_TEXT_OF(ROOT_NOTE_TYPE) "\n"
                                                              "1: .asciz \"" ROOT_NOTE_NAME "\"\n"
                                                              "2: .balign 4\n"
                                                              ".long pfa_root - .\n"
                                                              ".popsection");

/* Not a constant, since cores leave those out. */
static struct description description;

__attribute__((used)) struct root pfa_root = {
    .version = RECORDS_VERSION,
    .heaps = &pfa_heap_pool,
    .slabs = &pfa_slab_pool,
    .segments = &pfa_segments,
    .metadata_blocks = &pfa_metadata_blocks,
    .accounts = &pfa_account_pool,
    .summaries = &pfa_summary_pool,
    .threads = &pfa_thread_pool,
    .thread_starts = &pfa_thread_start_pool,
    .stacks = &pfa_stack_record_pool,
    .first_unseen = &pfa_first_unseen,
    .fold_sequence = &pfa_fold_sequence,
    .time_origin = &pfa_origin,
    .mark = &pfa_mark,
    .tags = pfa_tags,
    .timeline = &pfa_timeline,
    .sampling_history = &pfa_sampling_history,
    .sampling_rate = &pfa_sampling_rate,
    .peak = &pfa_peak,
    .modules = &pfa_module_table,
    .mappings = &pfa_mapping_table,
    .description = &description,
};

void pfa_root_start(int argument_count, char **arguments)
{
    struct timespec date = { 0 };
    uint64_t origin = pfa_time_origin();
    clock_gettime(CLOCK_REALTIME, &date);
    pfa_root.start_date = (uint64_t)date.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)date.tv_nsec -
                          (pfa_os_time() - origin);
    if (argument_count > 0 && arguments[argument_count - 1]) {
        pfa_root.arguments = arguments[0];
        pfa_root.arguments_end = strchr(arguments[argument_count - 1], '\0');
    }
    pfa_describe(&description);
    atomic_signal_fence(memory_order_release); /* A stopped process shows both or no id. */
    pfa_root.process_id = pfa_os_process_id();
}

void pfa_root_after_fork_in_child(void)
{
    pfa_root.process_id = pfa_os_process_id();
}
