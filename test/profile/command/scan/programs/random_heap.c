/* Builds, changes, frees and loses linked records as its seed has it, in three threads. As people
 * do, it writes only the fields that it uses. It prints how many bytes it has lost. It also builds
 * with -fsanitize=leak. */
#include "subject.h"

#include <pthread.h>

enum { THREADS = 3, SLOTS = 300, STEPS = 6000 };

struct record {
    uint32_t size, link_count;
    struct record *links[]; /* each owns its record; then there may be text, or nothing written */
};

struct record *slots[THREADS][SLOTS];
static _Thread_local uint64_t state;
static uint64_t seed;
static _Atomic size_t lost_bytes;

static uint32_t below(uint32_t limit)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (uint32_t)(state >> 33) % limit;
}

/* Mostly small and round, so that chunks are reused and requests end where they do. */
static uint32_t random_size(void)
{
    uint32_t size = 8 + below(below(300) == 0 ? 300000 : 16U << below(4 + (uint32_t)seed % 5));
    return below(2) ? (size + 15) / 16 * 16 : size;
}

static struct record *new_record(void)
{
    uint32_t size = random_size(), way = below(10);
    void *chunk = NULL;
    if (way != 0 || posix_memalign(&chunk, 64, size) != 0)
        chunk = way == 1 ? calloc(1, size) : malloc(size);
    struct record *record = chunk;
    *record = (struct record){ .size = size };
    if (below(3) == 0)
        memset(record->links, 'x', below(size - (uint32_t)sizeof *record + 1) / 8 * 8);
    return record;
}

static int has_room(const struct record *record)
{
    return sizeof *record + (record->link_count + 1) * sizeof(void *) <= record->size;
}

static void free_all(struct record *record)
{
    for (uint32_t i = 0; record && i < record->link_count; i++)
        free_all(record->links[i]);
    free(record);
}

static size_t bytes_below(const struct record *record)
{
    size_t bytes = record->size;
    for (uint32_t i = 0; i < record->link_count; i++)
        bytes += bytes_below(record->links[i]);
    return bytes;
}

static void change(struct record **slot, struct record **other)
{
    struct record *record = *slot;
    uint32_t action = below(100);
    if (!record) {
        *slot = new_record();
    } else if (action < 40 && has_room(record) && *other && other != slot) {
        record->links[record->link_count++] = *other;
        *other = NULL;
    } else if (action < 55) {
        uint32_t size = record->size + random_size();
        *slot = realloc(record, size);
        (*slot)->size = size;
    } else if (action < 95) {
        free_all(record);
        *slot = NULL;
    } else {
        /* The three usual mistakes: a shallow free, a cycle, and a pointer that is overwritten. */
        lost_bytes += bytes_below(record) - (action < 97 ? record->size : 0);
        if (action < 97)
            free(record);
        else if (action == 97 && has_room(record))
            record->links[record->link_count++] = record;
        *slot = NULL;
    }
}

static void *work(void *number)
{
    struct record **own = slots[(uintptr_t)number];
    state = seed * THREADS + (uintptr_t)number;
    for (int step = 0; step < STEPS; step++) {
        struct record **slot = &own[below(SLOTS)];
        change(slot, &own[below(SLOTS)]);
    }
    return NULL;
}

int main(int count, char **arguments)
{
    pthread_t threads[THREADS];
    seed = strtoull(arguments[1], NULL, 10);
    for (uintptr_t i = 1; i < THREADS; i++)
        pthread_create(&threads[i], NULL, work, (void *)i);
    work(0);
    for (int i = 1; i < THREADS; i++)
        pthread_join(threads[i], NULL);
    printf("%zu\n", (size_t)lost_bytes);
}
