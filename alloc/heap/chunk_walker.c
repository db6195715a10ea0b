/* Copies slabs while their threads run. Every acquire here pairs with a release by the slab's
 * holder, so a copy that overlaps a change of the slab also sees the generation change. */
#include "alloc/heap/chunk_walker.h"

#include "alloc/base/bitmap.h"
#include "alloc/heap/registry.h"

/* Free chunks that some thread held when the walk began. They were not live for the whole walk,
 * so it is right to leave them out however they change later. */
struct held_chunks {
    const struct slab *slab;
    size_t word;
    uint64_t mask;
};

struct walk {
    enum walk_scope scope;
    struct held_chunks *held; /* open addressing by slab; NULL asks the heaps for each slab */
    unsigned capacity_bits;
    size_t held_count;
    int (*visit)(const struct slab_view *, void *context);
    void *context;
};

typedef void held_visitor(struct held_chunks held, void *context);

struct held_report {
    held_visitor *visit;
    void *context;
    unsigned first_class, end_class;
};

/* If the slab has since been replaced, the new one's chunks were not live for the whole walk. */
static void report_held(const struct held_report *report, uintptr_t chunk)
{
    const struct slab *slab = slab_of((const void *)chunk);
    if (!slab)
        return;
    size_t size = slab_chunk_size(slab);
    size_t index = (chunk - (uintptr_t)LOAD(slab->start)) / GREATER(size, 1);
    if (index < MOST_CHUNKS_PER_SLAB)
        report->visit((struct held_chunks){ slab, index / CHUNKS_PER_WORD, chunk_bit(index) },
                      report->context);
}

/* Whatever its thread does meanwhile, each slot below the top holds a chunk that was free at some
 * time since the top was read. */
static void report_recent(const struct held_report *report, const struct tlab *tlab)
{
    const stack_slot *top = LOAD_ACQUIRE(tlab->top);
    for (const void *chunk; top && (chunk = LOAD(*--top));)
        report_held(report, (uintptr_t)chunk);
}

/* A region that is being replaced belongs to a busy thread, for which nothing exact is promised. */
static void report_region(const struct held_report *report, const struct tlab *tlab, size_t size)
{
    uint32_t sequence = LOAD_ACQUIRE(tlab->sequence);
    uintptr_t next = (uintptr_t)LOAD_ACQUIRE(tlab->next);
    uintptr_t length = (uintptr_t)LOAD_ACQUIRE(tlab->end) - next;
    if (sequence % 2 == 1 || LOAD_ACQUIRE(tlab->sequence) != sequence ||
        length > CHUNKS_PER_WORD * size)
        return;
    for (size_t offset = 0; offset < length; offset += size)
        report_held(report, next + offset);
}

static int read_tlabs(void *record, void *context)
{
    const struct heap *heap = record;
    const struct held_report *report = context;
    for (unsigned size_class = report->first_class; size_class < report->end_class; size_class++) {
        report_recent(report, &heap->tlabs[size_class]);
        report_region(report, &heap->tlabs[size_class], chunk_size_of(size_class));
    }
    return 0;
}

static void for_each_held(held_visitor *visit, void *context)
{
    pfa_pool_visit(&pfa_heap_pool, read_tlabs, &(struct held_report){ visit, context, 0, CLASSES });
}

static void leave_out(struct held_chunks held, void *context)
{
    struct slab_view *view = context;
    if (held.slab == view->slab)
        view->live[held.word] &= ~held.mask;
}

/* Only the tlabs of the slab's own class can hold its chunks. */
static void leave_out_all_held(struct slab_view *view)
{
    struct held_report report = { leave_out, view, view->size_class, view->size_class + 1 };
    if (view->size_class < CLASSES)
        pfa_pool_visit(&pfa_heap_pool, read_tlabs, &report);
}

/* The word's entry, or else an empty one. */
static struct held_chunks *find_held(const struct walk *walk, const struct slab *slab, size_t word)
{
    size_t slot = hash_word((uintptr_t)slab + word) >> (64 - walk->capacity_bits);
    while (walk->held[slot].mask != 0 &&
           (walk->held[slot].slab != slab || walk->held[slot].word != word))
        slot = (slot + 1) & (((size_t)1 << walk->capacity_bits) - 1);
    return &walk->held[slot];
}

static void count_held(struct held_chunks held, void *context)
{
    (void)held;
    ((struct walk *)context)->held_count++;
}

static void remember_held(struct held_chunks held, void *context)
{
    struct walk *walk = context;
    struct held_chunks *entry = find_held(walk, held.slab, held.word);
    if (entry->mask == 0 && ++walk->held_count >> walk->capacity_bits != 0)
        return; /* Threads have taken more since they were counted, so they are not idle. */
    held.mask |= entry->mask;
    *entry = held;
}

