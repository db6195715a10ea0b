/* The public functions that print to stderr. */
#include "profile/report/text/escaping.h"
#include "profile/report/text/sections.h"
#include "profile/report/text/stack.h"
#include "profile/runtime/dump/dump.h"
#include "profile/support/writer.h"

#include <unistd.h>

enum { BUFFER_SIZE = 128 * KIB };

struct printing {
    struct own_work guard;
    struct arena scratch;
    struct whole_lines lines;
    const struct profalloc_snapshot *snapshot;
    struct report report;
    bool has_failed;
};

/* Whatever these two return, end_printing must follow. */
static bool begin_printing(struct printing *printing)
{
    *printing = (struct printing){ .guard = pfa_report_begin() };
    char *buffer = ARENA_NEW(&printing->scratch, char, BUFFER_SIZE);
    if (buffer)
        pfa_start_whole_lines(&printing->lines, STDERR_FILENO, buffer, BUFFER_SIZE);
    return buffer != NULL;
}

static bool take_snapshot(struct printing *printing, struct snapshot_wishes wishes)
{
    printing->snapshot = pfa_own_snapshot_with(&wishes);
    printing->has_failed =
        !printing->snapshot || !pfa_open_report(&printing->report, &printing->lines.out,
                                                printing->snapshot, &printing->scratch);
    return !printing->has_failed;
}

static void end_printing(struct printing *printing)
{
    pfa_flush_whole_lines(&printing->lines);
    if (printing->has_failed || printing->scratch.has_failed) {
        char complaint[] = "profalloc: out of memory; the report is missing or incomplete\n";
        struct writer out = pfa_writer_to_descriptor(STDERR_FILENO, complaint, sizeof complaint);
        out.used = strlen(complaint);
        pfa_writer_flush(&out);
    }
    profalloc_free_snapshot(printing->snapshot);
    pfa_arena_free(&printing->scratch);
    pfa_report_end(printing->guard);
}

void profalloc_print_profile(unsigned percent)
{
    struct printing printing;
    if (begin_printing(&printing) &&
        take_snapshot(&printing, (struct snapshot_wishes){ .scope = SNAPSHOT_LIVE }))
        pfa_write_profile(&printing.report, percent);
    end_printing(&printing);
}

void profalloc_print_types(enum profalloc_view view, uint64_t cutoff_bytes)
{
    struct printing printing;
    if (begin_printing(&printing) &&
        take_snapshot(&printing, (struct snapshot_wishes){ .scope = SNAPSHOT_FULL }))
        pfa_write_types(&printing.report, view, cutoff_bytes);
    end_printing(&printing);
}

void profalloc_print_threads(int with_ancestors)
{
    struct printing printing;
    if (begin_printing(&printing) &&
        take_snapshot(&printing, (struct snapshot_wishes){ .scope = SNAPSHOT_FULL }))
        pfa_write_threads(&printing.report, with_ancestors != 0);
    end_printing(&printing);
}

static void write_chunk(struct writer *out, uintptr_t address, const struct profalloc_chunk *chunk)
{
    uintptr_t start = (uintptr_t)chunk->address;
    SAY(out, HEX(address), " is located ", UNSIGNED(chunk->offset), " bytes inside of ",
        chunk->is_live ? "live " : "free ", UNSIGNED(chunk->usable_size), "-byte chunk [",
        HEX(start), ",", HEX(start + chunk->usable_size), ")\n");
    if (chunk->stack_id == 0) {
        if (chunk->is_live)
            write_text(out, "It was not sampled, so its stack is unknown. "
                            "PROFALLOC_SAMPLE_RATE=1 records all.\n");
        return;
    }
    SAY(out, UNSIGNED(chunk->requested_size), " bytes (", HUMAN_SIZE((double)chunk->requested_size),
        ") were requested ", DURATION(chunk->age), " ago");
    if (chunk->type) {
        write_text(out, ", as ");
        pfa_write_name(out, chunk->type);
    }
    if (chunk->offset >= chunk->requested_size && chunk->offset != 0)
        SAY(out, "; the address is ", UNSIGNED(chunk->offset - chunk->requested_size),
            " bytes after them");
    write_char(out, '\n');
}

static const struct profalloc_thread *find_thread(const struct profalloc_snapshot *snapshot,
                                                  uint64_t number)
{
    for (size_t i = 0; i < snapshot->thread_count; i++) {
        if (snapshot->threads[i]->number == number)
            return snapshot->threads[i];
    }
    return NULL;
}

static void write_origin(struct printing *printing, const struct profalloc_chunk *chunk)
{
    struct writer *out = &printing->lines.out;
    const struct profalloc_stack *stack = NULL;
    struct snapshot_wishes wishes = { SNAPSHOT_THREADS, .stack_id = chunk->stack_id,
                                      .stack = &stack };
    if (!take_snapshot(printing, wishes))
        return;
    const struct profalloc_thread *thread = find_thread(printing->snapshot, chunk->thread);
    write_text(out, chunk->is_live ? "allocated by thread " : "previously allocated by thread ");
    pfa_write_thread_name(out, chunk->thread, thread ? thread->name : NULL);
    write_text(out, " here:\n");
    pfa_write_stack(out, stack);
    write_char(out, '\n');
    if (thread)
        pfa_write_thread_creation(&printing->report, thread);
}

static void write_address(struct printing *printing, const void *address)
{
    struct profalloc_chunk chunk;
    if (!profalloc_describe(address, &chunk, sizeof chunk)) {
        SAY(&printing->lines.out, HEX((uintptr_t)address), " is not in any chunk of the heap\n");
        return;
    }
    write_chunk(&printing->lines.out, (uintptr_t)address, &chunk);
    if (chunk.stack_id != 0) {
        /* Naming the frames takes time. */
        pfa_flush_whole_lines(&printing->lines);
        write_origin(printing, &chunk);
    }
}

void profalloc_print_address(const void *address)
{
    struct printing printing;
    if (begin_printing(&printing))
        write_address(&printing, address);
    end_printing(&printing);
}
