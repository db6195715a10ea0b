/* Completes what was read, and checks its stacks and its date, and that a small file cannot ask for
 * an endless report. */
#include "profile/command/saved/profile_file.h"

#include "profile/inspect/snapshot/faults.h"

#include <string.h>

/* Formats write a name out at each use, where the file has only an index. */
enum { LARGEST_EXPANSION = 1000 };
/* The folded format takes scratch memory for each semicolon, which is dearer than output. */
enum { SEMICOLON_COST = 1000 };
/* pprof holds the date as nanoseconds in 63 bits. */
#define LATEST_DATE 9e9

static int64_t cost_of_text(const char *text)
{
    return text ? (int64_t)strlen(text) : 0;
}

static int64_t cost_of_frame(const struct profalloc_frame *frame)
{
    const char *path = frame->module ? frame->module->path : "";
    int64_t cost = cost_of_text(frame->function) + cost_of_text(frame->file) + cost_of_text(path);
    for (const char *next = frame->function ? frame->function : path; (next = strchr(next, ';'));
         next++)
        cost += SEMICOLON_COST;
    return cost;
}

/* The first release wrote no origin. */
static void complete_stack(const struct profalloc_stack *stack)
{
    if (stack && !stack->origin)
        ((struct profalloc_stack *)stack)->origin = stack->heading;
}

void complete_profile(struct saved_profile *profile)
{
    const struct profalloc_snapshot *snapshot = &profile->snapshot;
    for (size_t i = 0; i < snapshot->site_count; i++) {
        complete_stack(snapshot->sites[i]->stack);
        for (size_t j = 0; j < snapshot->sites[i]->part_count; j++)
            ((struct profalloc_part *)snapshot->sites[i]->parts[j])->site = snapshot->sites[i];
    }
    for (size_t i = 0; i < snapshot->thread_count; i++)
        complete_stack(snapshot->threads[i]->created_at);
    for (size_t i = 0; i < snapshot->mapping_site_count; i++)
        complete_stack(snapshot->mapping_sites[i]->stack);
    struct profalloc_scan *scan = (struct profalloc_scan *)snapshot->scan;
    if (scan) {
        scan->holders = profile->holders;
        scan->holder_count = profile->holder_count;
    }
}

struct audit {
    int64_t allowance;
    const char *flaw; /* which means nothing once the allowance is spent */
};

static void check_stack(struct audit *audit, const struct profalloc_stack *stack)
{
    bool has_heading = stack->frame_count == 0 && !stack->heading;
    bool has_origin = stack->frame_count == 0 && !stack->origin;
    for (size_t i = 0; i < stack->frame_count && audit->allowance >= 0; i++) {
        has_heading |= stack->frames[i] == stack->heading;
        has_origin |= stack->frames[i] == stack->origin;
        audit->allowance -= cost_of_frame(stack->frames[i]);
    }
    if (!has_heading)
        audit->flaw = "a stack's \"heading\" is not one of its frames";
    else if (!has_origin)
        audit->flaw = "a stack's \"origin\" is not one of its frames";
}

static void check_fault_stack(const struct profalloc_stack *stack, void *audit)
{
    complete_stack(stack);
    check_stack(audit, stack);
}

/* Each share is shown under its site's name. */
static void check_holders(struct audit *audit, const struct holder *const *holders, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        for (size_t j = 0; j < holders[i]->share_count && audit->allowance >= 0; j++) {
            const struct profalloc_stack *stack = holders[i]->shares[j]->site->stack;
            audit->allowance -=
                (int64_t)stack->frame_count + (stack->origin ? cost_of_frame(stack->origin) : 0);
        }
        check_holders(audit, holders[i]->holders, holders[i]->holder_count);
    }
}

const char *find_inconsistency(const struct saved_profile *profile, size_t source_size)
{
    const struct profalloc_snapshot *snapshot = &profile->snapshot;
    struct audit audit = { .allowance = (int64_t)source_size * LARGEST_EXPANSION };
    for (size_t i = 0; i < snapshot->site_count; i++) {
        const struct profalloc_site *site = snapshot->sites[i];
        check_stack(&audit, site->stack);
        for (size_t j = 0; j < site->part_count && audit.allowance >= 0; j++)
            audit.allowance -= (int64_t)site->stack->frame_count +
                               cost_of_text(site->parts[j]->thread->name) +
                               cost_of_text(site->parts[j]->type->name);
    }
    for (size_t i = 0; i < snapshot->thread_count; i++) {
        if (snapshot->threads[i]->created_at)
            check_stack(&audit, snapshot->threads[i]->created_at);
    }
    for (size_t i = 0; i < snapshot->mapping_site_count; i++)
        check_stack(&audit, snapshot->mapping_sites[i]->stack);
    visit_fault_stacks(snapshot->guards, check_fault_stack, &audit);
    check_holders(&audit, profile->holders, profile->holder_count);
    double date = snapshot->start_time + snapshot->time;
    if (audit.allowance < 0)
        return "its stacks repeat long names so often that a report would be 1,000 times its size";
    if (date < 0 || date > LATEST_DATE)
        return "\"start_time\" and \"time\" give a date before 1970 or after 2255";
    if (!snapshot->scan && (profile->holder_count != 0 || snapshot->total->unreachable.bytes != 0))
        return "it has \"holders\" or \"unreachable\" bytes, but no \"scan\"";
    return audit.flaw;
}
