/* Each figure comes twice: summed, and for each process. The two have different names, so that a
 * query's sum() counts nothing twice. */
#include "profile/command/serve/counters.h"

#include "profile/inspect/snapshot/faults.h"
#include "profile/report/stack_formats.h"
#include "profile/runtime/options/outputs.h"
#include "profile/support/parse.h"

#include <stddef.h>
#include <stdio.h>

enum {
    LONGEST_LABEL = 200, /* in bytes of the name; C++'s can have thousands */
    LONGEST_ESCAPE = sizeof "\\\\xNN" - 1,
    LABELS_CAPACITY = 4 * LONGEST_LABEL * LONGEST_ESCAPE,
};

struct figures {
    double live_bytes, live_objects, peak_bytes, allocated_bytes, allocated_objects, lost_samples;
    double faults, guarded_objects;
    double live, rounding, slab_free, cached, metadata, outside;
};

/* An entry without a name continues the family above it. */
static const struct metric {
    const char *name, *type, *help;
    size_t offset;
    const char *kind;
} metrics[] = {
#define AT(field) offsetof(struct figures, field)
    { "live_bytes", "gauge", "Bytes requested and not yet freed", AT(live_bytes), NULL },
    { "live_objects", "gauge", "Allocations not yet freed", AT(live_objects), NULL },
    { "peak_bytes", "gauge", "The most bytes that were live at once", AT(peak_bytes), NULL },
    { "allocated_bytes_total", "counter", "Bytes requested", AT(allocated_bytes), NULL },
    { "allocated_objects_total", "counter", "Allocations made", AT(allocated_objects), NULL },
    { "lost_samples", "gauge", "Samples lost for want of memory", AT(lost_samples), NULL },
    { "faults", "gauge", "Heap errors that the guards have caught", AT(faults), NULL },
    { "guarded_objects", "gauge", "Allocations that have had a guard", AT(guarded_objects), NULL },
    { "resident_bytes", "gauge", "Resident memory by what it holds", AT(live), "live" },
    { .offset = AT(rounding), .kind = "rounding" },
    { .offset = AT(slab_free), .kind = "slab_free" },
    { .offset = AT(cached), .kind = "cached" },
    { .offset = AT(metadata), .kind = "metadata" },
    { .offset = AT(outside), .kind = "outside" },
};

static double count_occurrences(const struct profalloc_guards *guards)
{
    double count = guards ? (double)guards->unrecorded : 0;
    for (size_t i = 0; i < count_faults(guards); i++)
        count += (double)guards->faults[i]->count;
    return count;
}

static double figure_of(const struct metric *metric, const struct reading *reading,
                        const struct counters *counters)
{
    const struct profalloc_usage *total = reading->snapshot->total;
    const struct profalloc_memory *memory = reading->snapshot->memory;
    const struct profalloc_guards *guards = reading->snapshot->guards;
    const struct figures figures = {
        .live_bytes = total->live.bytes,
        .live_objects = total->live.count,
        .peak_bytes = total->at_peak.bytes,
        .allocated_bytes = counted_for(counters, reading)[BYTES],
        .allocated_objects = counted_for(counters, reading)[OBJECTS],
        .lost_samples = (double)reading->snapshot->lost_samples,
        .faults = count_occurrences(guards),
        .guarded_objects = guards ? (double)guards->guarded : 0,
        .live = (double)memory->live,
        .rounding = (double)memory->rounding,
        .slab_free = (double)memory->slab_free,
        .cached = (double)memory->cached,
        .metadata = (double)memory->metadata,
        .outside = (double)memory->outside,
    };
    return *(const double *)((const char *)&figures + metric->offset);
}

/* Adds name="value" to a list of labels, as valid UTF-8. */
static void add_label(struct writer *out, const char *name, const char *value)
{
    write_text(out, out->used == 0 ? "" : ",");
    write_text(out, name);
    write_text(out, "=\"");
    for (const char *next = value; *next && next - value < LONGEST_LABEL;) {
        size_t length = utf8_character_length(next);
        if (length == 0 || (unsigned char)*next < ' ') {
            write_text(out, "\\\\x");
            pfa_write_hex(out, (unsigned char)*next++, 2);
            continue;
        }
        write_text(out, *next == '"' || *next == '\\' ? "\\" : "");
        pfa_write_bytes(out, next, length);
        next += length;
    }
    write_char(out, '"');
}

static void add_number_label(struct writer *out, const char *name, unsigned number)
{
    char digits[sizeof "4294967295"];
    (void)snprintf(digits, sizeof digits, "%u", number);
    add_label(out, name, digits);
}

static void write_line(struct writer *out, char *line)
{
    write_text(out, line);
    free(line);
}

static void begin_family(struct writer *out, const char *prefix, const char *name, const char *type,
                         const char *help, const char *scope)
{
    write_line(out, new_text("# HELP profalloc_%s%s %s%s.\n# TYPE profalloc_%s%s %s\n", prefix,
                             name, help, scope, prefix, name, type));
}

