/* Follows a loaded object's program headers. */
#include "profile/record/unwind/loader/image.h"

#include "alloc/base/elf_segments.h"
#include "profile/record/unwind/loader/objects.h"
#include "profile/record/unwind/readable.h"

void pfa_image_find_headers(struct loaded_object *object)
{
    const Elf64_Ehdr *file = (const Elf64_Ehdr *)object->start;
    if (object->headers || !pfa_is_readable(object->start) ||
        memcmp(file->e_ident, ELFMAG, SELFMAG) != 0)
        return;
    /* patchelf moves the headers to a later segment, at the same offset in memory as in the file.
     */
    uintptr_t first = object->start + file->e_phoff;
    uintptr_t last = first + file->e_phnum * sizeof(Elf64_Phdr) - 1;
    if (last < object->end && pfa_is_readable(first) && pfa_is_readable(last)) {
        object->headers = (const Elf64_Phdr *)first;
        object->header_count = file->e_phnum;
    }
}

static bool is_readable_segment(const Elf64_Phdr *header)
{
    return header->p_type == PT_LOAD && (header->p_flags & PF_R);
}

/* The readable segment that holds an address; empty if none does. */
static struct reader segment_at(const struct loaded_object *object, uintptr_t address)
{
    const Elf64_Phdr *header =
        segment_holding(object->headers, object->header_count, address - object->bias);
    uintptr_t start = header ? object->bias + header->p_vaddr : 0;
    if (!header || !is_readable_segment(header) || address - start >= header->p_filesz)
        return (struct reader){ 0 };
    return (struct reader){ .at = start, .end = start + header->p_filesz };
}

static struct reader contents(const struct loaded_object *object, const Elf64_Phdr *header)
{
    uintptr_t start = object->bias + header->p_vaddr;
    struct reader segment = segment_at(object, start);
    if (reader_has_more(&segment))
        segment.at = start;
    return read_part(&segment, header->p_filesz);
}

/* Go pads its name to four bytes, which is also the size of GNU's. */
struct note_kind {
    char name[4];
    uint64_t type;
};

static const struct note_kind build_id_note = { ELF_NOTE_GNU, NT_GNU_BUILD_ID },
                              go_note = { "Go", 4 };

static struct reader find_note(struct reader notes, uint64_t segment_alignment,
                               const struct note_kind *kind)
{
    size_t alignment = segment_alignment == 8 ? 8 : 4;
    while (reader_has_more(&notes)) {
        size_t name_size = read_unsigned(&notes, 4);
        size_t size = read_unsigned(&notes, 4);
        uint64_t type = read_unsigned(&notes, 4);
        struct reader name = read_part(&notes, name_size);
        read_part(&notes, align_up(notes.at, alignment) - notes.at);
        struct reader value = read_part(&notes, size);
        if (!notes.has_failed && type == kind->type && name_size == sizeof kind->name &&
            memcmp((const void *)name.at, kind->name, name_size) == 0)
            return value;
        read_part(&notes, align_up(notes.at, alignment) - notes.at);
    }
    return notes;
}

struct reader pfa_find_build_id(struct reader notes, uint64_t segment_alignment)
{
    return find_note(notes, segment_alignment, &build_id_note);
}

static struct reader note_of(const struct loaded_object *object, const struct note_kind *kind)
{
    struct reader id = { 0 };
    for (size_t i = 0; i < object->header_count && !reader_has_more(&id); i++) {
        const Elf64_Phdr *header = &object->headers[i];
        if (header->p_type == PT_NOTE)
            id = find_note(contents(object, header), header->p_align, kind);
    }
    return id;
}

struct reader pfa_image_build_id(const struct loaded_object *object)
{
    return note_of(object, &build_id_note);
}

bool pfa_image_is_of_go(const struct loaded_object *object)
{
    struct reader id = note_of(object, &go_note);
    return reader_has_more(&id);
}

static struct landmark landmark_of(struct reader bytes)
{
    uintptr_t start = align_down(bytes.at, sizeof(uint32_t));
    size_t size = align_up(bytes.end - start, sizeof(uint32_t));
    return (struct landmark){ start, LESSER(size, LARGEST_LANDMARK) };
}

unsigned pfa_image_landmarks(const struct loaded_object *object,
                             struct landmark landmarks[MOST_LANDMARKS])
{
    if (!object->headers)
        return 0;
    /* Any object's first page can be read. */
    uintptr_t first_page_end = align_down(object->start, PROBE_STEP) + PROBE_STEP;
    struct reader id = pfa_image_build_id(object);
    if (reader_has_more(&id) && id.end <= first_page_end) {
        landmarks[0] = landmark_of(id);
        return 1;
    }
    /* Where the headers are the same, so are the segments that can be read. */
    uintptr_t headers_end = (uintptr_t)(object->headers + object->header_count);
    landmarks[0] = landmark_of((struct reader){ .at = object->start, .end = headers_end });
    unsigned count = 1;
    for (size_t i = 0; i < object->header_count && count < MOST_LANDMARKS; i++) {
        const Elf64_Phdr *header = &object->headers[i];
        if (header->p_type == PT_GNU_EH_FRAME ||
            (is_readable_segment(header) && !(header->p_flags & PF_W)))
            landmarks[count++] = landmark_of(contents(object, header));
    }
    return count;
}

struct unwind_tables pfa_image_unwind_tables(const struct loaded_object *object, const char *path)
{
    struct unwind_tables tables = { 0 };
    const Elf64_Phdr *index =
        find_segment(object->headers, object->header_count, PT_GNU_EH_FRAME, 0);
    uintptr_t section = index ? pfa_eh_frame_read_header(contents(object, index), &tables) : 0;
    /* gcc -static links no .eh_frame_hdr. */
    if (section == 0 && object->is_main_program) {
        section = pfa_file_eh_frame_address(path);
        section += section ? object->bias : 0;
    }
    struct reader segment = segment_at(object, section);
    if (!reader_has_more(&segment))
        return (struct unwind_tables){ 0 };
    tables.start = tables.index ? segment.at : section;
    tables.end = segment.end;
    if (!tables.index)
        pfa_eh_frame_build_index(&tables);
    return tables;
}
