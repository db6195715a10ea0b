/* Reads the values of epoll sets from /proc. Unlike fd/, fdinfo/ is open to whoever may trace. */
#include "profile/command/scan/process/pointers.h"

#include "profile/command/command.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>

static bool watches_anything(DIR *folder, const char *name)
{
    char start[256] = "";
    int file = openat(dirfd(folder), name, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    bool has_entry = read(file, start, sizeof start - 1) > 0 && strstr(start, "\ntfd:");
    close(file);
    return has_entry;
}

void add_epoll_areas(struct areas *areas, int thread_id)
{
    char *path = new_text("/proc/%d/fdinfo", thread_id);
    DIR *folder = opendir(path);
    free(path);
    areas->lacks_epoll_sets = !folder;
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        if (watches_anything(folder, entry->d_name))
            add_area(areas, AREA_EPOLL, 0, 0)->descriptor = (int)strtol(entry->d_name, NULL, 10);
    }
    closedir(folder);
}

void search_epoll(struct pointer_search *search, int thread_id, int descriptor)
{
    char *path = new_text("/proc/%d/fdinfo/%d", thread_id, descriptor), line[256];
    FILE *file = fopen(path, "re");
    free(path);
    if (!file)
        return;
    while (fgets(line, sizeof line, file)) {
        const char *value = strstr(line, " data:");
        if (value)
            search_value(search, strtoull(value + strlen(" data:"), NULL, 16));
    }
    (void)fclose(file);
}
