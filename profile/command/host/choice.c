/* A program goes by the kernel's name for it, and by the first word of its command. */
#include "profile/command/host/process_list.h"

#include "profile/command/attach/open.h"
#include "profile/command/query/query.h"
#include "profile/support/parse.h"

#include <errno.h>
#include <limits.h>

bool is_list_of_ids(const char *word)
{
    return strpbrk(word, "0123456789") && !word[strspn(word, "0123456789" ID_SEPARATORS)];
}

/* Keeps the list in order of age. */
static void choose(struct listed_process *process, struct list *chosen, struct arena *arena)
{
    for (size_t i = 0; i < chosen->count; i++) {
        if (((const struct listed_process *)chosen->items[i])->id == process->id)
            return;
    }
    checked(pfa_list_append(arena, chosen, process) ? process : NULL);
    size_t place = chosen->count - 1;
    for (; place != 0 && identity_of(chosen->items[place - 1]) > identity_of(process); place--)
        chosen->items[place] = chosen->items[place - 1];
    chosen->items[place] = process;
}

static void choose_by_ids(const char *next, bool needs_all, struct list *chosen,
                          struct arena *arena)
{
    for (char *end; *(next += strspn(next, ID_SEPARATORS)); next = end) {
        unsigned long long id = strtoull(next, &end, 10);
        struct listed_process *process = checked(ARENA_NEW(arena, struct listed_process, 1));
        if (id <= INT_MAX && look_up_process((int)id, process))
            choose(process, chosen, arena);
        else if (needs_all)
            GIVE_UP("there is no process ", new_text("%.*s", (int)(end - next), next));
    }
}

struct list look_up_ids(const char *ids, struct arena *arena)
{
    struct list found = { 0 };
    choose_by_ids(ids, false, &found, arena);
    return found;
}

static bool has_name(const struct listed_process *process, const char *name)
{
    char command[PATH_MAX], program[PROGRAM_NAME_CAPACITY];
    if (strcmp(process->name, name) == 0)
        return true;
    read_process_file(process->id, "cmdline", command, sizeof command);
    name_program(process->name, command, program);
    return strcmp(program, name) == 0 || strcmp(base_name(command), name) == 0;
}

static bool lacks_profalloc(const struct listed_process *process)
{
    struct problem problem;
    struct target *target = open_process(process->id, &problem);
    bool lacks = !target && (errno == ENOENT || errno == ESRCH);
    close_target(target);
    return lacks;
}

bool choose_processes(const char *word, struct list *chosen, struct arena *arena)
{
    if (is_list_of_ids(word)) {
        choose_by_ids(word, true, chosen, arena);
        return true;
    }
    struct list all = *word ? list_processes(arena) : (struct list){ 0 };
    struct listed_process *oldest = NULL;
    bool has_chosen = false;
    for (size_t i = 0; i < all.count; i++) {
        if (!has_name(all.items[i], word))
            continue;
        oldest = oldest ? oldest : all.items[i];
        if (!lacks_profalloc(all.items[i])) {
            choose(all.items[i], chosen, arena);
            has_chosen = true;
        }
    }
    if (oldest && !has_chosen)
        choose(oldest, chosen, arena);
    return oldest != NULL;
}

struct list list_descendants(const struct list *chosen, struct arena *arena)
{
    struct list all = list_processes(arena), descendants = { 0 };
    struct map family = { 0 };
    for (size_t i = 0; i < chosen->count; i++) {
        struct listed_process *process = chosen->items[i];
        pfa_map_put(arena, &family, (uint64_t)process->id, process);
    }
    for (size_t i = 0; i < all.count; i++) {
        struct listed_process *process = all.items[i];
        if (!pfa_map_get(&family, (uint64_t)process->id) &&
            pfa_map_get(&family, (uint64_t)process->parent_id) &&
            pfa_map_put(arena, &family, (uint64_t)process->id, process))
            pfa_list_append(arena, &descendants, process);
    }
    checked(arena->has_failed ? NULL : arena);
    return descendants;
}
