/* Frames that no compiler makes. Each calls `function` with `value` in the frame pointer. */
#pragma once

#include <stdint.h>

typedef void odd_frame(void (*function)(void), uintptr_t value);

/* Its tables say that the frame pointer leads to the caller. */
odd_frame with_wrong_tables;
/* Its tables are right, and find the caller through a register other than sp and fp. */
odd_frame with_frame_in_another_register;
/* It can be copied anywhere. */
odd_frame without_tables;
extern const char without_tables_end[];

/* These have no tables either, and ignore `value`. The first is as a JIT would make it, with room
 * for locals on both sides of the frame pointer where the processor allows. The second is Python's.
 */
odd_frame with_frame_pointer, trampoline;
extern const char with_frame_pointer_end[], trampoline_end[];

/* A copy that is in no module. */
odd_frame *generate(odd_frame *start, const char *end);

/* Makes no frame, and raises SIGILL with its first instruction. */
void trap_at_once(void);
