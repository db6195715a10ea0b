/* Checks headings and the date, and that a small file cannot ask for an endless report. */
#include "profile/command/saved/consistency.h"

#include "alloc/base/base.h"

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

/* Returns whether its heading is right, which means nothing once the allowance is spent. */
static bool check_stack(const struct profalloc_stack *stack, int64_t *allowance)
{
    bool has_heading = stack->frame_count == 0 && !stack->heading;
    for (size_t i = 0; i < stack->frame_count && *allowance >= 0; i++) {
        has_heading |= stack->frames[i] == stack->heading;
        *allowance -= cost_of_frame(stack->frames[i]);
    }
    return has_heading;
}

const char *find_inconsistency(const struct profalloc_snapshot *snapshot, size_t source_size)
{
    int64_t allowance = (int64_t)source_size * LARGEST_EXPANSION;
    bool has_headings = true;
    for (size_t i = 0; i < snapshot->site_count; i++) {
        const struct profalloc_site *site = snapshot->sites[i];
        has_headings &= check_stack(site->stack, &allowance);
        for (size_t j = 0; j < site->part_count && allowance >= 0; j++)
            allowance -= (int64_t)site->stack->frame_count +
                         cost_of_text(site->parts[j]->thread->name) +
                         cost_of_text(site->parts[j]->type->name);
    }
    for (size_t i = 0; i < snapshot->thread_count; i++) {
        if (snapshot->threads[i]->created_at)
            has_headings &= check_stack(snapshot->threads[i]->created_at, &allowance);
    }
    double date = snapshot->start_time + snapshot->time;
    if (allowance < 0)
        return "its stacks repeat long names so often that a report would be 1,000 times its size";
    if (date < 0 || date > LATEST_DATE)
        return "\"start_time\" and \"time\" give a date before 1970 or after 2255";
    return has_headings ? NULL : "a stack's \"heading\" is not one of its frames";
}
