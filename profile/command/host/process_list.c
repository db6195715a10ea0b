/* Reads /proc/PID/stat, whose fields proc(5) numbers. */
#include "profile/command/host/process_list.h"

#include "alloc/base/os.h"
#include "profile/command/command.h"
#include "profile/runtime/options/values.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

enum { STATE = 3, PARENT, FLAGS = 9, THREADS = 20, START = 22, SIZE, RESIDENT, STACK_START = 28 };
enum { FORKED_WITHOUT_EXEC = 0x40 };

size_t read_process_file(int id, const char *name, char *text, size_t capacity)
{
    char path[64];
    (void)snprintf(path, sizeof path, "/proc/%d/%s", id, name);
    int file = open(path, O_RDONLY | O_CLOEXEC);
    ssize_t got = file < 0 ? 0 : read(file, text, capacity - 1);
    if (file >= 0)
        close(file);
    size_t size = (size_t)GREATER(got, 0);
    text[size] = '\0';
    return size;
}

/* Returns how many threads the process has, or 0 if there is no such file. */
static uint64_t read_status(int id, const char *file, struct listed_process *process)
{
    char text[KIB];
    read_process_file(id, file, text, sizeof text);
    /* The name may hold spaces and brackets of its own. */
    char *name = strchr(text, '('), *rest = strrchr(text, ')');
    if (!name || !rest || rest < name || !rest[1])
        return 0;
    *process = (struct listed_process){ .id = id };
    memcpy(process->name, name + 1, LESSER((size_t)(rest - name - 1), sizeof process->name - 1));
    rest += strlen(") ");
    uint64_t fields[STACK_START + 1] = { 0 };
    for (size_t i = STATE; i < COUNT_OF(fields) && rest; i++)
        fields[i] = strtoull(strsep(&rest, " "), NULL, 10);
    process->parent_id = (int)fields[PARENT];
    process->start = fields[START];
    process->size = fields[SIZE];
    process->resident = fields[RESIDENT] * pfa_os_page_size();
    process->stack_start = fields[STACK_START];
    process->is_only_fork = fields[FLAGS] & FORKED_WITHOUT_EXEC;
    return fields[THREADS];
}

/* A main thread that ends before the others shows no memory. */
static void ask_other_threads(struct listed_process *process)
{
    char path[NAME_MAX + sizeof "task//stat"];
    (void)snprintf(path, sizeof path, "/proc/%d/task", process->id);
    DIR *folder = opendir(path);
    for (const struct dirent *entry; folder && process->size == 0 && (entry = readdir(folder));) {
        struct listed_process thread;
        (void)snprintf(path, sizeof path, "task/%s/stat", entry->d_name);
        if (read_status(process->id, path, &thread) != 0) {
            process->size = thread.size;
            process->resident = thread.resident;
            process->stack_start = thread.stack_start;
        }
    }
    if (folder)
        closedir(folder);
}

/* The kernel's own threads have no memory either. */
bool look_up_process(int id, struct listed_process *process)
{
    uint64_t thread_count = read_status(id, "stat", process);
    if (thread_count > 1 && process->size == 0)
        ask_other_threads(process);
    return thread_count != 0 && process->size != 0;
}

bool look_up_again(struct listed_process *process)
{
    struct listed_process now;
    if (!look_up_process(process->id, &now) || now.start != process->start)
        return false;
    *process = now;
    return true;
}

void visit_process_ids(void (*visit)(int id, void *context), void *context)
{
    uint64_t own_id = (uint64_t)getpid(), id;
    DIR *folder = opendir("/proc");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        if (pfa_parse_number(entry->d_name, &id) && id != own_id)
            visit((int)id, context);
    }
    if (folder)
        closedir(folder);
}

struct listing {
    struct arena *arena;
    struct list list;
};

static void add_to_listing(int id, void *context)
{
    struct listing *listing = context;
    struct listed_process *process = checked(ARENA_NEW(listing->arena, struct listed_process, 1));
    if (look_up_process(id, process))
        checked(pfa_list_append(listing->arena, &listing->list, process) ? process : NULL);
}

static bool is_older(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct listed_process *)a)->start < ((const struct listed_process *)b)->start;
}

struct list list_processes(struct arena *arena)
{
    struct listing listing = { arena, { 0 } };
    visit_process_ids(add_to_listing, &listing);
    pfa_sort(arena, listing.list.items, listing.list.count, is_older, NULL);
    return listing.list;
}

void name_program(const char *kernel_name, const char *command, char name[PROGRAM_NAME_CAPACITY])
{
    const char *end = strchrnul(command, ' ');
    const char *slash = memrchr(command, '/', (size_t)(end - command));
    const char *word = slash ? slash + 1 : command;
    size_t length = strlen(kernel_name);
    bool was_cut = (length == 0 || length == sizeof((struct listed_process){ 0 }.name) - 1) &&
                   (size_t)(end - word) > length && strncmp(word, kernel_name, length) == 0;
    (void)snprintf(name, PROGRAM_NAME_CAPACITY, "%.*s", (int)(was_cut ? end - word : (long)length),
                   was_cut ? word : kernel_name);
}
