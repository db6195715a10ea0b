/* Allocates from generated code that it lists in its perf map, says so, and waits for a line. */
#include "test/profile/record/unwind/odd_frames.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static void *volatile kept;

__attribute__((noinline)) static void xmalloc(void)
{
    kept = malloc(50 << 20);
}

int main(void)
{
    odd_frame *code = generate(with_frame_pointer, with_frame_pointer_end);
    char path[64];
    (void)snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
    FILE *map = fopen(path, "w");
    if (!map || fprintf(map, "%p 100 py::fill_cart:/srv/shop.py\n", (void *)code) < 0 ||
        fclose(map) != 0)
        return EXIT_FAILURE;
    code(xmalloc, 0);
    dprintf(STDOUT_FILENO, "ready\n");
    return getchar() == EOF;
}
