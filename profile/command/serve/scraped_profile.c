/* Joins the counters with the live figures, and folds the sites that do not fit. */
#include "profile/command/serve/counters.h"

#include <ctype.h>

enum {
    /* For the header, the command line and the sample of small sites. */
    RESERVED_SIZE = 256 * KIB,
    LONGEST_COMMAND = 4 * KIB,
    /* Alloy tells stacks apart by their addresses alone. The encoder's own frames have 1 to 3. */
    SMALL_SITES_ADDRESS = 4,
};

struct row {
    const struct profalloc_stack *stack;
    const char *type, *program;
    bool has_counter;
    double values[PPROF_PEAK_SPACE];
};

struct table {
    struct arena *arena;
    struct map by_key;
    struct list rows;
    bool
        is_difference; /* so it takes the unscaled figures, in which what has not changed cancels */
};

static struct row *row_for(struct table *table, uint64_t key, const struct profalloc_stack *stack,
                           const char *type, const char *program)
{
    struct row *row = record_for(table->arena, &table->by_key, &table->rows, key, sizeof *row);
    if (!row->stack)
        *row = (struct row){ .stack = stack, .type = type, .program = program };
    return row;
}

static void add_counters(struct table *table, const struct counters *counters)
{
    for (size_t i = 0; i < counters->list.count; i++) {
        const struct counter *counter = counters->list.items[i];
        struct row *row =
            row_for(table, counter->key, counter->stack, counter->type, counter->program);
        row->has_counter = true;
        row->values[PPROF_ALLOC_OBJECTS] = counter->allocated[OBJECTS];
        row->values[PPROF_ALLOC_SPACE] = counter->allocated[BYTES];
    }
}

static void add_live(struct table *table, const struct profalloc_snapshot *snapshot, double sign)
{
    for (size_t i = 0; snapshot && i < snapshot->site_count; i++) {
        const struct profalloc_site *site = snapshot->sites[i];
        uint64_t stack = site->usage->live.count > 0 ? stack_key(site->stack) : 0;
        for (size_t j = 0; j < site->part_count; j++) {
            const struct profalloc_part *part = site->parts[j];
            const struct profalloc_amount *live =
                table->is_difference ? &part->usage->unscaled_live : &part->usage->live;
            if (live->count <= 0)
                continue;
            struct row *row = row_for(table, counter_key(snapshot, stack, part), site->stack,
                                      part->type->name, snapshot->command);
            row->values[PPROF_INUSE_OBJECTS] += sign * live->count;
            row->values[PPROF_INUSE_SPACE] += sign * live->bytes;
        }
    }
}

/* Counters come first, in their own order: that is how their size was worked out. */
static bool is_kept_first(const void *a, const void *b, const void *unused)
{
    const struct row *first = a, *second = b;
    (void)unused;
    if (first->has_counter || second->has_counter)
        return !second->has_counter;
    return __builtin_fabs(first->values[PPROF_INUSE_SPACE]) >
           __builtin_fabs(second->values[PPROF_INUSE_SPACE]);
}

/* Moves the rows that fit into the catalog, and returns how many. The others go to `rest`. */
static size_t fit_rows(struct table *table, struct catalog *catalog, struct row *rest)
{
    size_t kept = 0, samples_size = RESERVED_SIZE;
    pfa_sort(table->arena, table->rows.items, table->rows.count, is_kept_first, NULL);
    for (; kept < LESSER(table->rows.count, MOST_PROFILE_SAMPLES - 1); kept++) {
        struct row *row = table->rows.items[kept];
        row->stack = catalog_stack(catalog, row->stack);
        row->type = catalog_text(catalog, row->type);
        row->program = catalog_text(catalog, row->program);
        samples_size += sample_size(row->stack);
        if (samples_size + catalog->pprof_size > MOST_PROFILE_SIZE)
            break;
    }
    for (size_t i = kept; i < table->rows.count; i++) {
        for (size_t value = 0; value < COUNT_OF(rest->values); value++)
            rest->values[value] += ((const struct row *)table->rows.items[i])->values[value];
    }
    return kept;
}

