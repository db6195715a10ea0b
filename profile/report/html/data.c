/* Packs a snapshot into tuples, a fraction of the size of the .json format, so that a page of
 * 50,000 sites opens at once. Each tuple's order here is the order in scripts/data/. */
#include "profile/report/html/data.h"

#include "profile/inspect/snapshot/scan.h"
#include "profile/report/json_writer.h"
#include "profile/support/text_set.h"

enum { AMOUNT_DECIMALS = 2, TIME_DECIMALS = 9, NO_INDEX = -1 };

#define WRITE_EACH(json, key, items, count, write_item) \
    do {                                                \
        pfa_json_open(json, key, '[');                  \
        for (size_t i = 0; i < (count); i++)            \
            write_item(json, (items)[i]);               \
        pfa_json_close(json, ']');                      \
    } while (0)

#define WRITE_NUMBERS(json, decimals, ...) \
    write_numbers(json, (double[]){ __VA_ARGS__ }, COUNT_OF(((double[]){ __VA_ARGS__ })), decimals)

/* Leaves out the zeros at the end. */
static void write_numbers(struct json *json, const double *values, size_t count, unsigned decimals)
{
    while (count != 0 && values[count - 1] == 0)
        count--;
    pfa_json_open(json, NULL, '[');
    for (size_t i = 0; i < count; i++)
        pfa_json_number(json, NULL, values[i], decimals);
    pfa_json_close(json, ']');
}

/* For a value that may be NO_INDEX, or a thread number, whose special values come out negative. */
static void write_signed(struct json *json, int64_t value)
{
    pfa_json_number(json, NULL, (double)value, 0);
}

static void write_amount(struct json *json, const struct profalloc_amount *amount)
{
    WRITE_NUMBERS(json, AMOUNT_DECIMALS, amount->bytes, amount->count, (double)amount->samples,
                  amount->bytes_margin, amount->count_margin);
}

static void write_usage(struct json *json, const char *key, const struct profalloc_usage *usage)
{
    pfa_json_open(json, key, '[');
    write_amount(json, &usage->live);
    write_amount(json, &usage->allocated);
    write_amount(json, &usage->live_since_mark);
    write_amount(json, &usage->allocated_since_mark);
    write_amount(json, &usage->change);
    write_amount(json, &usage->at_peak);
    write_amount(json, &usage->pinned);
    write_amount(json, &usage->unreachable);
    write_amount(json, &usage->directly_unreachable);
    WRITE_NUMBERS(json, 0, (double)usage->smallest_live, (double)usage->largest_live,
                  (double)usage->smallest_allocated, (double)usage->largest_allocated);
    WRITE_NUMBERS(json, TIME_DECIMALS, usage->mean_lifetime, usage->mean_age, usage->oldest_age);
    pfa_json_close(json, ']');
}

static void write_bucket(struct json *json, const struct profalloc_bucket *bucket)
{
    pfa_json_open(json, NULL, '[');
    pfa_json_unsigned(json, NULL, bucket->from_size);
    pfa_json_unsigned(json, NULL, bucket->to_size);
    write_amount(json, &bucket->live);
    write_amount(json, &bucket->allocated);
    pfa_json_close(json, ']');
}

static void write_stack(struct json *json, const struct profalloc_stack *stack)
{
    if (!stack) {
        json_null(json, NULL);
        return;
    }
    /* A recursive stack has its origin more than once. */
    const struct profalloc_frame *origin = stack->origin ? stack->origin : stack->heading;
    size_t depth = 0;
    while (depth < stack->frame_count && stack->frames[depth] != origin)
        depth++;

    pfa_json_open(json, NULL, '[');
    pfa_json_open(json, NULL, '[');
    for (size_t i = 0; i < stack->frame_count; i++)
        pfa_json_unsigned(json, NULL, stack->frames[i]->index);
    pfa_json_close(json, ']');
    pfa_json_unsigned(json, NULL, depth < stack->frame_count ? depth : 0);
    pfa_json_boolean(json, NULL, stack->is_truncated);
    pfa_json_boolean(json, NULL, stack->is_folded);
    pfa_json_boolean(json, NULL, stack->is_too_deep);
    pfa_json_close(json, ']');
}

static void write_part(struct json *json, const struct profalloc_part *part)
{
    const struct profalloc_usage *usage = part->usage;
    WRITE_NUMBERS(json, 0, (double)part->thread->index, (double)part->type->index,
                  usage->live.bytes, usage->allocated.bytes, usage->at_peak.bytes,
                  usage->change.bytes, usage->unreachable.bytes);
}

