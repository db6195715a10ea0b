/* Keeps one of each field, so that they compare by address. */
#include "profile/command/command.h"
#include "profile/command/scan/fields/shapes.h"
#include "profile/inspect/symbols/languages.h"

#include <string.h>

/* Frees the name. A new field has only its label and its number. */
static struct field *field_called(struct shape_catalog *catalog, char *name, bool is_joined)
{
    struct analysis *analysis = catalog->analysis;
    /* The terminator makes a joined field's key differ from a plain one's. */
    struct text_entry *entry = allocated(pfa_text_set_add(
        &analysis->scratch, &catalog->fields_by_name, name, strlen(name) + is_joined));
    if (!entry->value) {
        struct field *field = NEW(&analysis->scratch, struct field, 1);
        append(&analysis->scratch, &catalog->fields, field);
        *field = (struct field){ .label = *new_label(analysis, "field", "%s", name),
                                 .number = (uint32_t)catalog->fields.count,
                                 .is_joined = is_joined };
        entry->value = field;
    }
    free(name);
    return (struct field *)entry->value;
}

const struct field *find_field(struct shape_catalog *catalog, const char *owner, const char *member,
                               const char *type)
{
    struct analysis *analysis = catalog->analysis;
    owner = allocated((void *)pfa_plain_type_name(&analysis->scratch, owner));
    struct field *field = field_called(catalog, new_text("%s::%s", owner, member), false);
    if (!field->owner) {
        field->owner = owner;
        field->member = member;
        field->type = *type ? allocated((void *)pfa_plain_type_name(analysis->arena, type)) : NULL;
    }
    return field;
}

const struct field *join_fields(struct shape_catalog *catalog, const struct field *first,
                                const struct field *second)
{
    if (first == second || first->is_joined || second->is_joined)
        return second->is_joined && !first->is_joined ? second : first;
    bool is_in_order = first->number < second->number;
    const char *a = (is_in_order ? first : second)->label.name;
    const char *b = (is_in_order ? second : first)->label.name;
    int common = 0;
    for (int i = 0; a[i] && a[i] == b[i]; i++)
        common = a[i] == '.' ? i : common;
    return field_called(
        catalog, common != 0 ? new_text("%.*s", common, a) : new_text("%s and %s", a, b), true);
}
