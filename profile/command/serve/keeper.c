/* Every process on the host has an entry. One that runs on profalloc is watched. Any other is a
 * stranger, which is looked at less and less often, in case it calls exec. */

#include "alloc/base/os.h"
#include "profile/command/host/watch.h"
#include "profile/command/query/query.h"
#include "profile/command/serve/archive.h"
#include "profile/command/serve/endings.h"

#include <errno.h>
#include <pthread.h>
#include <signal.h>
#include <sys/resource.h>

#define MILLISECONDS(count) ((count) * (uint64_t)NANOSECONDS_PER_MILLISECOND)
#define TICK MILLISECONDS(100)
/* /proc is listed at each tick, or with many processes as often as a 500th of a core allows. */
enum { LISTING_SHARE = 500 };
#define RAREST_LISTINGS MILLISECONDS(1000)
#define RAREST_STRANGER_LOOKS MILLISECONDS(2000)
/* How long after an exec the library may still be starting. */
#define START_UP MILLISECONDS(5000)
/* A small process is first read at this age, which spares the many that end sooner. */
#define FIRST_READING_AGE MILLISECONDS(1000)
/* What fails is tried again after twice as long each time, up to this. */
#define RAREST_RETRIES MILLISECONDS(60 * 1000)
enum { SMALL_PROCESS = 8 * MIB };
/* The kernel kills the largest, so idle workers must not take all the places. Processes of this
 * size have as many again. */
enum { LARGE_PROCESS = 32 * MIB };

struct kept_process {
    struct watch watch;
    uint64_t first_reading_at;
    struct ended_process *record; /* NULL until it is saved */
    uint64_t stack_start;         /* of the program that it ran then */
    uint64_t peak_resident;
    uint64_t next_repair, repair_wait; /* of files that are missing */
    bool has_ended, has_failed;
};

struct entry {
    int id;
    bool is_member; /* one of those to be saved, if it runs on profalloc */
    bool is_listed;
    struct kept_process *kept;  /* NULL for a stranger, which has the rest */
    struct listed_process seen; /* its start is of the process that `is_member` speaks of, or 0 */
    uint64_t changed_at, next_look;
    uint64_t next_try, resident_when_tried; /* of opening it */
};

static struct {
    pthread_t thread;
    atomic_bool is_stopped;
    bool includes_all;
    struct entry *entries; /* the first `sorted_count` by id */
    size_t count, sorted_count, capacity, kept_count;
} keeper;

static int compare_ids(const void *a, const void *b)
{
    return ((const struct entry *)a)->id - ((const struct entry *)b)->id;
}

static struct entry *find_entry(int id)
{
    return keeper.sorted_count == 0
               ? NULL
               : bsearch(&(struct entry){ .id = id }, keeper.entries, keeper.sorted_count,
                         sizeof(struct entry), compare_ids);
}

static void note_id(int id, void *named)
{
    struct entry *entry = find_entry(id);
    if (entry) {
        entry->is_listed = true;
        return;
    }
    if (keeper.count == keeper.capacity)
        keeper.entries = checked(reallocarray(
            keeper.entries, keeper.capacity = 2 * keeper.count + 64, sizeof *keeper.entries));
    keeper.entries[keeper.count++] =
        (struct entry){ .id = id,
                        .is_member = keeper.includes_all || named,
                        .is_listed = true,
                        .seen.start = named ? ((const struct listed_process *)named)->start : 0 };
}

static void sort_entries(void)
{
    if (keeper.count != keeper.sorted_count)
        qsort(keeper.entries, keeper.count, sizeof *keeper.entries, compare_ids);
    size_t left = 0;
    for (size_t i = 0; i < keeper.count; i++) {
        struct entry *entry = &keeper.entries[i];
        if (entry->is_listed || entry->kept) {
            entry->is_listed = false;
            keeper.entries[left++] = *entry;
        }
    }
    keeper.count = keeper.sorted_count = left;
}

/* Its id may have gone to another process since the last look. */
static bool is_still_member(const struct entry *entry)
{
    struct listed_process process;
    return entry && entry->is_member && look_up_process(entry->id, &process) &&
           process.start == entry->seen.start;
}

