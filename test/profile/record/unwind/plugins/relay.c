/* Calls back through one frame. Its builds differ in FRAME_SIZE alone, so that their calls are at
 * one offset but need different rules. */
#ifndef FRAME_SIZE
#define FRAME_SIZE 512
#endif

void relay(void (*function)(void));

void relay(void (*function)(void))
{
    char buffer[FRAME_SIZE];
    function();
    __asm__ volatile("" : : "r"(buffer) : "memory");
}
