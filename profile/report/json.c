/* The whole snapshot as JSON. Members have the names of the public structs' fields, and pointers
 * become indexes. docs/formats.md promises that none is ever renamed or removed. */
#include "profile/inspect/snapshot/scan.h"
#include "profile/report/formats.h"
#include "profile/report/json_writer.h"

enum { FORMAT_VERSION = 1 };
enum { BYTE_DECIMALS = 0, COUNT_DECIMALS = 3, TIME_DECIMALS = 9, DATE_DECIMALS = 6 };

/* Every function below is given the first member of one of these. */
struct document {
    struct json json;
    bool has_scan;
};

#define WRITE_ARRAY(json, key, items, count, write_item) \
    do {                                                 \
        pfa_json_open(json, key, '[');                   \
        for (size_t item = 0; item < (count); item++) {  \
            pfa_json_open(json, NULL, '{');              \
            write_item(json, (items)[item]);             \
            pfa_json_close(json, '}');                   \
        }                                                \
        pfa_json_close(json, ']');                       \
    } while (0)

#define WRITE_INDEX(json, key, target) write_index(json, key, (target) ? &(target)->index : NULL)

static void write_index(struct json *json, const char *key, const size_t *index)
{
    if (index)
        pfa_json_unsigned(json, key, *index);
    else
        json_null(json, key);
}

static void write_amount(struct json *json, const char *key, const struct profalloc_amount *amount)
{
    pfa_json_open(json, key, '{');
    pfa_json_number(json, "bytes", amount->bytes, BYTE_DECIMALS);
    pfa_json_number(json, "count", amount->count, COUNT_DECIMALS);
    pfa_json_number(json, "bytes_margin", amount->bytes_margin, BYTE_DECIMALS);
    pfa_json_number(json, "count_margin", amount->count_margin, COUNT_DECIMALS);
    pfa_json_unsigned(json, "samples", amount->samples);
    pfa_json_close(json, '}');
}

static void write_scanned_amount(struct json *json, const char *key,
                                 const struct profalloc_amount *amount)
{
    if (((struct document *)json)->has_scan)
        write_amount(json, key, amount);
    else
        json_null(json, key);
}

/* Its members join those of its owner, so that a script says .live.bytes of anything. */
static void write_usage(struct json *json, const struct profalloc_usage *usage)
{
    write_amount(json, "live", &usage->live);
    write_amount(json, "allocated", &usage->allocated);
    write_amount(json, "live_since_mark", &usage->live_since_mark);
    write_amount(json, "allocated_since_mark", &usage->allocated_since_mark);
    write_amount(json, "change", &usage->change);
    write_amount(json, "at_peak", &usage->at_peak);
    write_amount(json, "pinned", &usage->pinned);
    write_scanned_amount(json, "unreachable", &usage->unreachable);
    write_scanned_amount(json, "directly_unreachable", &usage->directly_unreachable);
    write_amount(json, "unscaled_live", &usage->unscaled_live);
    write_amount(json, "unscaled_allocated", &usage->unscaled_allocated);
    pfa_json_unsigned(json, "smallest_live", usage->smallest_live);
    pfa_json_unsigned(json, "largest_live", usage->largest_live);
    pfa_json_unsigned(json, "smallest_allocated", usage->smallest_allocated);
    pfa_json_unsigned(json, "largest_allocated", usage->largest_allocated);
    pfa_json_number(json, "mean_lifetime", usage->mean_lifetime, TIME_DECIMALS);
    pfa_json_number(json, "mean_age", usage->mean_age, TIME_DECIMALS);
    pfa_json_number(json, "oldest_age", usage->oldest_age, TIME_DECIMALS);
}

static void write_module(struct json *json, const struct profalloc_module *module)
{
    pfa_json_string(json, "path", module->path);
    pfa_json_string(json, "build_id", module->build_id);
    pfa_json_address(json, "start", module->start);
    pfa_json_address(json, "end", module->end);
    pfa_json_boolean(json, "is_unloaded", module->is_unloaded);
    pfa_json_address(json, "code_start", module->code_start);
    pfa_json_address(json, "code_end", module->code_end);
    pfa_json_address(json, "code_offset", module->code_offset);
}

static void write_frame(struct json *json, const struct profalloc_frame *frame)
{
    pfa_json_string(json, "function", frame->function);
    pfa_json_string(json, "symbol", frame->symbol);
    pfa_json_string(json, "file", frame->file);
    pfa_json_string(json, "full_path", frame->full_path);
    pfa_json_unsigned(json, "line", frame->line);
    pfa_json_boolean(json, "is_inlined", frame->is_inlined);
    pfa_json_address(json, "address", frame->address);
    WRITE_INDEX(json, "module", frame->module);
    pfa_json_address(json, "offset", frame->offset);
}

