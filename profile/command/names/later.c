/* Looks the frames of modules without lines up again, and then mends the table of frames and each
 * stack, since one address may turn out to be several inlined functions. */
#include "profile/command/command.h"
#include "profile/command/names/names.h"
#include "profile/inspect/snapshot/faults.h"
#include "profile/inspect/symbols/lookup.h"
#include "profile/inspect/symbols/origin.h"
#include "profile/inspect/symbols/rust/rust.h"
#include "profile/support/parse.h"

#define NEW(arena, type, count) ((type *)checked(ARENA_NEW(arena, type, count)))

struct revision {
    struct place place;
    struct profalloc_frame *inlined; /* place.inlined_count new frames */
    bool has_changed;
};

struct module_need {
    struct list places;
    uint64_t bias;
    bool has_lines;
};

struct renaming {
    struct profalloc_snapshot *snapshot;
    struct arena *arena, scratch;
    struct lookup lookup;
    struct revision *revisions; /* by a frame's index, for the frames that the snapshot came with */
    struct list stacks;
    struct map is_listed; /* by a stack's address */
};

/* The first release recorded no executable segment. In a file of debug information it is empty. */
static void find_code(struct profalloc_module *module, const struct elf_file *file, uint64_t bias)
{
    Elf64_Phdr code = pfa_elf_segment(file ? file->descriptor : -1, PT_LOAD, PF_X);
    if (code.p_filesz == 0 || code.p_filesz != code.p_memsz)
        return;
    module->code_start = bias + code.p_vaddr;
    module->code_end = module->code_start + code.p_memsz;
    module->code_offset = code.p_offset;
}

static void look_up_modules(struct renaming *work, const struct naming *naming)
{
    const struct profalloc_snapshot *snapshot = work->snapshot;
    struct module_need *needs = NEW(&work->scratch, struct module_need, snapshot->module_count);
    for (size_t i = 0; i < snapshot->frame_count; i++) {
        const struct profalloc_frame *frame = snapshot->frames[i];
        if (!frame->module)
            continue;
        struct module_need *need = &needs[frame->module->index];
        work->revisions[i].place.offset = frame->offset;
        pfa_list_append(&work->scratch, &need->places, &work->revisions[i].place);
        need->bias = frame->address - frame->offset;
        need->has_lines |= frame->file || frame->is_inlined;
    }
    for (size_t i = 0; i < snapshot->module_count; i++) {
        struct profalloc_module *module = (struct profalloc_module *)snapshot->modules[i];
        if (needs[i].places.count == 0 || (needs[i].has_lines && module->code_end != 0))
            continue;
        struct module_files files = open_files_of(module, naming, &work->scratch);
        if (module->code_end == 0)
            find_code(module, files.loaded ? files.loaded : files.debug, needs[i].bias);
        if (!needs[i].has_lines)
            pfa_look_up_places(&work->lookup, module->path, files.loaded, files.debug,
                               places_in(&needs[i].places));
        pfa_close_module_files(files);
    }
}

/* It is still mangled, or has a hash as the first release showed Rust. */
static bool could_read_better(const struct profalloc_frame *frame)
{
    const char *symbol = frame->symbol;
    return symbol && frame->function &&
           (pfa_is_legacy_rust(symbol) ||
            (pfa_is_mangled(symbol) && starts_with(symbol, frame->function)));
}

/* A name that a frame has stays, though it may be demangled afresh. */
static void keep_known_names(struct renaming *work)
{
    for (size_t i = 0; i < work->snapshot->frame_count; i++) {
        const struct profalloc_frame *frame = work->snapshot->frames[i];
        const struct text_entry **symbol = &work->revisions[i].place.outer.symbol;
        if (could_read_better(frame))
            *symbol = pfa_text_set_add(work->arena, &work->lookup.names.symbols, frame->symbol,
                                       strlen(frame->symbol));
        else if (frame->function)
            *symbol = NULL;
    }
}

static void revise_frame(struct renaming *work, struct profalloc_frame *frame)
{
    struct revision *revision = &work->revisions[frame->index];
    const struct place *place = &revision->place;
    const struct profalloc_frame before = *frame;
    pfa_describe_frame(&work->lookup, frame, &place->outer);
    if (before.function && frame->function == frame->symbol)
        frame->function = before.function;
    revision->has_changed = frame->file != before.file ||
                            (frame->function != before.function &&
                             (!before.function || strcmp(frame->function, before.function) != 0));
    if (place->inlined_count != 0)
        revision->inlined = NEW(work->arena, struct profalloc_frame, place->inlined_count);
    for (size_t i = 0; i < place->inlined_count; i++) {
        revision->inlined[i] = (struct profalloc_frame){ .address = frame->address,
                                                         .module = frame->module,
                                                         .offset = frame->offset,
                                                         .is_inlined = true };
        pfa_describe_frame(&work->lookup, &revision->inlined[i], &place->inlined[i]);
    }
}

