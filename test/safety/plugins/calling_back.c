/* Puts a frame of its own on the stack, and allocates nothing. */
void call_back(void (*function)(void));

void call_back(void (*function)(void))
{
    function();
    __asm__ volatile("nop"); /* No tail call. */
}
