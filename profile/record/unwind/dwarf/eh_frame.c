/* Parses .eh_frame_hdr and the entries of .eh_frame, as the Linux Standard Base lays them out. */
#include "profile/record/unwind/dwarf/eh_frame.h"

#include "alloc/base/metadata.h"
#include "profile/support/collections.h"

enum { HEADER_VERSION = 1 };

uintptr_t pfa_eh_frame_read_header(struct reader header, struct unwind_tables *tables)
{
    uintptr_t base = header.at;
    uint8_t version = read_byte(&header);
    uint8_t section_encoding = read_byte(&header);
    uint8_t count_encoding = read_byte(&header);
    uint8_t index_encoding = read_byte(&header);
    uintptr_t section = pfa_read_pointer(&header, section_encoding);
    if (header.has_failed || version != HEADER_VERSION)
        return 0;

    size_t count = pfa_read_pointer(&header, count_encoding);
    if (index_encoding == (POINTER_FROM_HEADER | POINTER_SIGNED_4) &&
        header.at % _Alignof(struct index_entry) == 0 &&
        count <= (header.end - header.at) / sizeof(struct index_entry)) {
        tables->index_base = base;
        tables->index = (const struct index_entry *)header.at;
        tables->index_count = count;
    }
    return section;
}

/* The bytes that an entry's length covers. */
static struct reader open_entry(const struct unwind_tables *tables, uintptr_t address)
{
    if (address < tables->start || address >= tables->end)
        return (struct reader){ .has_failed = true };
    struct reader rest = { .at = address, .end = tables->end };
    uint64_t length = read_unsigned(&rest, 4);
    return read_part(&rest, length == UINT32_MAX ? read_unsigned(&rest, 8) : length);
}

static bool read_augmentation(struct reader letters, struct reader data,
                              struct frame_description *description)
{
    for (;;) {
        switch (read_byte(&letters)) {
        case '\0':
            return !data.has_failed;
        case 'R':
            description->pointer_encoding = read_byte(&data);
            break;
        case 'P': /* the personality routine */
            pfa_read_pointer(&data, read_byte(&data) & POINTER_FORMAT_MASK);
            break;
        case 'L': /* how exception tables are found */
            read_byte(&data);
            break;
        case 'S':
            description->is_signal_frame = true;
            break;
        case 'B': /* aarch64's second signing key */
        case 'G': /* aarch64's tagged stack */
            break;
        default:
            return false;
        }
    }
}

static bool read_common_entry(struct reader entry, struct frame_description *description)
{
    if (read_unsigned(&entry, 4) != 0)
        return false;
    uint8_t version = read_byte(&entry);
    if (version != 1 && version != 3)
        return false;
    struct reader letters = entry;
    while (read_byte(&entry) != '\0') {
    }
    *description = (struct frame_description){ .code_alignment = pfa_read_uleb128(&entry) };
    description->data_alignment = pfa_read_sleb128(&entry);
    description->return_register = version == 1 ? read_byte(&entry) : pfa_read_uleb128(&entry);

    uint8_t first_letter = read_byte(&letters);
    if (first_letter != '\0') {
        description->has_augmentation_data = true;
        struct reader data = read_part(&entry, pfa_read_uleb128(&entry));
        if (first_letter != 'z' || !read_augmentation(letters, data, description))
            return false;
    }
    description->common_instructions = entry;
    return !entry.has_failed;
}

static bool read_description(const struct unwind_tables *tables, struct reader entry,
                             struct frame_description *description)
{
    uintptr_t place = entry.at, distance = read_unsigned(&entry, 4);
    if (distance == 0 || !read_common_entry(open_entry(tables, place - distance), description))
        return false;
    uint8_t encoding = description->pointer_encoding;
    description->start = pfa_read_pointer(&entry, encoding);
    description->end =
        description->start + pfa_read_pointer(&entry, encoding & POINTER_FORMAT_MASK);
    if (description->has_augmentation_data)
        read_part(&entry, pfa_read_uleb128(&entry));
    description->instructions = entry;
    return !entry.has_failed;
}

static uintptr_t indexed_address(const struct unwind_tables *tables, int32_t offset)
{
    return tables->index_base + (uintptr_t)(intptr_t)offset;
}

bool pfa_eh_frame_find(const struct unwind_tables *tables, uintptr_t address,
                       struct frame_description *description)
{
    if (tables->index_count == 0)
        return false;
    const struct index_entry *found = tables->index;
    for (size_t count = tables->index_count; count > 1; count -= count / 2) {
        if (indexed_address(tables, found[count / 2].function) <= address)
            found += count / 2;
    }
    struct reader entry = open_entry(tables, indexed_address(tables, found->description));
    return read_description(tables, entry, description) && description->start <= address &&
           address < description->end;
}

static bool starts_earlier(const void *a, const void *b, const void *context)
{
    (void)context;
    return ((const struct index_entry *)a)->function < ((const struct index_entry *)b)->function;
}

static void list_descriptions(const struct unwind_tables *tables, struct arena *arena,
                              struct list *list)
{
    for (uintptr_t address = tables->start;;) {
        struct reader entry = open_entry(tables, address);
        if (!reader_has_more(&entry))
            return;
        struct frame_description description;
        if (read_description(tables, entry, &description) && description.start < description.end) {
            struct index_entry *item = ARENA_NEW(arena, struct index_entry, 1);
            if (!item || !pfa_list_append(arena, list, item))
                return;
            item->function = (int32_t)(description.start - tables->start);
            item->description = (int32_t)(address - tables->start);
        }
        address = entry.end;
    }
}

void pfa_eh_frame_build_index(struct unwind_tables *tables)
{
    struct arena arena = { 0 };
    struct list list = { 0 };
    struct index_entry *index = NULL;
    list_descriptions(tables, &arena, &list);
    if (list.count != 0 && pfa_sort(&arena, (void *)list.items, list.count, starts_earlier, NULL))
        index = pfa_metadata_allocate(list.count * sizeof *index, _Alignof(struct index_entry));
    if (index) {
        for (size_t i = 0; i < list.count; i++)
            index[i] = *(const struct index_entry *)list.items[i];
        tables->index_base = tables->start;
        tables->index = index;
        tables->index_count = list.count;
    }
    pfa_arena_free(&arena);
}
