/* Copies slabs while their threads run. Every acquire here pairs with a release by the slab's
 * holder, so a copy that overlaps a change of the slab also sees the generation change. */
#include "alloc/heap/chunk_walker.h"

#include "alloc/heap/registry.h"

/* A set that keeps changing belongs to a busy thread, for which nothing exact is promised. */
enum { SET_READ_ATTEMPTS = 4 };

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

static void read_set(const struct chunk_set *set, held_visitor *visit, void *context)
{
    for (int attempt = 0; attempt < SET_READ_ATTEMPTS && LOAD(set->mask) != 0; attempt++) {
        uint32_t sequence = LOAD_ACQUIRE(set->sequence);
        struct held_chunks held = { .slab = LOAD_ACQUIRE(set->slab) };
        held.word = LOAD_ACQUIRE(set->word);
        held.mask = LOAD_ACQUIRE(set->mask);
        if (held.mask != 0 && LOAD_ACQUIRE(set->sequence) == sequence) {
            visit(held, context);
            return;
        }
    }
}

struct held_search {
    held_visitor *visit;
    void *context;
};

static int read_sets(void *record, void *context)
{
    const struct heap *heap = record;
    const struct held_search *search = context;
    for (size_t i = 0; i < SMALL_CLASSES; i++)
        read_set(&heap->tlabs[i].region, search->visit, search->context);
    for (size_t i = 0; i < REMOTE_BATCHES; i++)
        read_set(&heap->remote_frees[i], search->visit, search->context);
    return 0;
}

static void for_each_held(held_visitor *visit, void *context)
{
    pfa_pool_visit(&pfa_heap_pool, read_sets, &(struct held_search){ visit, context });
}

static void leave_out(struct held_chunks held, void *context)
{
    struct slab_view *view = context;
    if (held.slab == view->slab)
        view->live[held.word] &= ~held.mask;
}

static struct held_chunks *probe(const struct walk *walk, const struct slab *slab, size_t step)
{
    size_t home = hash_word((uintptr_t)slab) >> (64 - walk->capacity_bits);
    return &walk->held[(home + step) & (((size_t)1 << walk->capacity_bits) - 1)];
}

static void count_held(struct held_chunks held, void *context)
{
    (void)held;
    ((struct walk *)context)->held_count++;
}

static void remember_held(struct held_chunks held, void *context)
{
    struct walk *walk = context;
    if (++walk->held_count >> walk->capacity_bits != 0)
        return; /* Threads have taken more since they were counted, so they are not idle. */
    size_t step = 0;
    while (probe(walk, held.slab, step)->mask != 0)
        step++;
    *probe(walk, held.slab, step) = held;
}

static void copy_geometry(const struct slab *slab, struct slab_view *view)
{
    *view = (struct slab_view){ .slab = slab, .start = LOAD_ACQUIRE(slab->start), .capacity = 1 };
    view->chunk_size = view->bytes = LOAD_ACQUIRE(slab->units) * UNIT_SIZE;
    view->size_class = LOAD_ACQUIRE(slab->size_class);
    view->is_huge = LOAD_ACQUIRE(slab->segment) == NULL;
    if (view->size_class < SMALL_CLASSES) {
        view->chunk_size = pfa_size_classes[view->size_class].chunk_size;
        view->capacity = pfa_size_classes[view->size_class].capacity;
    }
}

static bool copy_slab(const struct slab *slab, struct slab_view *view)
{
    for (uint32_t generation; (generation = LOAD_ACQUIRE(slab->generation)) & 1;) {
        copy_geometry(slab, view);
        for (size_t first = 0; first < view->capacity; first += CHUNKS_PER_WORD) {
            size_t word = first / CHUNKS_PER_WORD;
            uint64_t kept = bitmap_span(first, view->capacity) & ~LOAD_ACQUIRE(slab->remote[word]);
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
        for (size_t step = 0; probe(walk, slab, step)->mask != 0; step++)
            leave_out(*probe(walk, slab, step), &view);
    } else if (walk->scope == WALK_ALL_CHUNKS) {
        for_each_held(leave_out, &view);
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
    return search->address - (uintptr_t)LOAD(slab->start) < slab_bytes(slab) &&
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
    for_each_held(leave_out, view);
    *index = (search.address - (uintptr_t)view->start) / view->chunk_size;
    return true;
}

struct sample pfa_view_header(const struct slab_view *view, size_t index)
{
    const struct slab *slab = view->slab;
    for (uint32_t generation; (generation = LOAD_ACQUIRE(slab->generation)) & 1;) {
        if (LOAD_ACQUIRE(slab->start) != view->start ||
            LOAD_ACQUIRE(slab->size_class) != view->size_class)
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
    return view.start && offset < view.capacity * view.chunk_size && offset % view.chunk_size == 0;
}

bool pfa_was_chunk(const void *address)
{
    return pfa_pool_visit(&pfa_slab_pool, had_chunk_at, (void *)address);
}
