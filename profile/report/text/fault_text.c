/* What happened, where in which block, and then the stacks of the access, the free and the
 * allocation, with their threads. */
#include "profile/report/text/stack.h"

#include "profile/report/command_parts.h"
#include "profile/report/rows.h"
#include "profile/report/text/escaping.h"

/* The short report gives the later ones a line each. */
enum { MOST_BRIEF_FAULTS = 3 };

static bool is_access(const struct fault *fault, const char *access)
{
    return strcmp(fault->access, access) == 0;
}

static void write_event(struct writer *out, const struct block_event *event, const char *ending)
{
    write_text(out, event->thread_number < PROFALLOC_THREAD_OTHERS ? " by thread " : " by an ");
    pfa_write_thread_name(out, event->thread_number, event->thread_name);
    write_text(out, ending);
    pfa_write_stack(out, event->stack);
    write_char(out, '\n');
}

static void write_access(struct writer *out, const struct fault *fault)
{
    const struct block_event *event = fault->events[ACCESSED];
    bool is_at_free = is_access(fault, "write before free");
    if (is_at_free || is_access(fault, "write before exit")) {
        SAY(out, "WRITE at ", HEX(fault->address),
            " changed the padding beside the block; its own stack is not known.\nIt was found at ",
            is_at_free ? "the free" : "exit");
    } else {
        SAY(out,
            is_access(fault, "read")    ? "READ at "
            : is_access(fault, "write") ? "WRITE at "
            : is_access(fault, "free")  ? "FREE of "
                                        : "ACCESS at ",
            HEX(fault->address));
    }
    if (event)
        write_event(out, event, is_at_free ? " here:\n" : "\n");
    else
        write_text(out, ".\n\n");
}

static void write_place(struct writer *out, const struct fault *fault)
{
    uint64_t address = fault->address, start = fault->block, end = start + fault->block_size;
    if (start == 0) {
        SAY(out, HEX(address), " is among the guarded blocks, but near none that is remembered\n");
        return;
    }
    bool is_after = address >= end && (address > start || !is_access(fault, "free"));
    SAY(out, HEX(address), " is located ",
        UNSIGNED(address < start ? start - address : address - (is_after ? end : start)), " bytes ",
        address < start ? "before "
        : is_after      ? "after "
                        : "inside of ",
        UNSIGNED(fault->block_size), "-byte region [", HEX(start), ",", HEX(end), ")\n");
}

static void write_thread_creations(struct writer *out, const struct fault *fault)
{
    for (size_t i = 0; i < BLOCK_EVENTS; i++) {
        const struct block_event *event = fault->events[i];
        bool is_new = event && event->thread_created_at;
        for (size_t j = 0; is_new && j < i; j++)
            is_new = !fault->events[j] || fault->events[j]->thread_number != event->thread_number;
        if (!is_new)
            continue;
        write_text(out, "Thread ");
        pfa_write_thread_name(out, event->thread_number, event->thread_name);
        write_text(out, " created by ");
        pfa_write_thread_name(out, event->parent_number, NULL);
        write_text(out, " here:\n");
        pfa_write_stack(out, event->thread_created_at);
        write_char(out, '\n');
    }
}

static void write_times(struct writer *out, const struct fault *fault)
{
    const struct block_event *accessed = fault->events[ACCESSED], *freed = fault->events[FREED];
    if (accessed)
        SAY(out, "It first happened ", DURATION(accessed->time), " after the start");
    if (accessed && freed)
        SAY(out, ", ", DURATION(GREATER(accessed->time - freed->time, 0)), " after the free");
    if (fault->count > 1)
        SAY(out, accessed ? ", and was" : "It was", " caught ", UNSIGNED(fault->count), " times");
    if (accessed || fault->count > 1)
        write_text(out, ".\n");
}

void pfa_write_fault_headline(struct writer *out, const struct fault *fault)
{
    SAY(out, "==", WHOLE((double)fault->process_id), "==ERROR: profalloc: ");
    pfa_write_name(out, fault->kind);
    SAY(out, " on address ", HEX(fault->address), "\n");
}

void pfa_write_fault_summary(struct writer *out, const struct fault *fault)
{
    bool is_found_later = !fault->events[ACCESSED] || is_access(fault, "write before free");
    const struct block_event *event = fault->events[is_found_later ? ALLOCATED : ACCESSED];
    write_text(out, "SUMMARY: profalloc: ");
    pfa_write_name(out, fault->kind);
    if (event && event->stack->frame_count != 0) {
        write_text(out, is_found_later ? " of a block from " : " in ");
        pfa_write_short_frame(out, pfa_origin_of(event->stack));
    }
    write_char(out, '\n');
}

void pfa_write_fault(struct writer *out, const struct fault *fault)
{
    const struct block_event *freed = fault->events[FREED], *allocated = fault->events[ALLOCATED];
    pfa_write_fault_headline(out, fault);
    write_access(out, fault);
    write_place(out, fault);
    if (freed) {
        write_text(out, "freed");
        write_event(out, freed, " here:\n");
    }
    if (allocated) {
        write_text(out, freed ? "previously allocated" : "allocated");
        write_event(out, allocated, " here:\n");
    }
    write_thread_creations(out, fault);
    if (fault->was_scanned && pfa_command_parts.write_dangling_pointers)
        pfa_command_parts.write_dangling_pointers(out, fault);
    write_times(out, fault);
    pfa_write_fault_summary(out, fault);
}

void pfa_write_guard_status(struct writer *out, const struct profalloc_guards *guards)
{
    if (guards->fault_count + guards->unrecorded == 0)
        write_text(out, "The guards found no fault");
    else
        SAY(out, "The guards found ", UNSIGNED(guards->fault_count), " distinct fault(s)");
    SAY(out, " in the ", UNSIGNED(guards->guarded), " allocation(s) that they covered.\n");
    if (guards->unrecorded != 0)
        SAY(out, "Warning: ", UNSIGNED(guards->unrecorded),
            " more occurrence(s) of other faults have no record; fix these and run again.\n");
    if (guards->unguarded == 0 && strcmp(guards->mode, "all") == 0)
        SAY(out, "The limit of ", UNSIGNED(guards->limit),
            " live guarded blocks was not reached.\n");
    else if (guards->unguarded != 0)
        SAY(out, "Warning: the limit of ", UNSIGNED(guards->limit),
            " live guarded blocks was reached, and ", UNSIGNED(guards->unguarded),
            " allocation(s) went\nunguarded; PROFALLOC_GUARD=all,limit=N raises it.\n");
}

void pfa_write_faults(struct report *report)
{
    const struct profalloc_guards *guards = report->snapshot->guards;
    if (!guards)
        return;
    pfa_write_guard_status(report->out, guards);
    write_char(report->out, '\n');
    for (size_t i = 0; i < guards->fault_count; i++) {
        const struct fault *fault = guards->faults[i];
        bool is_whole = !report->is_brief || i < MOST_BRIEF_FAULTS;
        (is_whole ? pfa_write_fault : pfa_write_fault_summary)(report->out, fault);
        if (is_whole || i + 1 == guards->fault_count)
            write_char(report->out, '\n');
        for (size_t j = 0; j < BLOCK_EVENTS; j++) {
            if (fault->events[j])
                pfa_note_if_unnamed(report, pfa_origin_of(fault->events[j]->stack));
        }
    }
}