/* `reading` and `kind` may be NULL. */
static void write_value(struct writer *out, const char *name, const struct reading *reading,
                        const char *kind, double value)
{
    char text[LABELS_CAPACITY];
    struct writer labels = pfa_text_begin(text, sizeof text);
    if (reading) {
        add_number_label(&labels, "pid", (unsigned)reading->process_id);
        add_label(&labels, "name", reading->name);
    }
    if (kind)
        add_label(&labels, "kind", kind);
    pfa_text_end(&labels);
    write_line(out, new_text("profalloc_%s%s%s%s%s %.0f\n", reading ? "process_" : "", name,
                             *text ? "{" : "", text, *text ? "}" : "", value));
}

static double sum_of(const struct metric *metric, const struct readings *readings,
                     const struct counters *counters)
{
    /* These include the processes that have ended. */
    if (metric->offset == AT(allocated_bytes) || metric->offset == AT(allocated_objects))
        return counters->total[metric->offset == AT(allocated_bytes) ? BYTES : OBJECTS];
    double sum = 0;
    for (size_t i = 0; i < readings->count; i++) {
        struct reading own = readings->items[i];
        own.snapshot = own.own;
        sum += own.snapshot ? figure_of(metric, &own, counters) : 0;
    }
    return sum;
}

static void write_figures(struct writer *out, const struct readings *readings,
                          const struct counters *counters, bool is_summed)
{
    const char *name = NULL;
    for (const struct metric *metric = metrics; metric < metrics + COUNT_OF(metrics); metric++) {
        if (metric->name)
            begin_family(out, is_summed ? "" : "process_", name = metric->name, metric->type,
                         metric->help, is_summed ? ", summed over the processes" : "");
        if (is_summed)
            write_value(out, name, NULL, metric->kind, sum_of(metric, readings, counters));
        for (size_t i = 0; !is_summed && i < readings->count; i++) {
            const struct reading *reading = &readings->items[i];
            if (reading->snapshot)
                write_value(out, name, reading, metric->kind, figure_of(metric, reading, counters));
        }
    }
}

struct source_line {
    const char *labels;
    double live_bytes;
};

/* Sites are joined by their labels, since Prometheus refuses a series that comes twice. */
static void add_site(struct arena *scratch, struct map *by_labels, struct list *lines,
                     const struct profalloc_site *site, const char *program)
{
    const struct profalloc_frame *frame = site->stack->origin;
    char text[LABELS_CAPACITY];
    struct frame_name room;
    struct writer labels = pfa_text_begin(text, sizeof text);
    add_label(&labels, "function", frame ? frame_name(frame, &room) : LOST_FRAME_NAME);
    if (frame && frame->file) {
        add_label(&labels, "file", frame->file);
        add_number_label(&labels, "line", frame->line);
    }
    if (program)
        add_label(&labels, "program", program);
    pfa_text_end(&labels);
    struct source_line *line = record_for(scratch, by_labels, lines, text_key(text), sizeof *line);
    if (!line->labels)
        line->labels = checked(pfa_arena_copy_text(scratch, text, strlen(text)));
    line->live_bytes += site->usage->live.bytes;
}

static bool line_holds_more(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct source_line *)a)->live_bytes >
           ((const struct source_line *)b)->live_bytes;
}

static void write_top_sites(struct writer *out, const struct readings *readings,
                            struct arena *scratch)
{
    struct map by_labels = { 0 };
    struct list lines = { 0 };
    for (size_t i = 0; i < readings->count; i++) {
        const struct profalloc_snapshot *snapshot = readings->items[i].own;
        for (size_t j = 0; snapshot && j < snapshot->site_count; j++) {
            if (snapshot->sites[j]->usage->live.bytes > 0)
                add_site(scratch, &by_labels, &lines, snapshot->sites[j],
                         readings->are_unrelated ? snapshot->command : NULL);
        }
    }
    pfa_sort(scratch, lines.items, lines.count, line_holds_more, NULL);
    begin_family(out, "", "site_live_bytes", "gauge",
                 "Live bytes of the source lines that hold the most", "");
    for (size_t i = 0; i < LESSER(lines.count, TOP_SITES); i++) {
        const struct source_line *line = lines.items[i];
        write_line(
            out, new_text("profalloc_site_live_bytes{%s} %.0f\n", line->labels, line->live_bytes));
    }
}

void write_metrics(struct writer *out, const struct readings *readings,
                   const struct counters *counters, struct arena *scratch)
{
    begin_family(out, "", "processes", "gauge", "Processes that the figures cover", "");
    write_value(out, "processes", NULL, NULL, (double)readings->readable_count);
    begin_family(out, "", "omitted_processes", "gauge",
                 "Processes that the figures leave out, since only the 1,024 largest are read", "");
    write_value(out, "omitted_processes", NULL, NULL, (double)readings->omitted_count);
    begin_family(out, "process_", "up", "gauge", "1 if the process was read",
                 ", and 0 if it has ended or could not be");
    for (size_t i = 0; i < readings->count; i++)
        write_value(out, "up", &readings->items[i], NULL, readings->items[i].snapshot != NULL);
    if (readings->readable_count == 0)
        return;
    write_figures(out, readings, counters, true);
    write_figures(out, readings, counters, false);
    write_top_sites(out, readings, scratch);
}
