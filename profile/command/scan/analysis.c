/* Labels and memory for the steps of the analysis. */
#include "profile/command/scan/analysis.h"

#include "profile/command/query/query.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void *allocated(void *allocation)
{
    if (!allocation)
        GIVE_UP("cannot scan: out of memory");
    return allocation;
}

void append(struct arena *arena, struct list *list, const void *item)
{
    allocated(pfa_list_append(arena, list, (void *)item) ? list : NULL);
}

void *item_for(struct arena *arena, struct map *map, uint64_t key, size_t size)
{
    void *item = pfa_map_get(map, key);
    if (!item) {
        item = allocated(pfa_arena_allocate(arena, 1, size));
        allocated(pfa_map_put(arena, map, key, item) ? item : NULL);
    }
    return item;
}

const struct label *new_label(struct analysis *analysis, const char *kind, const char *format, ...)
{
    enum { LONGEST_NAME = 2 * KIB };
    char name[LONGEST_NAME];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(name, sizeof name, format, arguments);
    va_end(arguments);
    for (char *tag, *end; (tag = strstr(name, "[abi:")) && (end = strchr(tag, ']'));)
        memmove(tag, end + 1, strlen(end));
    struct label *label = NEW(&analysis->scratch, struct label, 1);
    *label =
        (struct label){ kind, allocated(pfa_arena_copy_text(analysis->arena, name, strlen(name))) };
    return label;
}

const struct label *common_label(struct analysis *analysis, const char *kind, const char *name)
{
    char *key = new_text("%s %s", kind, name);
    struct text_entry *entry =
        allocated(pfa_text_set_add(&analysis->scratch, &analysis->label_texts, key, strlen(key)));
    free(key);
    if (!entry->value)
        entry->value = new_label(analysis, kind, "%s", name);
    return entry->value;
}
