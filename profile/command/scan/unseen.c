/* Says what the scan could not see, if that may have held what it takes for leaked. */
#include "profile/command/scan/analysis.h"
#include "profile/report/text/figures.h"

static const char *describe_unread(struct analysis *analysis)
{
    const struct survey *survey = analysis->survey;
    const char *file = survey->unread_file;
    const char *why = survey->target->kind == TARGET_CORE ? "that the core leaves out"
                                                          : "that is unreadable or too sparse";
    return new_label(analysis, "", "%s of memory %s%s%s%s",
                     HUMAN_SIZE((double)survey->unread_bytes), why, file ? " (such as " : "",
                     file ? file : "", file ? ")" : "")
        ->name;
}

/* A fork keeps the stacks of the parent's other threads, until new threads take them, but neither
 * their registers nor their pthread keys. What those held has a sample from before the fork, or
 * none; and it is only a few chunks for each thread. */
static bool may_be_held_by_lost_threads(const struct analysis *analysis)
{
    enum { MOST_HELD_BY_ONE = 8 };
    const struct survey *survey = analysis->survey;
    const struct root *root = &survey->target->root;
    if (root->threads_lost_in_forks == 0 || survey->lists_inherited_chunks)
        return false;
    for (size_t i = 0; i < survey->sample_count; i++) {
        const struct located_sample *at = &survey->samples[i];
        if (survey->graph.ranks[at->chunk] == UNREACHED && at->sample.birth > root->threads_lost_at)
            return false;
    }
    return survey->areas.lost_stack_count < root->threads_lost_in_forks ||
           analysis->result->directly_unreachable.chunks / MOST_HELD_BY_ONE <
               root->threads_lost_in_forks;
}

void note_unseen(struct analysis *analysis)
{
    const struct survey *survey = analysis->survey;
    const char **unseen = &analysis->result->unseen;
    if (analysis->result->unreachable.chunks == 0)
        return;
    if (survey->target->damaged_records != 0)
        *unseen = "some damaged records of profalloc's";
    else if (survey->unread_bytes != 0)
        *unseen = describe_unread(analysis);
    else if (survey->areas.lacks_epoll_sets)
        *unseen = "the process's epoll sets";
    else if (may_be_held_by_lost_threads(analysis))
        *unseen = "the registers and keys that the parent's other threads had at the fork";
}
