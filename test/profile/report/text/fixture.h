/* Snapshots built by hand, and the text that is written of them. Nothing is ever freed. */
#pragma once

#include "profile/report/formats.h"
#include "profile/report/text/sections.h"
#include "test/support/support.h"

/* Each has the public record first, and then what that points to, writable. */
struct fake_thread {
    struct profalloc_thread thread;
    struct profalloc_usage usage;
};

/* One site, with one type, one bucket and one part. */
struct fake_site {
    struct profalloc_site site;
    struct profalloc_usage usage;
    struct profalloc_stack stack;
    struct profalloc_frame frame;
    struct profalloc_type type;
    struct profalloc_bucket bucket;
    struct profalloc_part part;
    struct profalloc_moment peak;
    const struct profalloc_frame *frames[2];
    const struct profalloc_bucket *buckets[1];
    const struct profalloc_part *parts[1];
};

struct fake {
    struct profalloc_snapshot snapshot;
    struct profalloc_usage total;
    struct profalloc_memory memory;
    struct profalloc_module module;
    struct profalloc_frame main_frame;
    struct fake_thread *latest_thread;
};

/* An exact snapshot of an empty heap with a main thread, and room for `capacity` more of each. */
struct fake *new_fake(size_t capacity);

/* `parent` may be NULL. Sites that are added from now on belong to this thread. */
struct fake_thread *add_thread(struct fake *fake, const char *name, struct fake_thread *parent);

/* Add the largest first. All that the site allocated is live, and is typed with its name. */
struct fake_site *add_site(struct fake *fake, const char *function, double bytes, double count);

void add_peak(struct fake *fake, struct fake_site *site, double time);

/* Makes every amount an estimate whose margins are a tenth of it. */
void make_sampled(struct fake *fake, uint64_t samples_per_site);

/* What is written to `capture()` is returned by the next `captured()`. */
struct writer *capture(void);
const char *captured(void);

struct report *open_fake_report(const struct fake *fake);
const char *text_of(format_function *format, const struct fake *fake);