static void write_stack(struct json *json, const char *key, const struct profalloc_stack *stack)
{
    if (!stack) {
        json_null(json, key);
        return;
    }
    pfa_json_open(json, key, '{');
    pfa_json_unsigned(json, "id", stack->id);
    pfa_json_boolean(json, "is_truncated", stack->is_truncated);
    pfa_json_boolean(json, "is_folded", stack->is_folded);
    pfa_json_boolean(json, "is_too_deep", stack->is_too_deep);
    pfa_json_open(json, "frames", '[');
    for (size_t i = 0; i < stack->frame_count; i++)
        pfa_json_unsigned(json, NULL, stack->frames[i]->index);
    pfa_json_close(json, ']');
    WRITE_INDEX(json, "heading", stack->heading);
    WRITE_INDEX(json, "origin", stack->origin);
    pfa_json_close(json, '}');
}

static void write_bucket(struct json *json, const struct profalloc_bucket *bucket)
{
    pfa_json_unsigned(json, "from_size", bucket->from_size);
    pfa_json_unsigned(json, "to_size", bucket->to_size);
    write_amount(json, "live", &bucket->live);
    write_amount(json, "allocated", &bucket->allocated);
}

static void write_part(struct json *json, const struct profalloc_part *part)
{
    WRITE_INDEX(json, "thread", part->thread);
    WRITE_INDEX(json, "type", part->type);
    write_usage(json, part->usage);
}

/* Repeated from the stack, since this is what scripts select a site by. */
static void write_heading(struct json *json, const struct profalloc_frame *heading)
{
    pfa_json_string(json, "function", heading ? heading->function : NULL);
    pfa_json_string(json, "file", heading ? heading->file : NULL);
    pfa_json_unsigned(json, "line", heading ? heading->line : 0);
}

static void write_site(struct json *json, const struct profalloc_site *site)
{
    write_heading(json, site->stack->heading);
    write_usage(json, site->usage);
    write_stack(json, "stack", site->stack);
    WRITE_ARRAY(json, "buckets", site->buckets, site->bucket_count, write_bucket);
    WRITE_ARRAY(json, "parts", site->parts, site->part_count, write_part);
}

static void write_mapping_site(struct json *json, const struct profalloc_mapping_site *site)
{
    write_heading(json, site->stack->heading);
    pfa_json_unsigned(json, "mapped", site->mapped);
    pfa_json_unsigned(json, "resident", site->resident);
    pfa_json_unsigned(json, "count", site->count);
    write_stack(json, "stack", site->stack);
}

static void write_type(struct json *json, const struct profalloc_type *type)
{
    pfa_json_string(json, "name", type->name);
    pfa_json_unsigned(json, "size_class", type->size_class);
    write_usage(json, type->usage);
}

static void write_thread_number(struct json *json, const char *key, uint64_t number)
{
    if (number == PROFALLOC_THREAD_UNKNOWN || number == PROFALLOC_THREAD_OTHERS)
        json_null(json, key);
    else
        pfa_json_unsigned(json, key, number);
}

static void write_thread(struct json *json, const struct profalloc_thread *thread)
{
    write_thread_number(json, "number", thread->number);
    pfa_json_string(json, "name", thread->name);
    pfa_json_number(json, "system_id", (double)thread->system_id, 0);
    pfa_json_boolean(json, "has_ended", thread->has_ended);
    write_thread_number(json, "parent_number", thread->parent_number);
    pfa_json_string(json, "parent_name", thread->parent_name);
    WRITE_INDEX(json, "parent", thread->parent);
    write_stack(json, "created_at", thread->created_at);
    write_usage(json, thread->usage);
}

static void write_moment(struct json *json, const struct profalloc_moment *moment)
{
    pfa_json_number(json, "time", moment->time, TIME_DECIMALS);
    pfa_json_number(json, "bytes", moment->bytes, BYTE_DECIMALS);
    WRITE_INDEX(json, "site", moment->site);
}

static void write_memory(struct json *json, const struct profalloc_memory *memory)
{
    pfa_json_open(json, "memory", '{');
    pfa_json_unsigned(json, "resident", memory->resident);
    pfa_json_unsigned(json, "live", memory->live);
    pfa_json_unsigned(json, "rounding", memory->rounding);
    pfa_json_unsigned(json, "slab_free", memory->slab_free);
    pfa_json_unsigned(json, "cached", memory->cached);
    pfa_json_unsigned(json, "metadata", memory->metadata);
    pfa_json_unsigned(json, "outside", memory->outside);
    pfa_json_unsigned(json, "untouched", memory->untouched);
    static const char *const names[] = { "stacks", "files", "shared", "anonymous" };
    const uint64_t parts[] = { memory->stacks, memory->files, memory->shared, memory->anonymous };
    bool is_split = parts[0] | parts[1] | parts[2] | parts[3];
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        if (is_split)
            pfa_json_unsigned(json, names[i], parts[i]);
        else
            json_null(json, names[i]);
    }
    pfa_json_close(json, '}');
}

