/* A reader goes by the target's description, whatever that holds. */
#include "profile/command/attach/open.h"
#include "profile/command/attach/outside_target.h"
#include "profile/inspect/target/layout.h"
#include "profile/record/peak.h"
#include "profile/record/size_buckets.h"
#include "profile/record/summaries.h"
#include "profile/record/tags.h"
#include "profile/record/threads.h"
#include "profile/record/unwind/modules.h"
#include "profile/support/options.h"
#include "test/support/support.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

static struct {
    struct description description;
    struct fact later_facts[40];
} changed;

/* Reads a copy of this process, which has `changed` for its description. NULL if that is refused.
 */
static const struct profalloc_snapshot *read_changed(struct problem *problem)
{
    int ends[2];
    char byte;
    assert_int_equal(pipe(ends), 0);
    int child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        pfa_root_start(0, NULL);
        pfa_root.description = &changed.description;
        close(ends[1]);
        for (;;)
            pause();
    }
    close(ends[1]);
    assert_int_equal(read(ends[0], &byte, 1), 0);
    close(ends[0]);
    *problem = (struct problem){ "" };
    struct target *target = open_process(child, problem);
    const struct profalloc_snapshot *snapshot = target ? read_target(target, NULL, problem) : NULL;
    if (target)
        close_target(target);
    kill(child, SIGKILL);
    waitpid(child, NULL, 0);
    return snapshot;
}

static int describe(void **state)
{
    static void *volatile kept;
    profalloc_set_sample_rate(1);
    if (!kept)
        kept = malloc(12345);
    pfa_describe(&changed.description);
    return 0;
}

static bool has_kept_chunk(const struct profalloc_snapshot *snapshot)
{
    for (size_t i = 0; snapshot && i < snapshot->site_count; i++) {
        const struct profalloc_usage *usage = snapshot->sites[i]->usage;
        if (usage->largest_live == 12345 && usage->largest_allocated == 12345)
            return true;
    }
    return false;
}

static void facts_of_a_later_release_are_passed_over(void **state)
{
    struct problem problem;
    if (is_emulated())
        skip();
    changed.description.fact_count += COUNT_OF(changed.later_facts);
    memset(changed.later_facts, 0xff, sizeof changed.later_facts);
    assert_true(has_kept_chunk(read_changed(&problem)));
    /* The reader does go by it, and not by its own structs. */
    changed.description.facts[FACT_ACCOUNT_LARGEST] = changed.description.facts[FACT_ACCOUNT_KEY];
    const struct profalloc_snapshot *snapshot = read_changed(&problem);
    assert_non_null(snapshot);
    assert_false(has_kept_chunk(snapshot));
}

static void assert_refused(void)
{
    struct problem problem;
    assert_null(read_changed(&problem));
    assert_contains(problem.text, "the description of its records is damaged");
    pfa_describe(&changed.description);
}

static void a_damaged_description_is_refused(void **state)
{
    static const struct {
        enum fact_name name;
        struct fact fact;
    } damages[] = {
        { FACT_SLAB_START, { UINT32_MAX, 8 } }, { FACT_SLAB_FREE, { 0, 8 } },
        { FACT_HEAP, { 0, 1 << 30 } },          { FACT_TLAB, { 0, 0 } },
        { FACT_HEADER, { 0, 4096 } },           { FACT_BYTES_OF_UNIT, { 0, 0 } },
        { FACT_SMALL_CLASSES, { 0, 1000 } },    { FACT_FRAME_BLOCK_FRAMES, { 0, 1 } },
    };
    if (is_emulated())
        skip();
    for (size_t i = 0; i < COUNT_OF(damages); i++) {
        changed.description.facts[damages[i].name] = damages[i].fact;
        assert_refused();
    }
    changed.description.fact_count = 3;
    assert_refused();
    changed.description.classes[2].capacity = UINT16_MAX;
    assert_refused();
    changed.description.classes[2].chunk_size = 0;
    assert_refused();
}

