/* Feeds any text to what reads symbols and the names of wrappers. */
#include "profile/inspect/symbols/lookup.h"
#include "profile/inspect/symbols/origin.h"
#include "profile/inspect/symbols/rust/rust.h"

#include <stdlib.h>
#include <string.h>

enum { NAME_CAPACITY = 512 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = calloc(size + 1, 1), name[NAME_CAPACITY];
    memcpy(text, data, size);
    bool is_read = pfa_demangle_legacy_rust(text, name, sizeof name) ||
                   pfa_demangle_rust_v0(text, name, sizeof name) ||
                   pfa_demangle_cxx(text, name, sizeof name);
    pfa_is_standard_rust(text, is_read ? name : text, text);
    struct arena arena = { 0 };
    const char *plain = pfa_plain_name(&arena, text);
    struct list wrappers = pfa_parse_wrappers(&arena, text);
    /* A name that is pasted as a wrapper fits itself. */
    if (strlen(plain) > strlen(text) || (*plain && !pfa_wrapper_fits(wrappers.items[0], plain)))
        abort();
    pfa_arena_free(&arena);
    free(text);
    return 0;
}
