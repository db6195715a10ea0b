/* Divides the memory outside the heap into areas, each of which is one root or none. */
#pragma once

#include "profile/command/names/names.h"
#include "profile/command/scan/process/pages.h"
#include "profile/command/scan/process/registers.h"

/* Where two areas overlap, the later kind wins. */
enum area_kind {
    AREA_SKIPPED, /* a mapping that would take too long to search */
    AREA_MAPPING,
    AREA_GLOBALS,
    AREA_PADDING,     /* before a segment; no root */
    AREA_ENDED_STACK, /* glibc keeps it for the next thread; no root */
    AREA_ENDED_THREAD,
    AREA_LOST_STACK,  /* of a thread that did not survive a fork, or is yet to start */
    AREA_INHERITED,   /* the library's list of the chunks that were live at such a fork */
    AREA_BELOW_STACK, /* a root only if the thread runs on a stack within its stack */
    AREA_STACK,       /* with the registers */
    AREA_THREAD_LOCALS,
    AREA_DESCRIPTOR,
    AREA_OWN, /* the allocator's and the profiler's; no root */
    /* These two have values, and no memory. */
    AREA_EPOLL,
    AREA_NEW_THREADS, /* their arguments, which the library keeps until they run */
};

struct area {
    enum area_kind kind;
    struct address_range range;
    const struct target_mapping *mapping;
    const struct loaded_module *module;
    const struct still_thread *thread;
    int descriptor;
    uint32_t node; /* in the graph, or NO_NODE */
};

/* A part of an area that is mapped and that no other area takes. */
struct area_part {
    struct address_range range;
    const struct target_mapping *mapping;
    size_t area;
};

/* Starts zeroed. */
struct areas {
    struct area *items;
    size_t count;
    struct area_part *parts; /* by area, and then by address */
    size_t part_count;
    size_t lost_stack_count;
    bool lacks_epoll_sets; /* they could not be listed */
};

/* Valid until the next is added. */
struct area *add_area(struct areas *areas, enum area_kind kind, uint64_t start, uint64_t end);

/* Adds all but the allocator's own areas, which it must have already, and makes the parts. */
void find_areas(struct areas *areas, struct page_reader *reader, const struct list *modules,
                const struct still_threads *threads);

void free_areas(struct areas *areas);
