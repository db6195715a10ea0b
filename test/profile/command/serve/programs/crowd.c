/* Becomes as many idle processes as its argument says, and then prints a line. */
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

int main(int count, char **words)
{
    pid_t child = 1;
    for (long left = count > 1 ? strtol(words[1], NULL, 10) : 0; left > 1 && child > 0; left--)
        child = fork();
    if (child == 0)
        prctl(PR_SET_PDEATHSIG, SIGKILL);
    /* Where Yama is on, only an ancestor could otherwise read the process. */
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (child < 0 || (child > 0 && write(STDOUT_FILENO, "\n", 1) != 1))
        return 1;
    for (;;)
        pause();
}
