/* Holds a cgroup by its folder, since the path may go with the process or its container. */
#include "profile/command/host/facts.h"

#include "alloc/base/os.h"
#include "profile/command/command.h"
#include "profile/command/host/process_list.h"
#include "profile/support/parse.h"

#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/vfs.h>

/* Version 1 gives a number near 2^63 for no limit. */
#define NO_LIMIT ((uint64_t)1 << 62)
#define COUNT_INTERVAL ((uint64_t)NANOSECONDS_PER_SECOND)
/* The kernel counts a kill before the victim has given up its memory. */
#define LONGEST_DEATH (2 * (uint64_t)NANOSECONDS_PER_SECOND)

static const struct version {
    const char *mount, *limit, *usage, *droppable, *events;
} version_1 = { "/sys/fs/cgroup/memory", "memory.limit_in_bytes", "memory.usage_in_bytes",
                "\ntotal_inactive_file ", "memory.oom_control" },
  version_2 = { "/sys/fs/cgroup", "memory.max", "memory.current", "\ninactive_file ",
                "memory.events" };

/* -1 unless it is a cgroup's: a container decides what its own paths lead to. */
static int open_folder(int from, const char *path)
{
    struct statfs system;
    int folder = openat(from, path, O_PATH | O_DIRECTORY | O_CLOEXEC);
    if (folder < 0 || (fstatfs(folder, &system) == 0 && (system.f_type == CGROUP_SUPER_MAGIC ||
                                                         system.f_type == CGROUP2_SUPER_MAGIC)))
        return folder;
    close(folder);
    return -1;
}

/* Closes the folder, and gives its parent or -1. The root of all is its own parent. */
static int climb(int folder, int level)
{
    enum { MOST_LEVELS = 64 };
    int parent = level < MOST_LEVELS ? open_folder(folder, "..") : -1;
    close(folder);
    return parent;
}

/* Reads the number after `key`, which is "" for a file of one number. */
static bool read_number(int folder, const char *name, const char *key, uint64_t *number)
{
    char text[8 * KIB];
    int file = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NONBLOCK | O_NOFOLLOW);
    if (file < 0)
        return false;
    ssize_t size = read(file, text, sizeof text - 1);
    close(file);
    text[GREATER(size, 0)] = '\0';
    const char *found = strstr(text, key), *start = found ? found + strlen(key) : "", *end = start;
    uint64_t value = scan_number(&end, 10);
    if (end != start)
        *number = value;
    return end != start;
}

/* Lines read "4:memory:PATH" in version 1, and "0::PATH" in version 2. */
static int open_cgroup(int process_id, const struct version **version)
{
    char text[4 * PATH_MAX];
    const char *path = NULL;
    read_process_file(process_id, "cgroup", text, sizeof text);
    *version = &version_2;
    for (char *rest = text, *line; *version != &version_1 && (line = take_line(&rest));) {
        strsep(&line, ":");
        const char *controllers = strsep(&line, ":");
        if (line && strstr(controllers, "memory"))
            *version = &version_1;
        if (line && (*version == &version_1 || !*controllers))
            path = line;
    }
    if (!path)
        return -1;
    char *whole = new_text("%s%s", (*version)->mount, path);
    int folder = starts_with(path, "/..") ? -1 : open_folder(AT_FDCWD, whole);
    free(whole);
    if (folder >= 0)
        return folder;
    /* A sidecar sees only its own cgroup, but so does the container that it watches. */
    whole = new_text("/proc/%d/root%s", process_id, (*version)->mount);
    folder = open_folder(AT_FDCWD, whole);
    free(whole);
    return folder;
}

static uint64_t room_in(struct cgroup_memory memory)
{
    return memory.limit != 0 ? GREATER(memory.limit, memory.used) - memory.used : UINT64_MAX;
}

struct cgroup_memory read_cgroup_memory(int process_id)
{
    struct cgroup_memory tightest = { 0 };
    const struct version *version;
    int folder = open_cgroup(process_id, &version);
    for (int level = 1; folder >= 0; level++) {
        struct cgroup_memory memory = { 0 };
        uint64_t droppable = 0;
        if (read_number(folder, version->limit, "", &memory.limit) && memory.limit < NO_LIMIT &&
            read_number(folder, version->usage, "", &memory.used)) {
            read_number(folder, "memory.stat", version->droppable, &droppable);
            memory.used -= LESSER(droppable, memory.used);
            if (room_in(memory) < room_in(tightest))
                tightest = memory;
        }
        folder = climb(folder, level);
    }
    return tightest;
}

/* systemd removes a service's cgroup as soon as it is empty. In version 2 the parent's count
 * includes its children's, and then stands in. */
enum { OWN, PARENT, FOLDERS };

struct kill_counter {
    struct kill_counter *next;
    size_t users;
    ino_t inode;
    const struct version *version;
    int folders[FOLDERS];
    uint64_t kills[FOLDERS], counted_at;
    uint64_t unclaimed, last_kill_at;
};

static struct kill_counter *counters;

static void count_kills(struct kill_counter *counter)
{
    uint64_t now = counter->counted_at = pfa_os_time();
    if (now - counter->last_kill_at > LONGEST_DEATH)
        counter->unclaimed = 0;
    bool is_counted = false;
    for (size_t i = 0; i < FOLDERS; i++) {
        uint64_t before = counter->kills[i];
        if (!read_number(counter->folders[i], counter->version->events, "\noom_kill ",
                         &counter->kills[i]))
            continue;
        if (!is_counted && counter->kills[i] > before) {
            counter->unclaimed += counter->kills[i] - before;
            counter->last_kill_at = now;
        }
        is_counted = true;
    }
}

struct kill_counter *open_kill_counter(int process_id)
{
    const struct version *version;
    struct stat status;
    int folder = open_cgroup(process_id, &version);
    /* In version 2, a cgroup without the controller is counted in its nearest ancestor with it. */
    for (int level = 1; folder >= 0 && faccessat(folder, version->events, F_OK, 0) != 0; level++)
        folder = climb(folder, level);
    if (folder < 0)
        return NULL;
    fstat(folder, &status);
    struct kill_counter *counter = counters;
    while (counter && counter->inode != status.st_ino)
        counter = counter->next;
    if (counter) {
        close(folder);
    } else {
        counter = checked(malloc(sizeof *counter));
        *counter = (struct kill_counter){
            .next = counters,
            .inode = status.st_ino,
            .version = version,
            .folders = { folder, version == &version_2 ? open_folder(folder, "..") : -1 },
            .kills = { UINT64_MAX, UINT64_MAX },
        };
        counters = counter;
        count_kills(counter);
    }
    counter->users++;
    return counter;
}

void close_kill_counter(struct kill_counter *counter)
{
    if (!counter || --counter->users != 0)
        return;
    struct kill_counter **link = &counters;
    while (*link != counter)
        link = &(*link)->next;
    *link = counter->next;
    for (size_t i = 0; i < FOLDERS && counter->folders[i] >= 0; i++)
        close(counter->folders[i]);
    free(counter);
}

void follow_kills(struct kill_counter *counter)
{
    if (counter && pfa_os_time() - counter->counted_at >= COUNT_INTERVAL)
        count_kills(counter);
}

bool claim_kill(struct kill_counter *counter)
{
    if (!counter)
        return false;
    count_kills(counter);
    bool is_claimed = counter->unclaimed != 0;
    counter->unclaimed -= is_claimed;
    return is_claimed;
}
