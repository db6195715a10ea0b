/* Names are compared without their case, their port and a final dot. */
#include "profile/command/serve/answers.h"

#include "profile/command/query/query.h"

#include <arpa/inet.h>
#include <string.h>

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789-_."

static char **allowed;
static size_t allowed_count;

/* The caller frees it. */
static char *name_in(const char *authority)
{
    bool is_bracketed = *authority == '[';
    size_t length = strcspn(authority += is_bracketed, is_bracketed ? "]" : ":");
    return checked(strndup(authority, length - (length != 0 && authority[length - 1] == '.')));
}

static bool is_address(const char *name)
{
    struct in6_addr address;
    return inet_pton(AF_INET, name, &address) == 1 || inet_pton(AF_INET6, name, &address) == 1;
}

void allow_hosts(const char *argument)
{
    char *list = checked(strdup(argument));
    size_t count_before = allowed_count;
    bool is_sound = true;
    for (char *rest = list, *word; (word = strsep(&rest, ", \t\n"));) {
        if (!*word)
            continue;
        /* It may have been copied from a browser. */
        char *scheme_end = strstr(word, "://"), *path = scheme_end ? scheme_end + 3 : word;
        char *name = name_in(strsep(&path, "/"));
        is_sound &= *name && (!name[strspn(name, NAME_CHARACTERS)] || is_address(name));
        allowed = checked(reallocarray(allowed, allowed_count + 1, sizeof *allowed));
        allowed[allowed_count++] = name;
    }
    if (!is_sound || allowed_count == count_before)
        GIVE_UP("bad --allow-host \"", argument, "\": expected a name such as heap.example.com");
    free(list);
}

bool has_allowed_hosts(void)
{
    return allowed_count != 0;
}

bool is_allowed_host(const char *authority)
{
    char *name = name_in(authority);
    bool is_allowed = !*authority || strcasecmp(name, "localhost") == 0 || is_address(name);
    for (size_t i = 0; i < allowed_count; i++)
        is_allowed |= strcasecmp(name, allowed[i]) == 0;
    free(name);
    return is_allowed;
}
