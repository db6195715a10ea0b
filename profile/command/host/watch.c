/* A reading is due when the RSS has moved by a sixteenth, or by a quarter of the room that its
 * cgroup has left. So a rise from 100 MiB to 1 GiB takes about 40 readings, however fast it is, and
 * the last has 94% of the end, less what came since the last look. */
#include "profile/command/host/watch.h"

#include "alloc/base/os.h"
#include "profile/command/command.h"
#include "profile/inspect/symbols/symbolize.h"
#include "profile/support/parse.h"

#include <errno.h>
#include <fcntl.h>
#include <time.h>

#define MILLISECONDS(count) ((count) * (uint64_t)NANOSECONDS_PER_MILLISECOND)
#define QUIET_LOOKS MILLISECONDS(100)
#define RISING_LOOKS MILLISECONDS(10)
#define RISE_LINGERS MILLISECONDS(500)
/* The heap can change while the RSS does not. */
#define QUIET_READINGS MILLISECONDS(5 * 60 * 1000)
/* A process that goes up and down for ever gets a fiftieth of a core, and can save up 2 s of it. */
enum { TIME_SHARE = 50 };
#define MOST_SAVED_UP (TIME_SHARE * MILLISECONDS(2000))

enum { STEP_DIVISOR = 16, ROOM_DIVISOR = 4, LEAST_STEP = MIB, LEAST_RISE = 256 * KIB };

void open_watch(struct watch *watch, const struct listed_process *process)
{
    char *path = new_text("/proc/%d/statm", process->id);
    *watch = (struct watch){ .process = *process,
                             .counters = open(path, O_RDONLY | O_CLOEXEC),
                             .kills = open_kill_counter(process->id) };
    free(path);
}

void close_watch(struct watch *watch)
{
    if (watch->counters >= 0)
        close(watch->counters);
    close_kill_counter(watch->kills);
    release_files(&watch->files);
}

/* The file reads as zeros once the main thread has ended, and the slower way then decides. */
static bool read_counters(struct watch *watch)
{
    char text[128];
    ssize_t size = pread(watch->counters, text, sizeof text - 1, 0);
    text[GREATER(size, 0)] = '\0';
    const char *next = text;
    uint64_t pages = scan_number(&next, 10);
    if (pages == 0)
        return look_up_again(&watch->process);
    next += *next == ' ';
    watch->process.size = pages * pfa_os_page_size();
    watch->process.resident = scan_number(&next, 10) * pfa_os_page_size();
    return true;
}

static uint64_t distance(uint64_t a, uint64_t b)
{
    return GREATER(a, b) - LESSER(a, b);
}

static bool is_due(const struct watch *watch, uint64_t now)
{
    uint64_t resident = watch->process.resident, step = watch->resident_then / STEP_DIVISOR;
    if (watch->read_at == 0 || resident >= watch->highest_resident + GREATER(step, LEAST_STEP))
        return true;
    if (watch->paid_until > now + MOST_SAVED_UP)
        return false;
    const struct cgroup_memory *cgroup = &watch->cgroup;
    if (cgroup->limit != 0)
        step = LESSER(step, (GREATER(cgroup->limit, cgroup->used) - cgroup->used) / ROOM_DIVISOR);
    /* The size tells of a heap that grows into swap. */
    return distance(resident, watch->resident_then) >= GREATER(step, LEAST_STEP) ||
           watch->process.size >= watch->size_then + watch->size_then / STEP_DIVISOR ||
           now >= watch->read_at + QUIET_READINGS;
}

enum watch_news look_at(struct watch *watch, uint64_t now)
{
    uint64_t resident = watch->process.resident;
    if (!read_counters(watch))
        return WATCH_HAS_ENDED;
    follow_kills(watch->kills);
    if (watch->process.resident >= resident + LEAST_RISE)
        watch->rising_until = now + RISE_LINGERS;
    /* At whole multiples, so that one wake serves all the watches. */
    uint64_t interval = now < watch->rising_until ? RISING_LOOKS : QUIET_LOOKS;
    watch->next_look = now - now % interval + interval;
    return is_due(watch, now) ? WATCH_IS_DUE : WATCH_IS_QUIET;
}

/* It may have been moved to another cgroup. */
static void follow_cgroup(struct watch *watch, struct profalloc_host *host)
{
    struct kill_counter *kills = open_kill_counter(watch->process.id);
    if (kills) {
        close_kill_counter(watch->kills);
        watch->kills = kills;
    }
    host->cgroup_limit = watch->cgroup.limit;
    host->cgroup_used = watch->cgroup.used;
}

const struct profalloc_snapshot *read_watched(struct watch *watch, struct arena *arena,
                                              struct problem *problem)
{
    static struct symbol_cache cache;
    struct symbol_source symbols = { .detail = SYMBOL_NAMES, .cache = &cache };
    uint64_t start = pfa_os_time();
    watch->resident_then = watch->process.resident;
    watch->size_then = watch->process.size;
    watch->highest_resident = GREATER(watch->highest_resident, watch->resident_then);
    watch->cgroup = read_cgroup_memory(watch->process.id);
    struct target *target = open_process(watch->process.id, problem);
    const struct profalloc_snapshot *snapshot =
        target ? read_target(target, &(struct snapshot_wishes){ .symbols = &symbols }, problem)
               : NULL;
    if (snapshot)
        hold_files(&watch->files, snapshot, target);
    close_target(target);
    int error = snapshot ? ESRCH : errno;
    watch->read_at = pfa_os_time();
    watch->paid_until = GREATER(watch->paid_until, start) + TIME_SHARE * (watch->read_at - start);
    /* The kernel may strip a victim of its memory before it has died, and so spoil the reading. */
    if (snapshot && look_up_again(&watch->process) &&
        watch->process.resident >= watch->resident_then / 2) {
        follow_cgroup(watch, host_of(snapshot, arena));
        return snapshot;
    }
    profalloc_free_snapshot(snapshot);
    errno = error;
    return NULL;
}

void sleep_until(uint64_t time)
{
    uint64_t now = pfa_os_time(), left = GREATER(time, now) - now;
    nanosleep(&(struct timespec){ (time_t)(left / NANOSECONDS_PER_SECOND),
                                  (long)(left % NANOSECONDS_PER_SECOND) },
              NULL);
}