static void look_at_stranger(struct entry *entry, uint64_t now)
{
    struct listed_process before = entry->seen;
    entry->next_look = now + RAREST_STRANGER_LOOKS;
    struct listed_process seen;
    if (!look_up_process(entry->id, &seen))
        return;
    entry->seen = seen;
    if (seen.start != before.start)
        entry->is_member = keeper.includes_all;
    bool joins = !entry->is_member && is_still_member(find_entry(seen.parent_id));
    entry->is_member |= joins;
    bool has_changed =
        joins || entry->seen.start != before.start || entry->seen.stack_start != before.stack_start;
    if (has_changed)
        entry->changed_at = now;
    uint64_t age = now - entry->changed_at, next = now + LESSER(age / 4, RAREST_STRANGER_LOOKS);
    entry->next_look = next - next % TICK + TICK;
    if (has_changed || (age < START_UP && seen.size != before.size) ||
        seen.resident > entry->resident_when_tried + SMALL_PROCESS)
        entry->next_try = now;
    size_t places = seen.resident >= LARGE_PROCESS ? 2 * MOST_READ_PROCESSES : MOST_READ_PROCESSES;
    if (!entry->is_member || now < entry->next_try || keeper.kept_count >= places)
        return;
    struct problem problem;
    struct target *target = open_process(entry->id, &problem);
    if (!target) {
        bool lacks_library = errno == ENOENT;
        entry->next_try = lacks_library ? UINT64_MAX : now + LESSER(age, RAREST_RETRIES);
        entry->resident_when_tried = seen.resident;
        return;
    }
    close_target(target);
    entry->kept = checked(calloc(1, sizeof *entry->kept));
    entry->kept->first_reading_at = now + FIRST_READING_AGE;
    open_watch(&entry->kept->watch, &entry->seen);
    keeper.kept_count++;
}

static void hand_over(struct kept_process *kept, bool was_killed)
{
    if (!kept->record)
        return;
    kept->record->row.has_ended = true;
    kept->record->row.was_killed = was_killed;
    kept->record->files = kept->watch.files;
    kept->watch.files = (struct held_files){ 0 };
    hand_over_ending(kept->record);
    kept->record = NULL;
}

static bool save_as(struct ended_process *record, const struct profalloc_snapshot *snapshot,
                    enum saved_moment moment)
{
    return save_profile(snapshot, record->stem, SAVED_RUNNING, moment, &record->is_missing[moment]);
}

/* An earlier server may have seen the process higher than this one will. */
static void begin_record(struct kept_process *kept, const struct profalloc_snapshot *snapshot,
                         struct arena *arena)
{
    struct ended_process *record = kept->record = checked(calloc(1, sizeof *record));
    name_program(kept->watch.process.name, snapshot->command, record->program);
    record->stem = saved_stem(record->program, snapshot);
    kept->stack_start = kept->watch.process.stack_start;
    const struct profalloc_snapshot *peak =
        load_profile(record->stem, SAVED_RUNNING, SAVED_PEAK, arena);
    kept->peak_resident = peak ? peak->memory->resident : 0;
    if (peak && peak->memory->resident >= snapshot->memory->resident)
        save_as(record, peak, SAVED_PEAK);
}

static void save(struct kept_process *kept, const struct profalloc_snapshot *snapshot,
                 struct arena *arena)
{
    if (!kept->record)
        begin_record(kept, snapshot, arena);
    struct ended_process *record = kept->record;
    record->row = *process_row(snapshot, "", arena);
    record->row.program = record->program;
    record->row.live_change = 0;
    record->highest_live = GREATER(record->highest_live, record->row.live);
    save_as(record, snapshot, SAVED_LATEST);
    if (record->is_missing[SAVED_PEAK])
        kept->peak_resident = 0;
    if (snapshot->memory->resident > kept->peak_resident && save_as(record, snapshot, SAVED_PEAK))
        kept->peak_resident = snapshot->memory->resident;
}

/* A program that calls exec on itself within its first second has the same files, and so goes on in
 * them. */
static bool runs_another_program(const struct kept_process *kept,
                                 const struct profalloc_snapshot *snapshot)
{
    if (!kept->record || kept->watch.process.stack_start == kept->stack_start)
        return false;
    char program[PROGRAM_NAME_CAPACITY];
    name_program(kept->watch.process.name, snapshot->command, program);
    char *stem = saved_stem(program, snapshot);
    bool is_another = strcmp(stem, kept->record->stem) != 0;
    free(stem);
    return is_another;
}

/* After an exec the process counts as ended, and is then found anew. */
static void read_and_save(struct kept_process *kept)
{
    struct arena arena = { 0 };
    struct problem problem;
    const struct profalloc_snapshot *snapshot = read_watched(&kept->watch, &arena, &problem);
    if (snapshot ? runs_another_program(kept, snapshot) : errno == ENOENT) {
        kept->has_ended = true;
    } else if (snapshot) {
        save(kept, snapshot, &arena);
    } else if (errno != ESRCH && !kept->has_failed && look_up_again(&kept->watch.process)) {
        char *id = new_text("%d", kept->watch.process.id);
        TELL("process ", id, " (", kept->watch.process.name, ") cannot be saved: ", problem.text);
        free(id);
        kept->has_failed = true;
    }
    profalloc_free_snapshot(snapshot);
    pfa_arena_free(&arena);
}

