/* mallctl: the statistics that services publish, and the advice that they cannot do without. */
#include "alloc/entry/jemalloc/jemalloc.h"

#include "alloc/base/os.h"
#include "alloc/heap/count.h"
#include "alloc/heap/upkeep.h"
#include "alloc/slab/size_class.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

enum { ALL_ARENAS = 4096, MOST_CREATED_ARENAS = ALL_ARENAS - 2, MOST_PARTS = 4 };

/* The release whose manual this follows. Programs parse the numbers. */
static const char version[] = "5.3.0-0-profalloc";

enum meaning {
    ALLOCATED,
    ACTIVE,
    METADATA,
    RESIDENT,
    MAPPED,
    RETAINED,
    ACTIVE_PAGES,
    DIRTY_PAGES,
    ZERO,
    ONE,
    VERSION,
    PAGE,
    QUANTUM,
    EPOCH,
    ARENA_COUNT,
    NEW_ARENA,
    PURGE,
    REFUSED,
};

enum access { NEITHER, READ, WRITE, BOTH };

/* A # stands for an arena's number. What is written is accepted, and changes nothing. */
static const struct control {
    char name[sizeof "stats.arenas.#.resident"];
    uint8_t access, size, meaning;
} controls[] = {
    { "epoch", BOTH, sizeof(uint64_t), EPOCH },
    { "stats.allocated", READ, sizeof(size_t), ALLOCATED },
    { "stats.active", READ, sizeof(size_t), ACTIVE },
    { "stats.metadata", READ, sizeof(size_t), METADATA },
    { "stats.resident", READ, sizeof(size_t), RESIDENT },
    { "stats.mapped", READ, sizeof(size_t), MAPPED },
    { "stats.retained", READ, sizeof(size_t), RETAINED },
    { "stats.arenas.#.pactive", READ, sizeof(size_t), ACTIVE_PAGES },
    { "stats.arenas.#.pdirty", READ, sizeof(size_t), DIRTY_PAGES },
    { "stats.arenas.#.pmuzzy", READ, sizeof(size_t), ZERO },
    { "stats.arenas.#.resident", READ, sizeof(size_t), RESIDENT },
    { "stats.arenas.#.mapped", READ, sizeof(size_t), MAPPED },
    { "version", READ, sizeof(const char *), VERSION },
    { "config.stats", READ, sizeof(bool), ONE },
    { "config.prof", READ, sizeof(bool), ZERO },
    { "opt.prof", READ, sizeof(bool), ZERO },
    { "opt.narenas", READ, sizeof(unsigned), ONE },
    { "arenas.page", READ, sizeof(size_t), PAGE },
    { "arenas.quantum", READ, sizeof(size_t), QUANTUM },
    { "arenas.narenas", READ, sizeof(unsigned), ARENA_COUNT },
    /* To write is to pass extent hooks. They would never be called, so that is refused. */
    { "arenas.create", READ, sizeof(unsigned), NEW_ARENA },
    { "arena.#.purge", NEITHER, 0, PURGE },
    { "arena.#.decay", NEITHER, 0, ZERO },
    /* This must free an arena's blocks, which cannot be told from the others. jemalloc refuses
     * it in the same way for an arena that is shared. */
    { "arena.#.destroy", NEITHER, 0, REFUSED },
    { "arena.#.dirty_decay_ms", WRITE, sizeof(ssize_t), ZERO },
    { "arena.#.muzzy_decay_ms", WRITE, sizeof(ssize_t), ZERO },
    { "arenas.dirty_decay_ms", WRITE, sizeof(ssize_t), ZERO },
    { "arenas.muzzy_decay_ms", WRITE, sizeof(ssize_t), ZERO },
    { "background_thread", BOTH, sizeof(bool), ZERO },
    { "thread.arena", BOTH, sizeof(unsigned), ZERO },
    { "thread.tcache.enabled", BOTH, sizeof(bool), ONE },
    { "thread.tcache.flush", NEITHER, 0, ZERO },
    { "tcache.create", READ, sizeof(unsigned), ZERO },
    { "tcache.flush", WRITE, sizeof(unsigned), ZERO },
    { "tcache.destroy", WRITE, sizeof(unsigned), ZERO },
};

/* Each is only another number for the one heap, so the numbers can go round. */
static _Atomic size_t created_arenas;
static _Atomic uint64_t epoch;

static size_t arena_count(void)
{
    size_t created = created_arenas;
    return 1 + LESSER(created, MOST_CREATED_ARENAS);
}

static size_t statistic(enum meaning meaning)
{
    struct heap_totals heap = pfa_heap_totals();
    size_t active = heap.active + heap.huge_bytes, metadata = heap.metadata;
    size_t resident = active + heap.releasable + metadata;
    size_t reserved = heap.mapped + heap.huge_bytes + metadata;
    const size_t figures[] = {
        [ALLOCATED] = heap.in_use + heap.huge_bytes,
        [ACTIVE] = active,
        [METADATA] = metadata,
        [RESIDENT] = resident,
        [MAPPED] = resident, /* jemalloc counts what it has purged as retained, and not here */
        [RETAINED] = GREATER(reserved, resident) - resident,
        [ACTIVE_PAGES] = active / pfa_os_page_size(),
        [DIRTY_PAGES] = heap.releasable / pfa_os_page_size(),
    };
    return figures[meaning];
}

