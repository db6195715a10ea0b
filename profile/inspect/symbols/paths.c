/* Path arithmetic. */
#include "profile/inspect/symbols/paths.h"

#include "profile/support/parse.h"
#include "profile/support/writer.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

char *pfa_join(struct arena *arena, const char *const *parts)
{
    size_t length = 0;
    for (size_t i = 0; parts[i]; i++)
        length += strlen(parts[i]);
    char *joined = ARENA_NEW(arena, char, length + 1);
    for (char *end = joined; joined && *parts; parts++)
        end = stpcpy(end, *parts);
    return joined;
}

char *pfa_path_of_descriptor(struct arena *arena, int descriptor)
{
    char link[sizeof "/proc/thread-self/fd/2147483647"] = "/proc/thread-self/fd/";
    struct writer out = { .buffer = link, .capacity = sizeof link - 1, .used = strlen(link) };
    pfa_write_unsigned(&out, (uint64_t)descriptor);
    char *target = ARENA_NEW(arena, char, PATH_MAX);
    return target && readlink(link, target, PATH_MAX - 1) > 0 ? target : NULL;
}

static void drop_dot_steps(char *path)
{
    char *root = path + (*path == '/'), *end = root;
    size_t removable_steps = 0;
    for (const char *step = root; *step;) {
        size_t length = strcspn(step, "/");
        bool is_parent = length == 2 && starts_with(step, "..");
        const char *next = step + length + strspn(step + length, "/");
        if (is_parent && removable_steps != 0) {
            char *slash = memrchr(root, '/', (size_t)(end - root));
            end = slash ? slash : root;
            removable_steps--;
        } else if (length > 1 || (length == 1 && *step != '.')) {
            if (end != root)
                *end++ = '/';
            end = (char *)memmove(end, step, length) + length;
            removable_steps += !is_parent;
        }
        step = next;
    }
    *end = '\0';
}

const char *pfa_tidy_path(struct arena *arena, const char *path)
{
    /* Only the file system knows where ".." leads after a symbolic link. */
    if (*path == '/' && strstr(path, "/../")) {
        char *resolved = ARENA_NEW(arena, char, PATH_MAX);
        if (resolved && realpath(path, resolved))
            return resolved;
    }
    /* Where a build maps its root to ".", the tools repeat the folder: ./io/./io/open.c */
    const char *repeat = starts_with(path, "./") ? strstr(path, "/./") : NULL;
    if (repeat && strncmp(path, repeat + 1, (size_t)(repeat + 1 - path)) == 0)
        path = repeat + 1;
    char *tidy = pfa_arena_copy_text(arena, path, strlen(path));
    if (tidy)
        drop_dot_steps(tidy);
    return tidy;
}

const char *pfa_path_within(const char *path, const char *folder)
{
    size_t length = strlen(folder);
    return length > 1 && starts_with(path, folder) && path[length] == '/' ? path + length + 1
                                                                          : path;
}
