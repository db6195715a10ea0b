/* Registers frames as a JIT does. libgcc then calls malloc with its own lock held, to sort them. */
#include <stdint.h>
#include <stdlib.h>
#include <unwind.h>

#include "profalloc.h"

void __register_frame(void *section);

/* A common entry, one description and the terminator. */
static _Alignas(8) char section[] = "\x10\0\0\0\0\0\0\0\x01zR\0\x01\x78\x10\x01\x1b\x0c\x07\x08"
                                    "\x10\0\0\0\x18\0\0\0\x10\0\0\0\x01\0\0\0\0\0\0\0"
                                    "\0\0\0";

static _Unwind_Reason_Code ignore_frame(struct _Unwind_Context *context, void *argument)
{
    return _URC_NO_REASON;
}

__attribute__((noinline)) static int unwind_with_libgcc(void)
{
    return _Unwind_Backtrace(ignore_frame, NULL) != _URC_END_OF_STACK;
}

int main(void)
{
    __register_frame(section);
    int status = unwind_with_libgcc();
    profalloc_print_profile(100);
    return status;
}
