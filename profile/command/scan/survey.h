/* All that a scan takes from a target while it stands still. Analysis comes after it has resumed.
 */
#pragma once

#include "profile/command/scan/process/pointers.h"
#include "profile/inspect/census/census.h"

struct located_sample {
    union {
        uint64_t address; /* until the chunks are numbered */
        uint32_t chunk;
    };
    struct sample sample;
};

/* Starts zeroed, but for the first five. */
struct survey {
    struct target *target;
    struct still_threads threads;
    int running_thread_id; /* 0 in a core */
    /* As under `run --leaks`: no chunk has stale pointers, nor does a request end with its chunk.
     */
    bool is_heap_prepared;
    struct address_range inherited; /* the process's list of those chunks, if it has one */
    struct chunks chunks;
    struct located_sample *samples;
    size_t sample_count;
    struct list modules;
    struct address_range libc; /* empty in a static program */
    struct areas areas;
    uint64_t *kept_pointers; /* that the library holds for the program */
    size_t kept_pointer_count;
    struct freed_blocks freed;
    struct graph graph; /* the chunks, and then the areas */
    struct first_words first_words;
    struct heap_part *heap_parts; /* the rest of those two, until they are joined */
    bool lists_inherited_chunks;  /* those from before a fork that lost threads are all held */
    uint64_t shared_file_budget;
    uint64_t unread_bytes;   /* that may hold pointers */
    const char *unread_file; /* one that has some of those, or NULL */
};

/* Has the census fill in the chunks, the samples and the allocator's own areas. */
struct census_observer survey_observer(struct survey *survey);

/* After the census: finds the pointers. The heap's parts are left to be joined. */
void complete_survey(struct survey *survey);

void free_survey(struct survey *survey);
