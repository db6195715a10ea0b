/* Decides how many recent chunks a tlab may hold, and finds the stack for them.
 *
 * A tlab starts with no room, and earns it by missing often. A thread that sleeps keeps its room,
 * and no other thread can take it, short of a barrier in the fast paths. So room comes out of a
 * reserve that all threads have together. */
#pragma once

#include "alloc/heap/heap.h"

/* The bottom, top and ceiling of every tlab that has no room. */
extern INTERNAL stack_slot *const pfa_no_room;

/* For a tlab that is being opened. */
void pfa_room_start_without(struct tlab *tlab);

/* Counts a miss, and gives the tlab more room if those come fast. */
void pfa_room_note_miss(struct heap *heap, struct tlab *tlab);

/* In a burst of frees, takes away the room that is neither in use nor of use. */
void pfa_room_narrow(struct heap *heap, struct tlab *tlab);

/* For a tlab that is empty. */
void pfa_room_give_up(struct heap *heap, struct tlab *tlab);
