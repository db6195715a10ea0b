/* The pprof file: a labelled sample for each part of each site. */
#include "profile/report/formats.h"
#include "profile/report/pprof/encoder.h"

static void add_part(struct pprof *encoder, const struct profalloc_stack *stack,
                     const struct profalloc_part *part)
{
    const struct profalloc_usage *usage = part->usage;
    const struct profalloc_amount *allocated = &usage->allocated;
    const double values[PPROF_VALUE_COUNT] = {
        [PPROF_ALLOC_OBJECTS] = allocated->count,  [PPROF_ALLOC_SPACE] = allocated->bytes,
        [PPROF_INUSE_OBJECTS] = usage->live.count, [PPROF_INUSE_SPACE] = usage->live.bytes,
        [PPROF_PEAK_SPACE] = usage->at_peak.bytes,
    };
    const struct pprof_labels labels = {
        .thread = part->thread->name,
        .type = part->type->name,
        .program = part->site->program,
        .mean_size = allocated->count > 0 ? allocated->bytes / allocated->count : 0,
    };
    pfa_pprof_add_sample(encoder, stack, values, &labels);
}

void pfa_format_pprof(struct writer *out, const struct profalloc_snapshot *snapshot,
                      struct arena *scratch)
{
    struct pprof *encoder = pfa_pprof_begin(out, snapshot, scratch, PPROF_VALUE_COUNT);
    if (!encoder)
        return;
    for (size_t i = 0; i < snapshot->site_count; i++) {
        const struct profalloc_site *site = snapshot->sites[i];
        for (size_t part = 0; part < site->part_count; part++)
            add_part(encoder, site->stack, site->parts[part]);
    }
    pfa_pprof_end(encoder);
}
