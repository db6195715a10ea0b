/* The reasons for a missing profile, from the log, the exit status and the program's file. */
#include "profile/command/run.h"

#include "profile/inspect/symbols/elf/file.h"

#include <fcntl.h>
#include <link.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <sys/xattr.h>

#define NO_PRELOAD ", so the library cannot be preloaded; "
#define EARLIER_REPORTS "--peak-output, --interval and --signal write reports before the end"

/* The kernel reads no more of a script's first line, and nests no more interpreters. */
enum { SCRIPT_LINE_CAPACITY = 256, MOST_INTERPRETERS = 4 };

/* The file that execvp chose. */
static char *find_program(const char *name)
{
    const char *folders = getenv("PATH");
    for (const char *folder = folders ? folders : "/bin:/usr/bin"; !strchr(name, '/'); folder++) {
        int length = (int)strcspn(folder, ":");
        char *path = new_text("%.*s%s%s", length, folder, length != 0 ? "/" : "", name);
        struct stat status;
        if (access(path, X_OK) == 0 && stat(path, &status) == 0 && S_ISREG(status.st_mode))
            return path;
        free(path);
        folder += length;
        if (!*folder)
            break;
    }
    return checked(strdup(name));
}

static bool read_start(const char *path, void *bytes, size_t size)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    memset(bytes, 0, size);
    bool has_read = pread(file, bytes, size, 0) > 0;
    close(file);
    return has_read;
}

/* For a script, what runs it. Takes over `path`. */
static char *find_executable(char *path)
{
    char line[SCRIPT_LINE_CAPACITY + 1] = "";
    for (int depth = 0; depth < MOST_INTERPRETERS; depth++) {
        if (!read_start(path, line, sizeof line - 1) || strncmp(line, "#!", 2) != 0)
            break;
        const char *start = line + 2 + strspn(line + 2, " \t");
        free(path);
        path = checked(strndup(start, strcspn(start, " \t\n")));
    }
    return path;
}

char *executable_of(const char *program)
{
    return find_executable(find_program(program));
}

static bool names_a_loader(const char *path)
{
    int file = open(path, O_RDONLY | O_CLOEXEC);
    bool is_named = pfa_elf_segment(file, PT_INTERP, 0).p_type == PT_INTERP;
    if (file >= 0)
        close(file);
    return is_named;
}

static const char *privilege_of(const char *path)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return NULL;
    if ((status.st_mode & S_ISUID) && status.st_uid != getuid())
        return "is set-uid";
    if ((status.st_mode & S_ISGID) && status.st_gid != getgid())
        return "is set-gid";
    if (getuid() != 0 && getxattr(path, "security.capability", NULL, 0) > 0)
        return "has file capabilities";
    return NULL;
}

/* NULL if nothing about the file keeps the library out. */
static char *blame_file(const char *path)
{
    /* The linker's name for this command's own header. */
    extern const ElfW(Ehdr) __ehdr_start;
    const char *privilege = privilege_of(path);
    if (privilege)
        return new_text("%s %s" NO_PRELOAD "run a copy of it that is not privileged", path,
                        privilege);
    ElfW(Ehdr) header;
    if (!read_start(path, &header, sizeof header) || memcmp(header.e_ident, ELFMAG, SELFMAG) != 0)
        return NULL;
    if (header.e_ident[EI_CLASS] != __ehdr_start.e_ident[EI_CLASS] ||
        header.e_machine != __ehdr_start.e_machine)
        return new_text("%s is for another architecture" NO_PRELOAD "build profalloc for it", path);
    if (!names_a_loader(path))
        return new_text("%s is statically linked" NO_PRELOAD "link it with -lprofalloc", path);
    return NULL;
}

static char *blame_signal(int signal)
{
    const char *name = sigabbrev_np(signal);
    return new_text("it was killed by %s%s (signal %d); " EARLIER_REPORTS, name ? "SIG" : "",
                    name ? name : "a real-time signal", signal);
}

static char *find_reason(const char *program, const struct ending *ending, const struct log *log)
{
    const struct entry *started = find_entry(log, ending->process_id, RUN_STARTED);
    const struct entry *aside = find_entry(log, ending->process_id, RUN_STOOD_ASIDE);
    if (aside && aside < started)
        return new_text("profalloc cannot see its heap, since %s has a malloc of its own; link it "
                        "without that allocator",
                        aside->text);
    if (!started) {
        char *path = executable_of(program), *reason = blame_file(path);
        free(path);
        if (reason)
            return reason;
    }
    if (WIFSIGNALED(ending->status))
        return blame_signal(WTERMSIG(ending->status));
    if (!started)
        return new_text("it did not load the library");
    return new_text("it ended with _exit, which skips exit handlers, or it executed a program that "
                    "is static, is set-uid or has LD_PRELOAD unset; " EARLIER_REPORTS);
}

/* One that has a second copy of the library for its malloc reports through that. */
void tell_of_unseen_children(const struct log *log, int first_process_id)
{
    for (size_t i = 0; i < log->count; i++) {
        const struct entry *entry = &log->entries[i];
        int id = entry->note.process_id;
        if (entry->note.event == RUN_STOOD_ASIDE && id != first_process_id &&
            !find_entry(log, id, RUN_EXITED)) {
            TELL("cannot see the heap of a child process: ", entry->text,
                 " has a malloc of its own");
            return;
        }
    }
}

void explain_missing_profile(const char *program, const struct ending *ending,
                             const struct log *log)
{
    if (find_entry(log, ending->process_id, RUN_EXITED))
        return;
    const struct entry *started = find_entry(log, ending->process_id, RUN_STARTED);
    bool has_earlier = find_entry(log, ending->process_id, RUN_WROTE_REPORT);
    char *reason = find_reason(program, ending, log);
    TELL("no profile was written ", has_earlier ? "at the end of " : "for ",
         started ? started->note.process_name : program, ": ", reason);
    free(reason);
}