/* Each value is rounded alone: a fraction carried from another row could make a counter fall. */
static bool add_sample(struct pprof *encoder, const struct row *row, bool even_if_empty)
{
    double values[COUNT_OF(row->values)];
    bool is_empty = true;
    for (size_t i = 0; i < COUNT_OF(values); i++) {
        double size = LESSER(__builtin_fabs(row->values[i]) + 0.5, 0x1p62);
        values[i] = (double)(row->values[i] < 0 ? -(int64_t)size : (int64_t)size);
        is_empty &= values[i] == 0;
    }
    if (!is_empty || even_if_empty)
        pfa_pprof_add_sample(encoder, row->stack, values,
                             &(struct pprof_labels){ .type = row->type, .program = row->program });
    return !is_empty;
}

/* What the encoder takes from a snapshot, beside its frames and modules. */
static struct profalloc_snapshot describe(const struct readings *readings, struct arena *scratch)
{
    struct profalloc_snapshot header = *first_snapshot(readings);
    header.command =
        pfa_arena_copy_text(scratch, header.command, strnlen(header.command, LONGEST_COMMAND));
    for (size_t i = 0; i < readings->count; i++) {
        const struct profalloc_snapshot *snapshot = readings->items[i].snapshot;
        if (snapshot) {
            header.is_exact &= snapshot->is_exact;
            header.has_gaps |= snapshot->has_gaps;
            header.lost_samples = GREATER(header.lost_samples, snapshot->lost_samples);
        }
    }
    return header;
}

void write_scraped_profile(struct writer *out, const struct scrape *scrape, struct arena *scratch)
{
    static const struct profalloc_frame small = { .function = "[small sites]",
                                                  .address = SMALL_SITES_ADDRESS };
    static const struct profalloc_frame *const small_frames[] = { &small };
    const struct counters *counters = scrape->counters;
    struct table table = { .arena = scratch, .is_difference = scrape->earlier != NULL };
    add_counters(&table, counters);
    for (size_t i = 0; i < scrape->readings->count; i++)
        add_live(&table, scrape->readings->items[i].own, 1);
    for (size_t i = 0; scrape->earlier && i < scrape->earlier->count; i++)
        add_live(&table, scrape->earlier->items[i].own, -1);

    struct profalloc_snapshot header = describe(scrape->readings, scratch);
    struct catalog catalog = { .arena = scratch, .places = counters->catalog.places };
    /* pprof takes the first mapping for the executable. */
    if (header.module_count != 0)
        catalog_module(&catalog, header.modules[0]);
    struct row rest = {
        .stack = catalog_stack(
            &catalog, &(struct profalloc_stack){ .frames = small_frames, .frame_count = 1 }),
        .values = { [PPROF_ALLOC_OBJECTS] = counters->small_sites[OBJECTS],
                    [PPROF_ALLOC_SPACE] = counters->small_sites[BYTES] },
    };
    size_t kept = fit_rows(&table, &catalog, &rest);
    publish_catalog(&catalog, &header);

    struct pprof *encoder = checked(pfa_pprof_begin(out, &header, scratch, COUNT_OF(rest.values)));
    pfa_pprof_set_default(encoder, scrape->default_value);
    pfa_pprof_set_duration(encoder, scrape->seconds);
    bool has_samples = false;
    for (size_t i = 0; i < kept; i++)
        has_samples |= add_sample(encoder, table.rows.items[i], false);
    /* Some versions of Parca take a profile without samples for a failed scrape. */
    add_sample(encoder, &rest, !has_samples);
    pfa_pprof_end(encoder);
}

void write_symbols(struct writer *out, const struct address_space *places, const char *query,
                   size_t size)
{
    char *text = checked(strndup(query, size));
    for (char *rest = text, *word; (word = strsep(&rest, "+"));) {
        uint64_t address = strtoull(word, NULL, 16), offset;
        const char *name = find_place(places, address, &offset);
        if (!name)
            continue;
        write_text(out, "0x");
        pfa_write_hex(out, address, 1);
        write_char(out, ' ');
        for (; *name; name++)
            write_char(out, iscntrl((unsigned char)*name) ? '?' : *name);
        write_text(out, "+0x");
        pfa_write_hex(out, offset, 1);
        write_char(out, '\n');
    }
    free(text);
}
