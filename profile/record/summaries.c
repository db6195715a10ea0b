/* Folds accounts into summaries, and summaries into coarser ones. */
#include "profile/record/summaries.h"

#include "profalloc.h"
#include "profile/record/peak.h"
#include "profile/record/tags.h"

enum { INNER_FRAMES = 8, INNERMOST_FRAMES = 2 };

/* A summary with more than one part in this many of a total is not folded further. There are three
 * such totals, so a grain with more summaries than the second figure has one that can go. */
enum { NOTABLE_PART = 128, FEWEST_TO_FOLD = 4 * NOTABLE_PART };

_Atomic uint64_t pfa_fold_sequence;

#define SHELF(grain, most, frames)                                     \
    [grain] = { .ledger.number = PROFALLOC_THREAD_OTHERS,              \
                .queue = TAILQ_HEAD_INITIALIZER(shelves[grain].queue), \
                .capacity = (most),                                    \
                .depth = (frames) }

static struct shelf {
    struct ledger ledger;
    struct account_queue queue; /* oldest first */
    size_t capacity;
    unsigned depth;
} shelves[GRAIN_COUNT] = {
    SHELF(OVER_THREADS, SUMMARIES_OVER_THREADS, LARGEST_STACK_DEPTH),
    SHELF(OVER_SIZES, SUMMARIES_OVER_SIZES, LARGEST_STACK_DEPTH),
    SHELF(INTO_INNER_FRAMES, SUMMARIES_OF_INNER_FRAMES, INNER_FRAMES),
    SHELF(INTO_INNERMOST_FRAMES, SUMMARIES_OF_INNERMOST_FRAMES, INNERMOST_FRAMES),
    SHELF(INTO_NO_FRAMES, SIZE_MAX, 0),
};

/* All that the summaries' samples stand for. */
static uint64_t folded_bytes;

/* Returns 0 for want of memory. */
static uint32_t shorten(uint32_t stack_id, unsigned depth)
{
    uint64_t frames[INNER_FRAMES];
    bool is_new;
    if (depth == LARGEST_STACK_DEPTH || pfa_stack_copy(stack_id, frames, depth).depth <= depth)
        return stack_id;
    return pfa_stack_intern(frames, depth, STACK_FOLDED, &is_new);
}

struct account *pfa_summary_for(const struct account *account, enum grain grain, bool has_room)
{
    for (; grain < GRAIN_COUNT; grain++) {
        struct shelf *shelf = &shelves[grain];
        union account_key key = account_key(account);
        key.stack_id = shorten(key.stack_id, shelf->depth);
        key.size_class = grain >= OVER_SIZES ? FOLDED_SIZES : key.size_class;
        key.tag = grain == INTO_NO_FRAMES ? NO_TAG : key.tag;
        if (key.stack_id == 0)
            continue;
        struct account *summary = ledger_find(&shelf->ledger, key);
        if (summary)
            return summary;
        if (!has_room && (grain <= OVER_SIZES || shelf->ledger.account_count >= shelf->capacity)) {
            pfa_stack_change_use(key.stack_id, USE_NONE, USE_NONE);
        } else if ((summary = pfa_ledger_open(&shelf->ledger, key, USE_HISTORY))) {
            TAILQ_INSERT_TAIL(&shelf->queue, summary, queue);
            return summary;
        }
    }
    return NULL;
}

void pfa_summary_absorb(struct account *summary, struct ledger *ledger, struct account *account)
{
    if (ledger->number != PROFALLOC_THREAD_OTHERS)
        folded_bytes += LOAD(account->allocated.bytes);
    pfa_fold_sequence++;
    /* Closed first, so that a reader who finds it open has not met it in the summary. */
    atomic_exchange(&account->generation, 0);
    pfa_account_merge(summary, account);
    pfa_ledger_close(ledger, account);
    pfa_fold_sequence++;
}

/* Whether it would head a table: of what was allocated, held at the peak, or held at the mark. */
static bool is_notable(const struct account *summary)
{
    uint64_t peak = pfa_peak_bytes();
    return LOAD(summary->allocated.bytes) > folded_bytes / NOTABLE_PART ||
           pfa_account_at_peak(summary, peak).bytes > peak / NOTABLE_PART ||
           (summary->baseline && summary->baseline->live.bytes > (double)peak / NOTABLE_PART);
}

static void fold_oldest(enum grain grain, enum grain into)
{
    struct shelf *shelf = &shelves[grain];
    struct account *oldest = TAILQ_FIRST(&shelf->queue);
    struct account *summary = is_notable(oldest) ? NULL : pfa_summary_for(oldest, into, true);
    TAILQ_REMOVE(&shelf->queue, oldest, queue);
    if (summary)
        pfa_summary_absorb(summary, &shelf->ledger, oldest);
    else
        TAILQ_INSERT_TAIL(&shelf->queue, oldest, queue);
}

bool pfa_summaries_fold_excess(void)
{
    for (enum grain grain = INTO_NO_FRAMES; grain-- > OVER_THREADS;) {
        if (shelves[grain].ledger.account_count > shelves[grain].capacity) {
            fold_oldest(grain, grain + 1);
            return true;
        }
    }
    return false;
}

bool pfa_summaries_shed_stack(void)
{
    for (enum grain grain = OVER_THREADS; grain <= OVER_SIZES; grain++) {
        if (shelves[grain].ledger.account_count > FEWEST_TO_FOLD) {
            fold_oldest(grain, INTO_INNER_FRAMES);
            return true;
        }
    }
    return false;
}

bool pfa_summaries_exist(void)
{
    size_t count = 0;
    for (size_t i = 0; i < GRAIN_COUNT; i++)
        count += shelves[i].ledger.account_count;
    return count != 0;
}
