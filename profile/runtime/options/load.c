/* Fills in pfa_options from the environment. */

#include "profile/runtime/options/outputs.h"
#include "profile/runtime/options/settings.h"
#include "profile/runtime/options/values.h"
#include "profile/support/writer.h"

#include <sys/auxv.h>
#include <unistd.h>

#define PREFIX "PROFALLOC_"

enum { NAME_CAPACITY = 64, NAME_LIST_CAPACITY = 512 };

/* Programs that set their title write over the environment, so options point to these copies. */
static SPARSE_TABLE char kept_values[SETTING_COUNT][VALUE_CAPACITY];

static void load_value(enum setting_id id, const char *value)
{
    const struct setting *setting = &pfa_settings[id];
    if (!memccpy(kept_values[id], value, '\0', VALUE_CAPACITY)) {
        COMPLAIN(STDERR_FILENO, "ignoring ", setting->variable,
                 ": it is longer than a path can be");
        return;
    }
    const char *text = pfa_trim(kept_values[id]);
    bool is_unset = !*text && id != SETTING_SYMBOLIZER;
    if (!is_unset && !setting->parse(text, &pfa_options)) {
        COMPLAIN(STDERR_FILENO, "ignoring ", setting->variable, "=", text, ": expected ",
                 setting->accepted);
    }
}

static void refuse_name(const char *entry, size_t length)
{
    char name[NAME_CAPACITY] = "", known[NAME_LIST_CAPACITY];
    memcpy(name, entry, LESSER(length, sizeof name - 1));
    struct writer out = pfa_text_begin(known, sizeof known);
    for (enum setting_id id = 0; id < PUBLIC_SETTING_COUNT; id++) {
        write_text(&out, id == 0 ? "" : ", ");
        write_text(&out, pfa_settings[id].variable);
    }
    pfa_text_end(&out);
    COMPLAIN(STDERR_FILENO, "ignoring unknown variable ", name, ": expected one of ", known);
}

static void load_entry(char **environment, char **entry)
{
    size_t length = strcspn(*entry, "=");
    enum setting_id id = 0;
    while (id < SETTING_COUNT && !pfa_spells(*entry, length, pfa_settings[id].variable))
        id++;
    if (id == SETTING_COUNT) {
        /* Capitals only: names such as profalloc_DIR belong to CMake. */
        if (strncmp(*entry, PREFIX, strlen(PREFIX)) == 0)
            refuse_name(*entry, length);
    } else if (strncmp(*entry, pfa_settings[id].variable, length) != 0) {
        refuse_name(*entry, length);
    } else if (entry == pfa_environment_find(environment, pfa_settings[id].variable)) {
        load_value(id, *entry + length + 1);
    }
}

void pfa_options_load(char **environment)
{
    if (!environment || getauxval(AT_SECURE))
        return;
    for (char **entry = environment; *entry; entry++) {
        if (pfa_spells(*entry, strnlen(*entry, strlen(PREFIX)), PREFIX))
            load_entry(environment, entry);
    }
}
