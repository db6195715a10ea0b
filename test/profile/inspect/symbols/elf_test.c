/* The ELF reader on whole, truncated and damaged files. */
#include "test/support/support.h"

#include "profile/inspect/symbols/elf/file.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define PLUGIN BUILT("test/profile/inspect/symbols/variants/table.so")

enum { DAMAGED_COPIES = 500, DAMAGED_BYTES = 8 };

static const char *name_in(const struct elf_file *file, uint64_t offset)
{
    struct arena arena = { 0 };
    struct names names = { .arena = &arena };
    struct place *place = &(struct place){ .offset = offset };
    pfa_elf_name_places(&arena, file, STT_FUNC, (struct places){ &place, 1 }, &names);
    const char *name = formatted("%s", place->outer.symbol ? place->outer.symbol->text : "");
    pfa_arena_free(&arena);
    return name;
}

static struct arena files;

/* A copy of the plugin for the test to spoil. */
static int copy_plugin(size_t *size)
{
    const char *bytes = read_file(PLUGIN, size);
    int descriptor = memfd_create("plugin", 0);
    assert_int_equal(write(descriptor, bytes, *size), *size);
    return descriptor;
}

static struct elf_file *open_copy(int descriptor)
{
    return pfa_elf_open(&files, formatted("/proc/self/fd/%d", descriptor));
}

static uint64_t start_of_allocate(void)
{
    return strtoull(
        RUN_OK(.shell = "nm \"$1\" | grep ' __plugin_allocate$'", .arguments = { PLUGIN }).output,
        NULL, 16);
}

static void a_function_starts_exactly_at_its_symbol(void **state)
{
    struct elf_file *file = pfa_elf_open(&files, PLUGIN);
    uint64_t start = start_of_allocate();
    assert_string_equal(name_in(file, start), "plugin_allocate");
    assert_string_not_equal(name_in(file, start - 1), "plugin_allocate");
    assert_string_equal(name_in(file, (uint64_t)file->status.st_size), "");
    pfa_elf_close(file);
}

static void a_file_that_shrinks_while_open_gives_the_right_name_or_none(void **state)
{
    size_t size;
    int descriptor = copy_plugin(&size);
    struct elf_file *file = open_copy(descriptor);
    uint64_t start = start_of_allocate();
    const Elf64_Shdr *strings = &file->sections[pfa_elf_section(file, SHT_SYMTAB)->sh_link];
    size_t needed = strings->sh_offset + strings->sh_size;
    for (size_t left = needed; left >= strings->sh_offset; left--) {
        assert_int_equal(ftruncate(descriptor, (off_t)left), 0);
        assert_string_equal(name_in(file, start), left == needed ? "plugin_allocate" : "");
    }
    assert_null(open_copy(descriptor));
    pfa_elf_close(file);
    close(descriptor);
}

static void damaged_section_headers_are_survived(void **state)
{
    size_t size, named = 0;
    int descriptor = copy_plugin(&size);
    struct elf_file *whole = open_copy(descriptor);
    uint64_t start = start_of_allocate(), seed = 1;
    size_t headers_size = whole->section_count * sizeof(Elf64_Shdr);
    char *headers =
        (char *)mmap(NULL, size, PROT_WRITE, MAP_SHARED, descriptor, 0) + size - headers_size;
    for (int copy = 0; copy < DAMAGED_COPIES; copy++) {
        memcpy(headers, whole->sections, headers_size);
        for (int i = 0; i < DAMAGED_BYTES; i++)
            headers[next_random(&seed) % headers_size] = (char)next_random(&seed);
        struct elf_file *file = open_copy(descriptor);
        named += strcmp(name_in(file, start), "plugin_allocate") == 0;
        pfa_elf_close(file);
    }
    /* The damage reached the symbol table in some copies, and the others were read in spite of it.
     */
    assert_in_range(named, DAMAGED_COPIES / 2, DAMAGED_COPIES - 1);
    pfa_elf_close(whole);
    close(descriptor);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_function_starts_exactly_at_its_symbol),
        cmocka_unit_test(a_file_that_shrinks_while_open_gives_the_right_name_or_none),
        cmocka_unit_test(damaged_section_headers_are_survived),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