static void write_share(struct json *json, const struct holder_share *share)
{
    WRITE_INDEX(json, "site", share->site);
    write_amount(json, "amount", &share->amount);
}

static void write_step(struct json *json, const struct chain_step *step)
{
    pfa_json_unsigned(json, "offset", step->offset);
    pfa_json_address(json, "address", step->address);
    pfa_json_unsigned(json, "size", step->size);
    pfa_json_string(json, "name", step->name);
}

static void write_holder(struct json *json, const struct holder *holder)
{
    pfa_json_string(json, "name", holder->name);
    pfa_json_string(json, "kind", holder->kind);
    pfa_json_unsigned(json, "retained", holder->retained);
    pfa_json_unsigned(json, "chunks", holder->chunks);
    WRITE_ARRAY(json, "shares", holder->shares, holder->share_count, write_share);
    WRITE_ARRAY(json, "chain", holder->chain, holder->step_count, write_step);
    WRITE_ARRAY(json, "holders", holder->holders, holder->holder_count, write_holder);
}

static void write_chunk_count(struct json *json, const char *key, struct chunk_count count)
{
    pfa_json_open(json, key, '{');
    pfa_json_unsigned(json, "bytes", count.bytes);
    pfa_json_unsigned(json, "chunks", count.chunks);
    pfa_json_close(json, '}');
}

static void write_scan(struct json *json, const struct profalloc_scan *scan)
{
    if (scan) {
        pfa_json_open(json, "scan", '{');
        pfa_json_number(json, "stopped_seconds", scan->stopped_seconds, TIME_DECIMALS);
        write_chunk_count(json, "live", scan->live);
        write_chunk_count(json, "unreachable", scan->unreachable);
        write_chunk_count(json, "directly_unreachable", scan->directly_unreachable);
        pfa_json_close(json, '}');
    } else {
        json_null(json, "scan");
    }
    WRITE_ARRAY(json, "holders", scan->holders, scan ? scan->holder_count : 0, write_holder);
}

static void write_process(struct json *json, const struct profalloc_snapshot *snapshot)
{
    pfa_json_number(json, "process_id", (double)snapshot->process_id, 0);
    pfa_json_string(json, "command", snapshot->command);
    pfa_json_number(json, "start_time", snapshot->start_time, DATE_DECIMALS);
    pfa_json_number(json, "time", snapshot->time, TIME_DECIMALS);
    pfa_json_number(json, "mark_time", snapshot->mark_time, TIME_DECIMALS);
    pfa_json_unsigned(json, "sample_rate", snapshot->sample_rate);
    pfa_json_boolean(json, "is_exact", snapshot->is_exact);
    pfa_json_boolean(json, "has_gaps", snapshot->has_gaps);
    pfa_json_boolean(json, "is_from_core", snapshot->is_from_core);
    pfa_json_unsigned(json, "lost_samples", snapshot->lost_samples);
    pfa_json_unsigned(json, "lost_stacks", snapshot->lost_stacks);
    pfa_json_unsigned(json, "folded_samples", snapshot->folded_samples);
    pfa_json_number(json, "peak_process_id", (double)snapshot->peak_process_id, 0);
}

void pfa_format_json(struct writer *out, const struct profalloc_snapshot *snapshot,
                     struct arena *scratch)
{
    (void)scratch;
    struct document document = { .json.out = out, .has_scan = snapshot->scan };
    struct json *json = &document.json;
    pfa_json_open(json, NULL, '{');
    pfa_json_unsigned(json, "version", FORMAT_VERSION);
    write_process(json, snapshot);
    pfa_json_open(json, "total", '{');
    write_usage(json, snapshot->total);
    pfa_json_close(json, '}');
    write_memory(json, snapshot->memory);
    write_scan(json, snapshot->scan);
    WRITE_ARRAY(json, "sites", snapshot->sites, snapshot->site_count, write_site);
    WRITE_ARRAY(json, "mapping_sites", snapshot->mapping_sites, snapshot->mapping_site_count,
                write_mapping_site);
    WRITE_ARRAY(json, "types", snapshot->types, snapshot->type_count, write_type);
    WRITE_ARRAY(json, "threads", snapshot->threads, snapshot->thread_count, write_thread);
    WRITE_ARRAY(json, "buckets", snapshot->buckets, snapshot->bucket_count, write_bucket);
    WRITE_ARRAY(json, "peaks", snapshot->peaks, snapshot->peak_count, write_moment);
    WRITE_ARRAY(json, "timeline", snapshot->timeline, snapshot->timeline_count, write_moment);
    WRITE_ARRAY(json, "frames", snapshot->frames, snapshot->frame_count, write_frame);
    WRITE_ARRAY(json, "modules", snapshot->modules, snapshot->module_count, write_module);
    pfa_json_close(json, '}');
    write_char(out, '\n');
}