static void write_site(struct json *json, const struct profalloc_site *site)
{
    pfa_json_open(json, NULL, '[');
    write_stack(json, site->stack);
    write_usage(json, NULL, site->usage);
    WRITE_EACH(json, NULL, site->buckets, site->bucket_count, write_bucket);
    WRITE_EACH(json, NULL, site->parts, site->part_count, write_part);
    pfa_json_close(json, ']');
}

static void write_type(struct json *json, const struct profalloc_type *type)
{
    pfa_json_open(json, NULL, '[');
    pfa_json_string(json, NULL, type->name);
    pfa_json_unsigned(json, NULL, type->size_class);
    write_usage(json, NULL, type->usage);
    pfa_json_close(json, ']');
}

static void write_thread(struct json *json, const struct profalloc_thread *thread)
{
    pfa_json_open(json, NULL, '[');
    write_signed(json, (int64_t)thread->number);
    pfa_json_string(json, NULL, thread->name);
    write_signed(json, thread->system_id);
    pfa_json_boolean(json, NULL, thread->has_ended);
    write_signed(json, (int64_t)thread->parent_number);
    pfa_json_string(json, NULL, thread->parent_name);
    write_stack(json, thread->created_at);
    write_usage(json, NULL, thread->usage);
    pfa_json_close(json, ']');
}

static void write_module(struct json *json, const struct profalloc_module *module)
{
    pfa_json_open(json, NULL, '[');
    pfa_json_string(json, NULL, module->path);
    pfa_json_boolean(json, NULL, module->is_unloaded);
    pfa_json_string(json, NULL, module->build_id);
    pfa_json_close(json, ']');
}

static void write_moment(struct json *json, const struct profalloc_moment *moment)
{
    pfa_json_open(json, NULL, '[');
    pfa_json_number(json, NULL, moment->time, TIME_DECIMALS);
    pfa_json_number(json, NULL, moment->bytes, 0);
    if (moment->site)
        pfa_json_unsigned(json, NULL, moment->site->index);
    pfa_json_close(json, ']');
}

static void write_mapping_site(struct json *json, const struct profalloc_mapping_site *site)
{
    pfa_json_open(json, NULL, '[');
    write_stack(json, site->stack);
    pfa_json_unsigned(json, NULL, site->mapped);
    pfa_json_unsigned(json, NULL, site->resident);
    pfa_json_unsigned(json, NULL, site->count);
    pfa_json_close(json, ']');
}

static void write_share(struct json *json, const struct holder_share *share)
{
    pfa_json_open(json, NULL, '[');
    pfa_json_unsigned(json, NULL, share->site->index);
    write_amount(json, &share->amount);
    pfa_json_close(json, ']');
}

static void write_step(struct json *json, const struct chain_step *step)
{
    pfa_json_open(json, NULL, '[');
    pfa_json_unsigned(json, NULL, step->offset);
    pfa_json_address(json, NULL, step->address);
    pfa_json_unsigned(json, NULL, step->size);
    pfa_json_string(json, NULL, step->name);
    pfa_json_close(json, ']');
}

static void write_holder(struct json *json, const struct holder *holder)
{
    pfa_json_open(json, NULL, '[');
    pfa_json_string(json, NULL, holder->kind);
    pfa_json_string(json, NULL, holder->name);
    pfa_json_unsigned(json, NULL, holder->retained);
    pfa_json_unsigned(json, NULL, holder->chunks);
    WRITE_EACH(json, NULL, holder->shares, holder->share_count, write_share);
    WRITE_EACH(json, NULL, holder->chain, holder->step_count, write_step);
    WRITE_EACH(json, NULL, holder->holders, holder->holder_count, write_holder);
    pfa_json_close(json, ']');
}

static void write_scan(struct json *json, const struct profalloc_scan *scan)
{
    pfa_json_open(json, "scan", '[');
    pfa_json_number(json, NULL, scan->stopped_seconds, TIME_DECIMALS);
    WRITE_NUMBERS(json, 0, (double)scan->unreachable.bytes, (double)scan->unreachable.chunks);
    WRITE_NUMBERS(json, 0, (double)scan->directly_unreachable.bytes,
                  (double)scan->directly_unreachable.chunks);
    WRITE_EACH(json, NULL, scan->holders, scan->holder_count, write_holder);
    pfa_json_close(json, ']');
}

/* Many frames share a function or a file, so each name is written once, in "texts". */
static int64_t index_of_text(struct arena *scratch, struct text_set *texts, const char *text)
{
    const struct text_entry *entry =
        text ? pfa_text_set_add(scratch, texts, text, strlen(text)) : NULL;
    return entry ? (int64_t)entry->index : NO_INDEX;
}

