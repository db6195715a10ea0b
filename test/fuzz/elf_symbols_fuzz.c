/* Feeds any bytes to the ELF reader, as the file of a module. */
#include "profile/inspect/symbols/elf/file.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* Spread over the code of the seeds. */
enum { PLACE_COUNT = 128, PLACE_SPACING = 40 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_in_file(const char *text, const uint8_t *data, size_t size)
{
    if (text && !memmem(data, size, text, strlen(text)))
        abort();
}

static void read_everything(struct arena *arena, const struct elf_file *file, const uint8_t *data,
                            size_t size)
{
    struct place places[PLACE_COUNT], *sorted[PLACE_COUNT];
    for (size_t i = 0; i < PLACE_COUNT; i++) {
        places[i] = (struct place){ .offset = i * PLACE_SPACING };
        sorted[i] = &places[i];
    }
    struct names names = { .arena = arena };
    pfa_elf_name_places(arena, file, STT_FUNC, (struct places){ sorted, PLACE_COUNT }, &names);
    /* The sanitizer cannot see a read that strays within an arena, but its result would show. */
    for (size_t i = 0; i < names.symbols.entries.count; i++)
        check_in_file(((struct text_entry *)names.symbols.entries.items[i])->text, data, size);
    check_in_file(file->debug_link, data, size);
    if (file->build_id_size > sizeof file->build_id)
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    int descriptor = memfd_create("input", 0);
    if (write(descriptor, data, size) != (ssize_t)size)
        abort();
    char path[sizeof "/proc/self/fd/2147483647"];
    snprintf(path, sizeof path, "/proc/self/fd/%d", descriptor);
    struct arena arena = { 0 };
    const struct elf_file *file = pfa_elf_open(&arena, path);
    if (file)
        read_everything(&arena, file, data, size);
    pfa_elf_close(file);
    pfa_arena_free(&arena);
    close(descriptor);
    return 0;
}
