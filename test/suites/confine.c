/* Usage: confine CALLS PROGRAM [ARGUMENT...]
 * Runs a program under a filter that kills on any system call but the named ones, as systemd does.
 */
#include <err.h>
#include <seccomp.h>
#include <string.h>
#include <unistd.h>

int main(int count, char **arguments)
{
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_KILL_PROCESS);
    if (count < 3 || !filter)
        errx(1, "usage: confine CALLS PROGRAM [ARGUMENT...]");
    for (const char *name; (name = strsep(&arguments[1], " \n"));) {
        /* systemd also lists the calls of other architectures and of later kernels. */
        int number = seccomp_syscall_resolve_name(name);
        if (number >= 0 && seccomp_rule_add(filter, SCMP_ACT_ALLOW, number, 0) != 0)
            errx(1, "cannot allow %s", name);
    }
    if (seccomp_load(filter) != 0)
        errx(1, "cannot load the filter");
    execvp(arguments[2], arguments + 2);
    err(1, "%s", arguments[2]);
}
