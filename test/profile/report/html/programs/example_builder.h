/* Puts a made-up snapshot together, for example_page.c. */
#pragma once

#include "profalloc.h"
#include "profile/support/collections.h"

#include <stdio.h>

enum { DEEPEST = 64 };

static struct {
    struct arena *arena;
    struct profalloc_snapshot *snapshot;
    struct profalloc_usage *total;
    struct profalloc_memory *memory;
    struct profalloc_module *module;
    struct list frames, sites, types, threads, buckets, timeline, mapping_sites;
} example;

#define NEW(type, ...) \
    memcpy(ARENA_NEW(example.arena, type, 1), &(type){ __VA_ARGS__ }, sizeof(type))

static inline void *append(struct list *list, void *item)
{
    pfa_list_append(example.arena, list, item);
    return item;
}

static inline const void *list_of(void *item)
{
    return NEW(void *, item);
}

/* Every frame is at line 10, so each function needs a folder of its own to be a line of its own. */
static inline const char *path_of(const char *function)
{
    char path[KIB];
    (void)snprintf(path, sizeof path, "/%s/server.c", function);
    return pfa_arena_copy_text(example.arena, path, strlen(path));
}

static inline const struct profalloc_frame *add_frame(const char *function, const char *file)
{
    size_t index = example.frames.count;
    return append(&example.frames,
                  NEW(struct profalloc_frame, .index = index, .module = example.module,
                      .address = 0x7f0000 + index, .offset = 0x1000 + index, .function = function,
                      .file = file, .full_path = file ? path_of(function) : NULL,
                      .line = file ? 10 : 0));
}

/* Innermost first. */
static inline struct profalloc_stack *stack_of(const struct profalloc_frame **frames, size_t count)
{
    const void **copy = ARENA_NEW(example.arena, const void *, count + 1);
    memcpy(copy, frames, count * sizeof *copy);
    return NEW(struct profalloc_stack, .frames = (const void *)copy, .frame_count = count,
               .heading = copy[0]);
}

/* From a path such as "main;serve;parse", where "?" is a function without a name. */
static inline struct profalloc_stack *parse_stack(const char *path)
{
    const struct profalloc_frame *frames[DEEPEST], **first = frames + DEEPEST;
    char *rest = pfa_arena_copy_text(example.arena, path, strlen(path));
    for (char *name; (name = strsep(&rest, ";")) && *name;)
        *--first = *name == '?' ? add_frame(NULL, NULL) : add_frame(name, "src/server.c");
    return stack_of(first, (size_t)(frames + DEEPEST - first));
}

static inline const struct profalloc_type *add_type(const char *name)
{
    return append(&example.types, NEW(struct profalloc_type, .index = example.types.count,
                                      .name = name, .size_class = name ? 0 : KIB,
                                      .usage = NEW(struct profalloc_usage, .mean_age = 0)));
}

static inline struct profalloc_thread *add_thread(uint64_t number, const char *name)
{
    return append(&example.threads,
                  NEW(struct profalloc_thread, .index = example.threads.count, .number = number,
                      .name = name, .system_id = 4242 + (int64_t)example.threads.count,
                      .parent_name = "server",
                      .usage = NEW(struct profalloc_usage, .mean_age = 0)));
}

/* Every allocation is of 1 KiB. */
struct kibibytes {
    double live, at_peak, allocated, change, pinned;
};

struct leaked_kibibytes {
    double unreachable, directly;
};

static inline void add_amount(struct profalloc_amount *amount, double count)
{
    amount->bytes += count * KIB;
    amount->count += count;
    amount->samples += (uint64_t)GREATER(count, 0);
    if (!example.snapshot->is_exact)
        amount->bytes_margin = GREATER(amount->bytes, -amount->bytes) / 10;
}

static inline void add_usage(const struct profalloc_usage *to, struct kibibytes sizes)
{
    struct profalloc_usage *usage = (struct profalloc_usage *)to;
    add_amount(&usage->live, sizes.live);
    add_amount(&usage->at_peak, sizes.at_peak);
    add_amount(&usage->allocated, sizes.allocated);
    add_amount(&usage->change, sizes.change);
    add_amount(&usage->pinned, sizes.pinned);
    usage->smallest_live = usage->largest_live = KIB;
    usage->smallest_allocated = usage->largest_allocated = KIB;
}

static inline void add_leak(size_t site_index, struct leaked_kibibytes sizes)
{
    const struct profalloc_site *site = example.sites.items[site_index];
    const struct profalloc_usage *sums[] = { site->usage, site->parts[0]->thread->usage,
                                             site->parts[0]->type->usage, example.total };
    for (size_t i = 0; i < COUNT_OF(sums); i++) {
        struct profalloc_usage *usage = (struct profalloc_usage *)sums[i];
        add_amount(&usage->unreachable, sizes.unreachable);
        add_amount(&usage->directly_unreachable, sizes.directly);
    }
}

static inline struct profalloc_bucket *bucket_of(const struct profalloc_usage *usage)
{
    return NEW(struct profalloc_bucket, KIB / 2 + 1, KIB, usage->live, usage->allocated);
}

static inline void add_site(const struct profalloc_stack *stack,
                            const struct profalloc_thread *thread,
                            const struct profalloc_type *type, struct kibibytes sizes)
{
    const struct profalloc_usage *usage = NEW(struct profalloc_usage, .mean_age = 0);
    const struct profalloc_usage *sums[] = { usage, thread->usage, type->usage, example.total };
    for (size_t i = 0; i < COUNT_OF(sums); i++)
        add_usage(sums[i], sizes);
    struct profalloc_part *part = NEW(struct profalloc_part, NULL, thread, type, .usage = usage);
    part->site =
        append(&example.sites, NEW(struct profalloc_site, example.sites.count, stack, usage,
                                   list_of(bucket_of(usage)), 1, list_of(part), .part_count = 1));
}
