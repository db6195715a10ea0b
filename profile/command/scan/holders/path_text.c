/* Writes a chain of pointers in the user's names: server->queue_ -> Job::payload. */
#include "profile/command/command.h"
#include "profile/command/scan/holders/holders.h"

#include <inttypes.h>

void extend_path(struct path *path, const char *separator, const char *text)
{
    char *longer =
        path->text ? new_text("%s%s%s", path->text, separator, text) : new_text("%s", text);
    free(path->text);
    path->text = longer;
}

struct chain_step step_to_chunk(const struct holder_search *search, uint32_t chunk,
                                const struct label *of_its_kind)
{
    const struct label *label = label_of_chunk(search, chunk);
    label = label ? label : of_its_kind;
    return (struct chain_step){ .address = address_of_chunk(search->chunks, chunk),
                                .size = size_of_chunk(search->chunks, chunk),
                                .name = label ? label->name : NULL };
}

char *name_in_path(const struct holder_search *search, uint32_t chunk)
{
    const struct label *label = label_of_chunk(search, chunk);
    uint64_t size = size_of_chunk(search->chunks, chunk);
    if (label && strcmp(label->kind, "site") != 0)
        return new_text("%s", label->name);
    return new_text("(%" PRIu64 " B%s%s)", size, label ? ", " : "", label ? label->name : "");
}

void add_to_path(struct path *path, const struct holder_search *search, uint32_t node,
                 uint64_t offset)
{
    const struct slot *slot = slot_in_node(&search->typing, node, offset);
    const struct field *field = slot ? slot->field : NULL;
    if (field && path->joint)
        extend_path(path, path->joint, field->member);
    else if (field && field != path->last_field)
        extend_path(path, " -> ", field->label.name);
    if (!slot) {
        char *name = name_in_path(search, node), *place = new_text("%s+%" PRIu64, name, offset);
        extend_path(path, " -> ", place);
        free(place);
        free(name);
    }
    path->joint = NULL;
    path->last_field = slot && !field ? path->last_field : field;
    path->has_field |= field != NULL;
    path->is_guess |= field && is_node_a_guess(&search->typing, node);
}
