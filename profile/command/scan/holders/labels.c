/* What a chunk is called: its class if it starts with a vtable, or else its type, or else its site.
 */
#include "profile/command/scan/holders/holders.h"
#include "profile/command/scan/resources.h"
#include "profile/inspect/snapshot/snapshot.h"
#include "profile/inspect/symbols/languages.h"
#include "profile/report/stack_formats.h"
#include "profile/support/parse.h"

#include <string.h>

static uint32_t add_label(struct holder_search *search, const struct label *label)
{
    append(&search->analysis->scratch, &search->labels, label);
    return (uint32_t)search->labels.count - 1;
}

/* By the number of a first word. */
static uint32_t *label_vtables(struct holder_search *search)
{
    static const char prefix[] = "vtable for ";
    struct analysis *analysis = search->analysis;
    const struct survey *survey = analysis->survey;
    const struct first_words *words = &survey->first_words;
    uint32_t *numbers = NEW(&analysis->scratch, uint32_t, words->count + 1);
    uint32_t *asked = NEW(&analysis->scratch, uint32_t, words->count);
    struct data_symbol *symbols = NEW(&analysis->scratch, struct data_symbol, words->count);
    search->classes = NEW(&analysis->scratch, const char *, words->count + 1);
    for (size_t i = 0; i < survey->modules.count; i++) {
        const struct loaded_module *module = survey->modules.items[i];
        size_t count = 0;
        for (uint32_t number = 1; number <= words->count; number++) {
            uint64_t address = words->by_number[number];
            if (address >= module->start && address < module->end) {
                asked[count] = number;
                symbols[count++] = (struct data_symbol){ .address = address };
            }
        }
        if (count != 0)
            name_data(module, false, symbols, count, &analysis->scratch);
        for (size_t j = 0; j < count; j++) {
            if (!symbols[j].name || !starts_with(symbols[j].name, prefix))
                continue;
            const char *class = search->classes[asked[j]] = symbols[j].name + strlen(prefix);
            const char *plain = allocated((void *)pfa_plain_type_name(&analysis->scratch, class));
            numbers[asked[j]] = add_label(search, common_label(analysis, "vtable", plain));
        }
    }
    return numbers;
}

static uint32_t label_part(struct holder_search *search, const struct profalloc_part *part)
{
    const struct profalloc_frame *origin = part->site->stack->origin;
    struct frame_name room;
    if (part->type->name)
        return add_label(search, common_label(search->analysis, "type", part->type->name));
    if (origin)
        return add_label(search, common_label(search->analysis, "site", frame_name(origin, &room)));
    return 0;
}

void label_chunks(struct holder_search *search)
{
    struct analysis *analysis = search->analysis;
    const struct survey *survey = analysis->survey;
    struct map numbers_by_part = { 0 };
    add_label(search, NULL);
    search->label_numbers = NEW_ARRAY(uint32_t, search->chunks->count);
    for (size_t i = 0; i < survey->sample_count; i++) {
        const struct profalloc_part *part =
            pfa_snapshot_part_of(analysis->snapshot, &survey->samples[i].sample);
        if (!part)
            continue;
        uint32_t *number =
            item_for(&analysis->scratch, &numbers_by_part, (uintptr_t)part, sizeof *number);
        *number = *number != 0 ? *number : label_part(search, part);
        search->label_numbers[survey->samples[i].chunk] = *number;
    }
    const uint32_t *vtables = label_vtables(search);
    for (uint32_t chunk = 0; chunk < search->chunks->count; chunk++) {
        uint32_t number = vtables[survey->first_words.number_of_chunk[chunk]];
        if (number != 0)
            search->label_numbers[chunk] = number;
    }
}