static void write_text_entry(struct json *json, const struct text_entry *entry)
{
    pfa_json_string(json, NULL, entry->text);
}

static void write_frames(struct json *json, const struct profalloc_snapshot *snapshot,
                         struct arena *scratch)
{
    struct text_set texts = { 0 };
    pfa_json_open(json, "frames", '[');
    for (size_t i = 0; i < snapshot->frame_count; i++) {
        const struct profalloc_frame *frame = snapshot->frames[i];
        pfa_json_open(json, NULL, '[');
        write_signed(json, index_of_text(scratch, &texts, frame->function));
        write_signed(json, index_of_text(scratch, &texts, frame->file));
        pfa_json_unsigned(json, NULL, frame->line);
        write_signed(json, frame->module ? (int64_t)frame->module->index : NO_INDEX);
        pfa_json_unsigned(json, NULL, frame->module ? frame->offset : frame->address);
        pfa_json_boolean(json, NULL, frame->is_inlined);
        pfa_json_close(json, ']');
    }
    pfa_json_close(json, ']');
    WRITE_EACH(json, "texts", texts.entries.items, texts.entries.count, write_text_entry);
}

static void write_process(struct json *json, const struct profalloc_snapshot *snapshot)
{
    pfa_json_open(json, "process", '{');
    pfa_json_number(json, "id", (double)snapshot->process_id, 0);
    pfa_json_string(json, "command", snapshot->command);
    pfa_json_number(json, "startTime", snapshot->start_time, AMOUNT_DECIMALS);
    pfa_json_number(json, "time", snapshot->time, TIME_DECIMALS);
    pfa_json_number(json, "markTime", snapshot->mark_time, TIME_DECIMALS);
    pfa_json_unsigned(json, "sampleRate", snapshot->sample_rate);
    pfa_json_boolean(json, "isExact", snapshot->is_exact);
    pfa_json_boolean(json, "hasGaps", snapshot->has_gaps);
    pfa_json_boolean(json, "isFromCore", snapshot->is_from_core);
    pfa_json_unsigned(json, "lostSamples", snapshot->lost_samples);
    pfa_json_unsigned(json, "lostStacks", snapshot->lost_stacks);
    pfa_json_unsigned(json, "foldedSamples", snapshot->folded_samples);
    pfa_json_number(json, "peakProcessId", (double)snapshot->peak_process_id, 0);
    pfa_json_close(json, '}');
}

static void write_memory(struct json *json, const struct profalloc_memory *memory)
{
    pfa_json_open(json, "memory", '{');
    pfa_json_unsigned(json, "resident", memory->resident);
    pfa_json_unsigned(json, "live", memory->live);
    pfa_json_unsigned(json, "rounding", memory->rounding);
    pfa_json_unsigned(json, "slabFree", memory->slab_free);
    pfa_json_unsigned(json, "cached", memory->cached);
    pfa_json_unsigned(json, "metadata", memory->metadata);
    pfa_json_unsigned(json, "outside", memory->outside);
    pfa_json_unsigned(json, "untouched", memory->untouched);
    pfa_json_unsigned(json, "stacks", memory->stacks);
    pfa_json_unsigned(json, "files", memory->files);
    pfa_json_unsigned(json, "shared", memory->shared);
    pfa_json_unsigned(json, "anonymous", memory->anonymous);
    pfa_json_close(json, '}');
}

void pfa_html_write_data(struct writer *out, const struct profalloc_snapshot *snapshot,
                         struct arena *scratch)
{
    struct json *json = &(struct json){ .out = out };
    pfa_json_open(json, NULL, '{');
    write_process(json, snapshot);
    write_memory(json, snapshot->memory);
    write_usage(json, "total", snapshot->total);
    write_frames(json, snapshot, scratch);
    WRITE_EACH(json, "modules", snapshot->modules, snapshot->module_count, write_module);
    WRITE_EACH(json, "sites", snapshot->sites, snapshot->site_count, write_site);
    WRITE_EACH(json, "types", snapshot->types, snapshot->type_count, write_type);
    WRITE_EACH(json, "threads", snapshot->threads, snapshot->thread_count, write_thread);
    WRITE_EACH(json, "buckets", snapshot->buckets, snapshot->bucket_count, write_bucket);
    WRITE_EACH(json, "timeline", snapshot->timeline, snapshot->timeline_count, write_moment);
    WRITE_EACH(json, "peaks", snapshot->peaks, snapshot->peak_count, write_moment);
    WRITE_EACH(json, "mappingSites", snapshot->mapping_sites, snapshot->mapping_site_count,
               write_mapping_site);
    if (snapshot->scan)
        write_scan(json, snapshot->scan);
    pfa_json_close(json, '}');
}
