/* Uses the interface in a process where libc's malloc comes first. */
#include <profalloc.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

int main(void)
{
    long *numbers = PROFALLOC_NEW_ARRAY(long, 10);
    int status = numbers[9] != 0;
    free(numbers);
    profalloc_print_profile(100);
    if (fork() == 0)
        _exit(status);
    return wait(&status) < 0 || status != 0;
}
