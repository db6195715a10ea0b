/* Reads a real process, and lets the input change words in what each read returns. That stands both
 * for damaged records and for ones that change between two reads. */
#include "profile/inspect/target/layout.h"
#include "profile/record/fault_record.h"
#include "test/fuzz/any_target.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { MOST_CHANGES = 32 };

struct change {
    uint16_t read, word;
    uint16_t repeats; /* the next reads of the same address get it too */
    uint16_t adds;    /* to the word, instead of replacing it */
    uint64_t value;
};

static int child;
static struct change changes[MOST_CHANGES];
static uint64_t changed_addresses[MOST_CHANGES];
static size_t change_count, read_count, reads_unchanged;
static bool (*read_truly)(struct target *, const struct piece *, size_t);
static int (*open_truly)(struct target *, const char *);

static void change_piece(const struct piece *piece)
{
    for (size_t i = 0; i < change_count && piece->size != 0; i++) {
        if (changes[i].read % reads_unchanged == read_count)
            changed_addresses[i] = piece->address;
        else if (changes[i].repeats % 2 == 0 || changed_addresses[i] != piece->address)
            continue;
        uint64_t word = 0;
        size_t at = align_down(changes[i].word * sizeof word % piece->size, sizeof word);
        size_t size = LESSER(sizeof word, piece->size - at);
        memcpy(&word, (char *)piece->buffer + at, size);
        word = (changes[i].adds % 2 == 1 ? word : 0) + changes[i].value;
        memcpy((char *)piece->buffer + at, &word, size);
    }
    read_count++;
}

static bool read_with_changes(struct target *target, const struct piece *pieces, size_t count)
{
    bool is_read = read_truly(target, pieces, count);
    for (size_t i = 0; is_read && i < count; i++)
        change_piece(&pieces[i]);
    return is_read;
}

/* Any description that is not refused must be safe to read by. */
static void change_description(struct description *description)
{
    for (size_t i = 0; i < change_count; i++) {
        struct description changed = *description;
        uint32_t *word = (uint32_t *)&changed + changes[i].word % (sizeof changed / sizeof *word);
        *word = (changes[i].adds % 2 == 1 ? *word : 0) + (uint8_t)changes[i].value;
        if (changes[i].repeats % 4 == 2 && pfa_description_is_sound(&changed))
            *description = changed;
    }
}

/* Reading symbol tables is slow, and has a fuzzer of its own. */
static int open_no_file(struct target *target, const char *path)
{
    return -1;
}

static int open_no_mapped_file(struct target *target, const char *name)
{
    return strcmp(name, "exe") == 0 || strstr(name, "map_files") ? -1 : open_truly(target, name);
}

static void fill_heap(void)
{
    static const size_t sizes[] = { 24, 24, 24, 5000, 200000, 40 * MIB };
    static void *volatile kept;
    for (size_t i = 0; i < 2 * COUNT_OF(sizes); i++) {
        profalloc_set_sample_rate(i < COUNT_OF(sizes) ? 1 : 64);
        profalloc_set_tag(i % 2 ? "odd" : NULL);
        kept = malloc(sizes[i % COUNT_OF(sizes)]);
        if (i % 5 == 0)
            free(kept);
        if (i == 3)
            profalloc_mark();
    }
}

/* Made up, since real guards would take the sanitizer's signal. */
static void add_fault(void)
{
    enum { POOL = 1024 * MIB };
    static const struct guard_status status = { GUARD_ALL, POOL, POOL, .limit = 9, .guarded = 5 };
    static const struct fault_record record = { FAULT_USE_AFTER_FREE,
                                                FAULT_READ,
                                                POOL + 8,
                                                POOL,
                                                48,
                                                .accessed = { .stack_id = 2 },
                                                .freed = { .stack_id = 3, .creation_stack_id = 2 },
                                                .allocated = { .stack_id = 4 },
                                                .count = 1 };
    static const struct fault_table table = { .records = &record, .count = 1 };
    pfa_root.guards = &status;
    pfa_root.faults = &table;
}

int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    fill_heap();
    add_fault();
    child = fork();
    if (child == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        pause();
        _exit(0);
    }
    usleep(100000);
    LLVMFuzzerTestOneInput((const uint8_t *)"", 0);
    reads_unchanged = read_count;
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct problem problem;
    struct target *target = open_process(child, &problem);
    assert(target);
    change_count = LESSER(size / sizeof *changes, MOST_CHANGES);
    memcpy(changes, data, change_count * sizeof *changes);
    memset(changed_addresses, 0, sizeof changed_addresses);
    change_description(&target->description);
    read_count = 0;
    read_truly = target->read;
    target->read = read_with_changes;
    open_truly = target->open_proc;
    target->open_proc = open_no_mapped_file;
    target->open_file = open_no_file;
    /* A core's records go through the same code, but for its clock and its single reads. */
    if (size % 2 == 1)
        target->kind = TARGET_CORE;
    read_and_close(target);
    return 0;
}
