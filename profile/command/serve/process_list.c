/* Reads /proc/PID/stat, whose fields proc(5) numbers. */
#include "profile/command/serve/process_list.h"

#include "profile/command/serve/readings.h"
#include "profile/runtime/options/values.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

enum { STATE = 3, PARENT = 4, FLAGS = 9, THREADS = 20, START = 22 };
enum { FORKED_WITHOUT_EXEC = 0x40, KERNEL_THREAD = 0x200000 };

bool look_up_process(int id, struct listed_process *process)
{
    char text[KIB];
    (void)snprintf(text, sizeof text, "/proc/%d/stat", id);
    int file = open(text, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ssize_t size = read(file, text, sizeof text - 1);
    close(file);
    text[GREATER(size, 0)] = '\0';
    /* The name may hold spaces and brackets of its own. */
    char *name = strchr(text, '('), *rest = strrchr(text, ')');
    if (!name || !rest || rest < name || !rest[1])
        return false;
    *process = (struct listed_process){ .id = id };
    memcpy(process->name, name + 1, LESSER((size_t)(rest - name - 1), sizeof process->name - 1));
    rest += strlen(") ");
    bool is_zombie = *rest == 'Z' || *rest == 'X';
    uint64_t fields[START + 1] = { 0 };
    for (size_t i = STATE; i <= START && rest; i++)
        fields[i] = strtoull(strsep(&rest, " "), NULL, 10);
    process->parent_id = (int)fields[PARENT];
    process->start = fields[START];
    process->is_only_fork = fields[FLAGS] & FORKED_WITHOUT_EXEC;
    /* A main thread that ends before the others is a zombie too. */
    return !(is_zombie && fields[THREADS] <= 1) && !(fields[FLAGS] & KERNEL_THREAD);
}

static bool is_older(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const struct listed_process *)a)->start < ((const struct listed_process *)b)->start;
}

struct list list_processes(struct arena *arena)
{
    struct list list = { 0 };
    DIR *folder = opendir("/proc");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        struct listed_process process;
        uint64_t id;
        if (pfa_parse_number(entry->d_name, &id) && id != (uint64_t)getpid() &&
            look_up_process((int)id, &process))
            append_item(arena, &list,
                        memcpy(NEW(arena, struct listed_process, 1), &process, sizeof process));
    }
    if (folder)
        closedir(folder);
    pfa_sort(arena, list.items, list.count, is_older, NULL);
    return list;
}
