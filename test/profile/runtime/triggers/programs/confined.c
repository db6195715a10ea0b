/* Changes its ids or namespaces as container entry points do, then asks for a report and waits for
 * it. It knows nothing of the library. With one argument more, it only makes the change. */
#include <errno.h>
#include <fcntl.h>
#include <grp.h>
#include <limits.h>
#include <linux/capability.h>
#include <poll.h>
#include <pthread.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mount.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

/* A race with the end of the library's thread needs many rounds to show. */
enum { USER = 4321, GROUP = 8765, ROUNDS = 50 };

#define REQUIRE(condition) ((condition) ? (void)0 : (perror(#condition), _exit(1)))

int capset(void *header, const void *sets);

/* The static build never calls it, and would get a warning from the linker. */
#pragma weak initgroups

/* libcap makes the bare system call, and libcap-ng calls libc. */
static int bare_capset(void *header, const void *sets)
{
    return (int)syscall(SYS_capset, header, sets);
}

static void use_capabilities(int (*set)(void *, const void *), unsigned mask)
{
    struct __user_cap_header_struct header = { _LINUX_CAPABILITY_VERSION_3, 0 };
    struct __user_cap_data_struct sets[_LINUX_CAPABILITY_U32S_3] = { 0 };
    REQUIRE(syscall(SYS_capget, &header, sets) == 0);
    sets[0].effective = sets[0].permitted & mask;
    REQUIRE(set(&header, sets) == 0);
}

static void change_user_then_group(int (*set)(void *, const void *))
{
    REQUIRE(prctl(PR_SET_KEEPCAPS, 1) == 0 && setresuid(USER, USER, USER) == 0);
    use_capabilities(set, ~0U);
    REQUIRE(setresgid(GROUP, GROUP, GROUP) == 0 && setgroups(0, NULL) == 0);
    REQUIRE(getuid() == USER && getgid() == GROUP && getgroups(0, NULL) == 0);
}

/* Before each call the library's thread gets the right to make it, and then this one drops it. */
#define REQUIRE_REFUSAL(call)           \
    use_capabilities(bare_capset, ~0U); \
    REQUIRE(setgid(0) == 0);            \
    use_capabilities(bare_capset, 0);   \
    REQUIRE((call) == -1 && errno == EPERM)

static void be_refused_every_change(void)
{
    REQUIRE_REFUSAL(setuid(USER));
    REQUIRE_REFUSAL(setgid(GROUP));
    REQUIRE_REFUSAL(seteuid(USER));
    REQUIRE_REFUSAL(setegid(GROUP));
    REQUIRE_REFUSAL(setreuid(USER, USER));
    REQUIRE_REFUSAL(setregid(GROUP, GROUP));
    REQUIRE_REFUSAL(setresuid(USER, USER, USER));
    REQUIRE_REFUSAL(setresgid(GROUP, GROUP, GROUP));
    REQUIRE_REFUSAL(setgroups(0, NULL));
    REQUIRE_REFUSAL(initgroups("root", GROUP));
}

static void await_child(pid_t child)
{
    int status;
    REQUIRE(waitpid(child, &status, 0) == child && status == 0);
}

/* Any user may ask this of a process with one thread, where it changes nothing. */
static void be_single_threaded(void)
{
    for (int round = 0; round < ROUNDS; round++)
        REQUIRE(unshare(CLONE_THREAD) == 0);
    REQUIRE(unshare(-1) == -1 && errno == EINVAL);
}

static int make_calls_in_shared_memory(void *unused)
{
    return unshare(-1) != -1 || setgid(getgid()) != 0;
}

static void make_calls_in_children(void)
{
    static _Alignas(16) char stack[1 << 16];
    await_child(clone(make_calls_in_shared_memory, stack + sizeof stack,
                      CLONE_VM | CLONE_VFORK | SIGCHLD, NULL));
    pid_t child = fork();
    if (child == 0) {
        be_single_threaded();
        _exit(0);
    }
    await_child(child);
}

static void *be_refused_often(void *unused)
{
    for (int round = 0; round < ROUNDS; round++)
        REQUIRE(unshare(-1) == -1 && errno == EINVAL && setgid(getgid()) == 0);
    return unused;
}

static void make_calls_in_two_threads(void)
{
    pthread_t other;
    REQUIRE(pthread_create(&other, NULL, be_refused_often, NULL) == 0);
    be_refused_often(NULL);
    REQUIRE(pthread_join(other, NULL) == 0);
}

static void enter_namespaces(void)
{
    REQUIRE(unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0);
    REQUIRE(setns(open("/proc/self/ns/mnt", O_RDONLY), CLONE_NEWNS) == 0);
}

/* Returns the working folder, which now has other contents in this process. */
static int mount_over_folder(void)
{
    char path[PATH_MAX];
    REQUIRE(getcwd(path, sizeof path) && unshare(CLONE_NEWNS) == 0);
    REQUIRE(mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) == 0);
    REQUIRE(mount("none", path, "tmpfs", 0, NULL) == 0);
    return open(path, O_PATH);
}

static void leave(int signal)
{
    exit(0);
}

static void exit_by_signal_amid_calls(void)
{
    sigaction(SIGALRM, &(struct sigaction){ .sa_handler = leave }, NULL);
    ualarm(20000, 0);
    for (;;)
        unshare(-1);
}

int main(int count, char **words)
{
    int folder = open(".", O_PATH);
    if (strcmp(words[1], "keep_capabilities") == 0)
        change_user_then_group(capset);
    else if (strcmp(words[1], "keep_capabilities_without_libc") == 0)
        change_user_then_group(bare_capset);
    else if (strcmp(words[1], "drop_capabilities") == 0)
        be_refused_every_change();
    else if (strcmp(words[1], "one_thread") == 0)
        be_single_threaded();
    else if (strcmp(words[1], "children") == 0)
        make_calls_in_children();
    else if (strcmp(words[1], "two_threads") == 0)
        make_calls_in_two_threads();
    else if (strcmp(words[1], "namespaces") == 0)
        enter_namespaces();
    else if (strcmp(words[1], "mounts") == 0)
        folder = mount_over_folder();
    else if (strcmp(words[1], "exit_by_signal") == 0)
        exit_by_signal_amid_calls();
    else
        return EINVAL;

    if (count > 2)
        return 0;
    unlinkat(folder, "heap.txt", 0);
    REQUIRE(!getenv("PROFALLOC_SIGNAL") || raise(SIGUSR2) == 0);
    while (faccessat(folder, "heap.txt", F_OK, AT_EACCESS) != 0)
        poll(NULL, 0, 2);
    _exit(0); /* so that the report is not the one at exit */
}