static void a_member_may_move_and_change_its_width(void **state)
{
    static const unsigned char copy[] = { 0xff, 7, 1, 0xff, 9, 0, 0, 0, 0, 0, 0, 0 };
    struct target target = { .description = changed.description };
    target.description.facts[FACT_MARK].size = sizeof copy;
    target.description.facts[FACT_MARK_TIME] = (struct fact){ 1, 2 };
    target.description.facts[FACT_MARK_SEQUENCE] = (struct fact){ 4, 8 };
    uint64_t sequence_and_time[2];
    pfa_convert_record(&target, FACT_MARK, copy, sequence_and_time, sizeof sequence_and_time);
    assert_int_equal(sequence_and_time[0], 9);
    assert_int_equal(sequence_and_time[1], 263);
    assert_int_equal(field_of(&target, copy, FACT_MARK_TIME), 263);
}

static void size_classes_are_the_targets(void **state)
{
    struct target target = { .description = first_description };
    assert_true(pfa_description_is_sound(&first_description));
    assert_int_equal(pfa_size_of_key_class(&target, 16), 320);
    assert_int_equal(pfa_size_of_key_class(&target, 48), 80 * KIB);
    assert_int_equal(pfa_size_of_key_class(&target, 63), MIB);
    assert_int_equal(pfa_size_of_key_class(&target, 250), 0);
    assert_int_equal(pfa_least_request(&target, 16), 0);
    assert_int_equal(pfa_least_request(&target, 320), 257);
    assert_int_equal(pfa_least_request(&target, 40 * MIB), 40 * MIB - 16 * KIB);
}

#define TEXT(name, unused) #name " "
#define FIELD_TEXT(record, name, unused) #record "_" #name " "

/* If this fails, cores and processes of other releases would be misread. Undo the change. */
static void what_no_description_tells_stays_as_it_is(void **state)
{
    const char *names = EACH_FACT(TEXT, FIELD_TEXT, TEXT);
    uint64_t sum = 0;
    for (size_t count = 0; count < FIRST_FACT_COUNT; names++) {
        sum = hash_word(sum) + (uint64_t)*names;
        count += *names == ' ';
    }
    const uint64_t meanings[] = {
        COUNT_SCALE,
        SIZE_BUCKETS,
        MOST_TAGS,
        FOLDED_SIZES,
        LOST_STACK_ID,
        FRAME_OFFSET_BITS,
        THREAD_FREE,
        THREAD_RUNNING,
        PEAK_RISING,
        PEAK_COLLECTING,
        PEAK_COUNTED,
        offsetof(union account_key, tag),
        offsetof(union account_key, size_class),
        offsetof(union account_key, bucket),
        offsetof(struct shared_sum, scaled_count),
        offsetof(struct shared_sum, samples),
        offsetof(struct frees, lifetime),
        offsetof(struct saved_sum, sum),
        sizeof(struct profalloc_amount),
        sizeof(struct peak_shard),
        offsetof(struct peak_shard, rounding),
        offsetof(struct root, accounts),
        offsetof(struct root, description),
        offsetof(struct description, facts),
    };
    for (size_t i = 0; i < COUNT_OF(meanings); i++)
        sum = hash_word(sum) + meanings[i];
    for (size_t i = 0; i < SIZE_BUCKETS; i++)
        sum = hash_word(sum) + bucket_limits[i];
    assert_int_equal(sum, 0x6d6f3b30e98cadb0);
}

int main(void)
{
    pfa_options.symbolizer = "";
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(facts_of_a_later_release_are_passed_over, describe),
        cmocka_unit_test_setup(a_damaged_description_is_refused, describe),
        cmocka_unit_test_setup(a_member_may_move_and_change_its_width, describe),
        cmocka_unit_test(size_classes_are_the_targets),
        cmocka_unit_test(what_no_description_tells_stays_as_it_is),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