static void copy_geometry(const struct slab *slab, struct slab_view *view)
{
    *view = (struct slab_view){ .slab = slab, .start = LOAD_ACQUIRE(slab->start), .capacity = 1 };
    view->chunk_size = view->bytes = LOAD_ACQUIRE(slab->chunk_size);
    view->size_class = LOAD_ACQUIRE(slab->size_class);
    view->is_huge = LOAD_ACQUIRE(slab->segment) == NULL;
    if (view->size_class < SMALL_CLASSES) {
        view->bytes = pfa_size_classes[view->size_class].units * UNIT_SIZE;
        view->capacity = pfa_size_classes[view->size_class].capacity;
    }
}

static bool copy_slab(const struct slab *slab, struct slab_view *view)
{
    for (uint32_t generation; (generation = LOAD_ACQUIRE(slab->generation)) & 1;) {
        copy_geometry(slab, view);
        for (size_t first = 0; first < view->capacity; first += CHUNKS_PER_WORD) {
            size_t word = first / CHUNKS_PER_WORD;
            uint64_t kept = bitmap_span(first, view->capacity);
            view->sampled[word] = LOAD_ACQUIRE(slab->sampled[word]) & kept;
            view->live[word] = (~LOAD_ACQUIRE(slab->free[word]) & kept) | view->sampled[word];
        }
        if (LOAD_ACQUIRE(slab->generation) == generation)
            return true;
    }
    return false;
}

static int visit_slab(void *slab, void *context)
{
    const struct walk *walk = context;
    struct slab_view view;
    if (!copy_slab(slab, &view))
        return 0;
    if (walk->held) {
        for (size_t word = 0; word * CHUNKS_PER_WORD < view.capacity; word++)
            leave_out(*find_held(walk, slab, word), &view);
    } else if (walk->scope == WALK_ALL_CHUNKS) {
        leave_out_all_held(&view);
    }
    view.live_count = bitmap_count(view.live, 0, view.capacity);
    return walk->visit(&view, walk->context);
}

int pfa_walk_slabs(enum walk_scope scope, int (*visit)(const struct slab_view *, void *context),
                   void *context)
{
    struct walk walk = { .scope = scope, .visit = visit, .context = context };
    if (scope == WALK_ALL_CHUNKS) {
        for_each_held(count_held, &walk);
        walk.capacity_bits = highest_bit(walk.held_count + SMALL_CLASSES) + 2;
        walk.held_count = 0;
        walk.held = pfa_os_map(sizeof *walk.held << walk.capacity_bits, 0);
    }
    if (walk.held)
        for_each_held(remember_held, &walk);
    int outcome = pfa_pool_visit(&pfa_slab_pool, visit_slab, &walk);
    if (walk.held)
        pfa_os_unmap(walk.held, sizeof *walk.held << walk.capacity_bits);
    return outcome;
}

struct search {
    uintptr_t address;
    struct slab_view *view;
};

static int holds_address(void *record, void *context)
{
    const struct slab *slab = record;
    const struct search *search = context;
    return search->address - (uintptr_t)LOAD(slab->start) <
               GREATER(slab_chunk_size(slab), LARGEST_SMALL_SLAB) &&
           copy_slab(slab, search->view) &&
           search->address - (uintptr_t)search->view->start <
               search->view->capacity * search->view->chunk_size;
}

bool pfa_view_address(const void *address, struct slab_view *view, size_t *index)
{
    /* The slab map lacks the later units of large chunks. */
    struct search search = { (uintptr_t)address, view };
    struct slab *slab = slab_of(address);
    if (!(slab ? holds_address(slab, &search)
               : pfa_pool_visit(&pfa_slab_pool, holds_address, &search)))
        return false;
    leave_out_all_held(view);
    *index = (search.address - (uintptr_t)view->start) / view->chunk_size;
    return true;
}

struct sample pfa_view_header(const struct slab_view *view, size_t index)
{
    const struct slab *slab = view->slab;
    for (uint32_t generation; (generation = LOAD_ACQUIRE(slab->generation)) & 1;) {
        if (LOAD_ACQUIRE(slab->start) != view->start ||
            LOAD_ACQUIRE(slab->chunk_size) != view->chunk_size)
            break;
        const struct chunk_header *header = pfa_header_find(slab, index);
        struct sample sample = header ? header_copy(header) : (struct sample){ 0 };
        if (LOAD_ACQUIRE(slab->generation) == generation)
            return sample;
    }
    return (struct sample){ 0 };
}

static int had_chunk_at(void *slab, void *address)
{
    struct slab_view view;
    copy_geometry(slab, &view);
    size_t offset = (uintptr_t)address - (uintptr_t)view.start;
    return view.chunk_size != 0 && offset < view.capacity * view.chunk_size &&
           offset % view.chunk_size == 0;
}

bool pfa_was_chunk(const void *address)
{
    return pfa_pool_visit(&pfa_slab_pool, had_chunk_at, (void *)address);
}
