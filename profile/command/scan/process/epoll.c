/* Reads the values of an epoll set from /proc. */
#include "profile/command/scan/process/epoll.h"

#include "profile/command/command.h"

#include <dirent.h>
#include <stdio.h>
#include <string.h>

void add_epoll_areas(struct areas *areas, int process_id)
{
    static const char wanted[] = "anon_inode:[eventpoll]";
    char *path = new_text("/proc/%d/fd", process_id), link[sizeof wanted];
    DIR *folder = opendir(path);
    free(path);
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (readlinkat(dirfd(folder), entry->d_name, link, sizeof link) == sizeof wanted - 1 &&
            memcmp(link, wanted, sizeof wanted - 1) == 0)
            add_area(areas, AREA_EPOLL, 0, 0)->descriptor = (int)strtol(entry->d_name, NULL, 10);
    }
    closedir(folder);
}

void search_epoll(struct pointer_search *search, int descriptor)
{
    struct target *target = search->reader->target;
    char *name = new_text("fdinfo/%d", descriptor), line[256];
    FILE *file = fdopen(target->open_proc(target, name), "r");
    free(name);
    if (!file)
        return;
    while (fgets(line, sizeof line, file)) {
        const char *value = strstr(line, " data:");
        if (value)
            search_value(search, strtoull(value + strlen(" data:"), NULL, 16));
    }
    (void)fclose(file);
}