static uint64_t carry_out(enum meaning meaning, size_t arena, bool is_written)
{
    switch (meaning) {
    case ZERO:
        return 0;
    case ONE:
        return 1;
    case VERSION:
        return (uintptr_t)version;
    case PAGE:
        return pfa_os_page_size();
    case QUANTUM:
        return MINIMUM_ALIGNMENT;
    case EPOCH:
        return 1 + atomic_fetch_add(&epoch, is_written) + is_written;
    case ARENA_COUNT:
        return arena_count();
    case NEW_ARENA:
        return 1 + created_arenas++ % MOST_CREATED_ARENAS;
    case PURGE:
        return pfa_return_memory();
    default:
        /* The first arena has it all, so that a sum over the arenas is right. */
        return arena == 0 || arena == ALL_ARENAS ? statistic(meaning) : 0;
    }
}

/* Returns the count of the pattern's parts, and gives the place of its # among them, or 0. */
static size_t count_parts(const char *pattern, size_t *arena_place)
{
    size_t count = 1;
    for (*arena_place = 0; *pattern; pattern++) {
        count += *pattern == '.';
        *arena_place = *pattern == '#' ? count - 1 : *arena_place;
    }
    return count;
}

static bool matches(const char *pattern, const char *name, size_t *arena)
{
    for (*arena = 0; *pattern; pattern++) {
        const char *start = name;
        if (*pattern != '#')
            name += *name == *pattern;
        while (*pattern == '#' && *name >= '0' && *name <= '9' && *arena <= ALL_ARENAS)
            *arena = *arena * 10 + (size_t)(*name++ - '0');
        if (name == start)
            return false;
    }
    return *name == '\0';
}

/* A MIB starts with the control's row. Programs write other arenas' numbers into it. */
static int translate(const char *name, size_t *mib, size_t *length)
{
    for (size_t row = 0, arena, arena_place; row < COUNT_OF(controls); row++) {
        if (!matches(controls[row].name, name, &arena))
            continue;
        size_t parts = count_parts(controls[row].name, &arena_place);
        *length = LESSER(*length, parts);
        for (size_t i = 0; i < *length; i++)
            mib[i] = i == 0 ? row : i == arena_place ? arena : 0;
        return 0;
    }
    return ENOENT;
}

static int control_by_mib(const size_t *mib, size_t length, void *old, size_t *old_size,
                          const void *new, size_t new_size)
{
    size_t arena_place;
    if (length == 0 || mib[0] >= COUNT_OF(controls) ||
        length != count_parts(controls[mib[0]].name, &arena_place))
        return ENOENT;
    const struct control *control = &controls[mib[0]];
    /* One past the last is the older way to name them all. */
    size_t arena = arena_place ? mib[arena_place] : 0;
    if (arena > arena_count() && arena != ALL_ARENAS)
        return ENOENT;
    bool is_read = old && old_size;
    if ((is_read && !(control->access & READ)) || (new && !(control->access & WRITE)))
        return EPERM;
    if ((is_read && *old_size != control->size) || (new &&new_size != control->size))
        return EINVAL;
    if (control->meaning == REFUSED)
        return EFAULT;
    uint64_t value = carry_out(control->meaning, arena == arena_count() ? ALL_ARENAS : arena, new);
    _Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "the first bytes are the low ones");
    if (is_read)
        memcpy(old, &value, control->size);
    return 0;
}

int mallctl(const char *name, void *old, size_t *old_size, void *new, size_t new_size)
{
    size_t mib[MOST_PARTS], length = MOST_PARTS;
    int error = translate(name, mib, &length);
    return error ? error : control_by_mib(mib, length, old, old_size, new, new_size);
}

int mallctlnametomib(const char *name, size_t *mib, size_t *length)
{
    return translate(name, mib, length);
}

int mallctlbymib(const size_t *mib, size_t length, void *old, size_t *old_size, void *new,
                 size_t new_size)
{
    return control_by_mib(mib, length, old, old_size, new, new_size);
}

text_writer *malloc_message;

/* The line of totals is the one that programs pick out of jemalloc's own text. */
void malloc_stats_print(text_writer *write, void *context, const char *options)
{
    char text[512];
    (void)snprintf(
        text, sizeof text,
        options && strchr(options, 'J')
            ? "{\"jemalloc\":{\"version\":\"%s\",\"stats\":{\"allocated\":%zu,\"active\":%zu,"
              "\"metadata\":%zu,\"resident\":%zu,\"mapped\":%zu,\"retained\":%zu}}}\n"
            : "Version: \"%s\"\nAllocated: %zu, active: %zu, metadata: %zu, resident: %zu, "
              "mapped: %zu, retained: %zu\n",
        version, statistic(ALLOCATED), statistic(ACTIVE), statistic(METADATA), statistic(RESIDENT),
        statistic(MAPPED), statistic(RETAINED));
    write = write ? write : malloc_message;
    if (write)
        write(context, text);
    else
        (void)fputs(text, stderr);
}