/* In a folder that is too small for the running processes, each repair costs another's file. */
static bool is_repair_due(struct kept_process *kept, uint64_t now)
{
    if (!kept->record || now < kept->next_repair ||
        !(kept->record->is_missing[SAVED_LATEST] || kept->record->is_missing[SAVED_PEAK]))
        return false;
    kept->repair_wait = LESSER(2 * kept->repair_wait + TICK, RAREST_RETRIES);
    kept->next_repair = now + kept->repair_wait;
    return true;
}

static void look_at_kept(struct kept_process *kept, uint64_t now)
{
    enum watch_news news = look_at(&kept->watch, now);
    kept->has_ended = news == WATCH_HAS_ENDED;
    bool is_worth_reading =
        now >= kept->first_reading_at || kept->watch.process.resident >= SMALL_PROCESS;
    if (news == WATCH_IS_DUE ? is_worth_reading : !kept->has_ended && is_repair_due(kept, now))
        read_and_save(kept);
}

/* A kill may take a process's family with it. The kernel chooses the largest, so all that have
 * ended are found first, and claim the kills in that order. */
static void close_ended(void)
{
    if (keeper.kept_count == 0)
        return;
    struct entry *end = keeper.entries + keeper.count;
    for (struct entry *entry = keeper.entries; entry < end; entry++) {
        if (entry->kept && !entry->kept->has_ended)
            entry->kept->has_ended = look_at(&entry->kept->watch, pfa_os_time()) == WATCH_HAS_ENDED;
    }
    for (;;) {
        struct entry *largest = NULL;
        for (struct entry *entry = keeper.entries; entry < end; entry++) {
            if (entry->kept && entry->kept->has_ended &&
                (!largest || entry->kept->watch.resident_then > largest->kept->watch.resident_then))
                largest = entry;
        }
        if (!largest)
            return;
        struct watch *watch = &largest->kept->watch;
        hand_over(largest->kept, !look_up_again(&watch->process) && claim_kill(watch->kills));
        close_watch(watch);
        free(largest->kept);
        *largest = (struct entry){ .id = largest->id,
                                   .is_member = largest->is_member,
                                   .seen.start = largest->seen.start };
        keeper.kept_count--;
    }
}

/* Returns when the next look is due. */
static uint64_t look_at_all(void)
{
    uint64_t now = pfa_os_time(), next = now - now % TICK + TICK;
    bool has_ending = false;
    for (size_t i = 0; i < keeper.count; i++) {
        struct entry *entry = &keeper.entries[i];
        if (!entry->kept && now >= entry->next_look)
            look_at_stranger(entry, now);
        if (!entry->kept)
            continue;
        if (now >= entry->kept->watch.next_look)
            look_at_kept(entry->kept, now);
        has_ending |= entry->kept->has_ended;
        next = LESSER(next, entry->kept->watch.next_look);
    }
    if (has_ending)
        close_ended();
    return next;
}

static uint64_t processor_time(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (uint64_t)time.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)time.tv_nsec;
}

static void *keep(void *unused)
{
    for (uint64_t next_listing = 0; !keeper.is_stopped; sleep_until(look_at_all())) {
        uint64_t now = pfa_os_time(), start = processor_time();
        if (now < next_listing)
            continue;
        visit_process_ids(note_id, NULL);
        sort_entries();
        next_listing = now + LESSER(LISTING_SHARE * (processor_time() - start), RAREST_LISTINGS);
    }
    close_ended();
    return unused;
}

void start_keeper(const struct processes *processes)
{
    keeper.includes_all = processes->includes_all;
    for (size_t i = 0; i < processes->count && processes->items[i].is_named; i++)
        note_id(processes->items[i].listed.id, &processes->items[i].listed);
    sort_entries();

    /* Each watch holds a few descriptors. */
    struct rlimit descriptors;
    if (getrlimit(RLIMIT_NOFILE, &descriptors) == 0) {
        descriptors.rlim_cur = descriptors.rlim_max;
        setrlimit(RLIMIT_NOFILE, &descriptors);
    }
    /* Signals are for the serving thread, whose wait they cut short. */
    sigset_t all, before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);
    int error = pthread_create(&keeper.thread, NULL, keep, NULL);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    if (error != 0)
        GIVE_UP("cannot start a thread for --save: ", strerror(error));
}

void stop_keeper(void)
{
    keeper.is_stopped = true;
    pthread_join(keeper.thread, NULL);
}
