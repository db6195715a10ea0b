/* Keeps of each thread's registers the words that may be pointers. */
#include "profile/command/scan/process/registers.h"

#include "profile/command/scan/resources.h"

#include <string.h>

void add_thread(struct still_threads *threads, int system_id)
{
    *APPEND(threads->items, threads->count) =
        (struct still_thread){ .system_id = system_id, .first_value = threads->value_count };
}

void add_registers(struct still_threads *threads, unsigned type, const void *bytes, size_t size)
{
    struct still_thread *thread = &threads->items[threads->count - 1];
    struct user_regs_struct general;
    if (type == NT_PRSTATUS && size >= sizeof general) {
        memcpy(&general, bytes, sizeof general);
        thread->stack_pointer = stack_pointer_in(&general);
        thread->thread_pointer = thread_pointer_in(&general);
        thread->system_call = system_call_in(&general);
    }
    for (uint64_t at = 0, value; at + sizeof value <= size; at += sizeof value) {
        memcpy(&value, (const char *)bytes + at, sizeof value);
        if (type == THREAD_POINTER_REGISTERS && at == 0)
            thread->thread_pointer = value;
        if (value >= SMALLEST_PAGE) {
            *APPEND(threads->values, threads->value_count) = value;
            thread->value_count++;
            thread->general_count += type == NT_PRSTATUS;
        }
    }
}

void end_thread(struct still_threads *threads)
{
    if (threads->items[threads->count - 1].stack_pointer == 0)
        threads->value_count = threads->items[--threads->count].first_value;
}

void add_core_threads(struct still_threads *threads, const struct target *core)
{
    for (size_t i = 0; i < core->core_thread_count; i++) {
        const struct core_thread *thread = core->core_threads[i];
        add_thread(threads, thread->system_id);
        add_registers(threads, NT_PRSTATUS, thread->registers, thread->registers_size);
        add_registers(threads, NT_PRFPREG, thread->float_registers, thread->float_registers_size);
        add_registers(threads, VECTOR_REGISTERS, thread->vector_registers,
                      thread->vector_registers_size);
        add_registers(threads, THREAD_POINTER_REGISTERS, thread->thread_pointer,
                      thread->thread_pointer_size);
        end_thread(threads);
    }
}

void free_threads(struct still_threads *threads)
{
    free_array(threads->items);
    free_array(threads->values);
}
