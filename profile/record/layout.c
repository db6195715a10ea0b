/* Sums up the layout of every record that is read from outside. test/profile/record/layout_test.c
 * fails when the sum changes, so that RECORDS_VERSION is not forgotten. */
#include "alloc/base/metadata.h"
#include "alloc/heap/heap.h"
#include "alloc/pages/segment.h"
#include "profile/record/mappings/record.h"
#include "profile/record/mark.h"
#include "profile/record/peak.h"
#include "profile/record/root.h"
#include "profile/record/sampler.h"
#include "profile/record/size_buckets.h"
#include "profile/record/tags.h"
#include "profile/record/threads.h"
#include "profile/record/timeline.h"
#include "profile/record/unwind/module_records.h"

#define SIZE(type) sizeof(struct type)
#define AT(type, field) offsetof(struct type, field)

/* clang-format off */
static const uint32_t facts[] = {
    SIZE(root), AT(root, heaps), AT(root, accounts), AT(root, mark), AT(root, peak),
    POOL_PAGE_SIZE, SIZE(pool), AT(pool, alignment), AT(pool, all), AT(pool_page, next), AT(pool_page, carved),
    SIZE(metadata_block), AT(metadata_block, size),
    AT(segments, all), SIZE(segment), SIZE(run), AT(segment, start), AT(segment, units),
    UNIT_SIZE, LARGE_LEAD, SMALL_CLASSES, SIZE(slab_window),
    SIZE(heap), AT(heap, tlabs), AT(heap, last_upkeep), SIZE(recent_stack),
    SIZE(tlab), AT(tlab, top), AT(tlab, next), AT(tlab, end), AT(tlab, sequence),
    SIZE(slab), AT(slab, start), AT(slab, size_class), AT(slab, free), AT(slab, sampled),
    AT(slab, header_table), AT(slab, segment), AT(slab, chunk_size), AT(slab, generation),
    AT(slab, grown.first_birth), AT(slab, grown.mean_birth),
    SIZE(header_row), SIZE(header_group), SIZE(chunk_header), AT(chunk_header, stack_id),
    AT(chunk_header, weight), AT(chunk_header, requested_size), AT(chunk_header, birth),
    SIZE(account), AT(account, key), AT(account, thread_number), AT(account, generation),
    AT(account, allocated), AT(account, bytes_variance), AT(account, count_variance),
    AT(account, smallest), AT(account, largest), AT(account, reached_peak), AT(account, reached_at),
    AT(account, own_frees), AT(account, own_at_peak), AT(account, other_frees),
    AT(account, other_frees_at_peak), AT(account, baseline), AT(frees, lifetime), AT(saved_sum, sum),
    AT(shared_sum, scaled_count), AT(shared_sum, samples), COUNT_SCALE, SIZE_BUCKETS,
    offsetof(union account_key, tag), offsetof(union account_key, size_class),
    offsetof(union account_key, bucket), SIZE(baseline), AT(baseline, live),
    SIZE(thread_record), AT(thread_record, ledger.number), AT(thread_record, name),
    AT(thread_record, parent_name), AT(thread_record, parent_number), AT(thread_record, system_id),
    AT(thread_record, creation_stack_id), AT(thread_record, state), AT(thread_record, handle),
    THREAD_FREE, THREAD_RUNNING, SIZE(thread_start), AT(thread_start, argument),
    SIZE(stack_record), AT(stack_record, id), AT(stack_record, depth), AT(stack_record, blocks),
    AT(stack_record, is_truncated), AT(stack_record, is_folded), AT(stack_record, is_too_deep),
    SIZE(frame_block), AT(frame_block, frames),
    MOST_TAGS, AT(tag, name), SIZE(mark), AT(mark, time),
    SIZE(timeline), AT(timeline, count), AT(timeline, bytes),
    SIZE(sampling_history), AT(sampling_history, has_gaps), AT(sampling_history, lost_stacks),
    SIZE(sampling_rate), AT(sampling_rate, is_widening), AT(sampling_rate, early_bytes),
    SIZE(peak_record), AT(peak_record, tipped), AT(peak_record, time), AT(peak_record, phase),
    AT(peak_record, shard_users), AT(peak_record, inherited), AT(peak_record, inherited_from),
    AT(peak_record, process_id), AT(peak_record, claimed), AT(peak_record, counted),
    AT(peak_record, shards), AT(peak_shard, rounding), PEAK_COUNTED,
    SIZE(module_table), AT(module_table, by_id), AT(module_table, wrappers), ID_PAGE_SIZE,
    AT(module_record, is_plugin), AT(module_record, landmarks), AT(module_record, landmark_words),
    SIZE(module), AT(module, latest_id), AT(module, start), AT(module, bias), AT(module, code_start),
    AT(module, path), AT(module, recorded_at), AT(module, is_main_program), AT(module, build_id),
    AT(module, first_id), AT(module, build_id_size), AT(module_record, landmark_count),
    FRAME_OFFSET_BITS, SIZE(mapping_record), AT(mapping_record, generation),
    AT(mapping_record, stack_id), AT(mapping_record, start), AT(mapping_record, end),
};
/* clang-format on */

uint32_t pfa_records_layout(void)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < COUNT_OF(facts); i++)
        sum = hash_word(sum + facts[i]);
    for (const struct size_class *each = pfa_size_classes; each < pfa_size_classes + SMALL_CLASSES;
         each++)
        sum = hash_word(hash_word(sum + each->chunk_size) + each->capacity);
    return (uint32_t)(sum >> 32);
}
