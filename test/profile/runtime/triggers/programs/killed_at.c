/* Allocates as many MiB as its argument says, and is killed. */
#include <signal.h>
#include <stdlib.h>

static void *volatile held;

int main(int count, char **words)
{
    held = malloc(strtoul(words[count - 1], NULL, 10) << 20);
    raise(SIGKILL);
}