/* The same frames, each after those that were found to be inlined into it. */
static const struct profalloc_frame *const *
with_inlined(struct renaming *work, const struct profalloc_frame *const *frames, size_t *count)
{
    size_t total = *count;
    for (size_t i = 0; i < *count; i++)
        total += work->revisions[frames[i]->index].place.inlined_count;
    if (total == *count)
        return frames;
    const struct profalloc_frame **all = NEW(work->arena, const struct profalloc_frame *, total);
    for (size_t i = 0, used = 0; i < *count; i++) {
        const struct revision *revision = &work->revisions[frames[i]->index];
        for (size_t level = 0; level < revision->place.inlined_count; level++)
            all[used++] = &revision->inlined[level];
        all[used++] = frames[i];
    }
    *count = total;
    return all;
}

static void revise_stack(struct renaming *work, struct profalloc_stack *stack)
{
    bool has_changed = false;
    for (size_t i = 0; i < stack->frame_count; i++)
        has_changed |= work->revisions[stack->frames[i]->index].has_changed;
    if (!has_changed)
        return;
    /* An origin beyond the heading may be past wrappers that only the process was told of. */
    if (stack->origin == stack->heading)
        stack->origin = NULL;
    else if (stack->origin && work->revisions[stack->origin->index].inlined)
        stack->origin = work->revisions[stack->origin->index].inlined;
    stack->heading = NULL;
    stack->frames = with_inlined(work, stack->frames, &stack->frame_count);
}

static void note_stack(const struct profalloc_stack *stack, void *context)
{
    struct renaming *work = context;
    struct map *seen = &work->is_listed;
    if (stack && !pfa_map_get(seen, (uintptr_t)stack) &&
        pfa_map_put(&work->scratch, seen, (uintptr_t)stack, (void *)stack))
        pfa_list_append(&work->scratch, &work->stacks, (void *)stack);
}

static void list_stacks(struct renaming *work)
{
    const struct profalloc_snapshot *snapshot = work->snapshot;
    visit_fault_stacks(snapshot->guards, note_stack, work);
    for (size_t i = 0; i < snapshot->site_count; i++)
        note_stack(snapshot->sites[i]->stack, work);
    for (size_t i = 0; i < snapshot->thread_count; i++)
        note_stack(snapshot->threads[i]->created_at, work);
    for (size_t i = 0; i < snapshot->mapping_site_count; i++)
        note_stack(snapshot->mapping_sites[i]->stack, work);
    checked(work->scratch.has_failed ? NULL : work);
}

static void choose_origins(struct renaming *work, const struct naming *naming)
{
    const char *setting = getenv("PROFALLOC_WRAPPERS");
    char *wrappers =
        new_text("%s,%s", naming->wrappers ? naming->wrappers : "", setting ? setting : "");
    const enum frame_role *roles = checked((void *)pfa_find_roles(
        &work->scratch, work->snapshot->frames, work->snapshot->frame_count, wrappers));
    for (size_t i = 0; i < work->stacks.count; i++)
        pfa_choose_origin(work->stacks.items[i], roles);
    free(wrappers);
}

void name_later(const struct profalloc_snapshot *snapshot, const struct naming *naming,
                struct arena *arena)
{
    struct renaming work = { .snapshot = (struct profalloc_snapshot *)snapshot, .arena = arena };
    work.lookup = pfa_start_lookup(arena, &work.scratch, SYMBOL_LINES);
    work.revisions = NEW(&work.scratch, struct revision, snapshot->frame_count);
    look_up_modules(&work, naming);
    keep_known_names(&work);
    pfa_demangle_symbols(&work.lookup.names);

    for (size_t i = 0; i < snapshot->frame_count; i++)
        revise_frame(&work, (struct profalloc_frame *)snapshot->frames[i]);
    list_stacks(&work);
    for (size_t i = 0; i < work.stacks.count; i++)
        revise_stack(&work, work.stacks.items[i]);
    work.snapshot->frames = with_inlined(&work, snapshot->frames, &work.snapshot->frame_count);
    for (size_t i = 0; i < snapshot->frame_count; i++)
        ((struct profalloc_frame *)snapshot->frames[i])->index = i;

    choose_origins(&work, naming);
    pfa_arena_free(&work.scratch);
}
