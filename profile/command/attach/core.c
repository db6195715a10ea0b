/* A core file as a target, as the kernel or gcore writes it. */
#include "profile/command/attach/core.h"

#include "profile/command/attach/notes.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* The usual limit on a process's mappings is 65,530. 10,000 threads have 120 MiB of notes. */
enum { MOST_SEGMENTS = 1 << 20, MOST_NOTE_BYTES = 1 << 30 };

static bool read_file(const struct core *core, uint64_t offset, void *buffer, size_t size)
{
    for (ssize_t got; size != 0; size -= (size_t)got, offset += (size_t)got) {
        if ((got = pread(core->descriptor, buffer, size, (off_t)offset)) <= 0)
            return false;
        buffer = (char *)buffer + got;
    }
    return true;
}

static size_t segments_up_to(const struct core *core, uint64_t address)
{
    size_t first = 0;
    for (size_t end = core->segments.count; first < end;) {
        size_t middle = first + (end - first) / 2;
        if (((const Elf64_Phdr *)core->segments.items[middle])->p_vaddr <= address)
            first = middle + 1;
        else
            end = middle;
    }
    return first;
}

static const Elf64_Phdr *segment_at(const struct core *core, uint64_t address)
{
    size_t first = segments_up_to(core, address);
    const Elf64_Phdr *segment = first != 0 ? core->segments.items[first - 1] : NULL;
    return segment && address - segment->p_vaddr < segment->p_filesz ? segment : NULL;
}

uint64_t next_in_core(struct target *target, uint64_t address)
{
    const struct core *core = (struct core *)target;
    if (segment_at(core, address))
        return address;
    size_t next = segments_up_to(core, address);
    return next < core->segments.count ? ((const Elf64_Phdr *)core->segments.items[next])->p_vaddr
                                       : UINT64_MAX;
}

static bool read_core(struct target *target, const struct piece *pieces, size_t count)
{
    const struct core *core = (struct core *)target;
    for (size_t i = 0; i < count; i++) {
        for (size_t done = 0, step; done < pieces[i].size; done += step) {
            const Elf64_Phdr *segment = segment_at(core, pieces[i].address + done);
            if (!segment)
                return false;
            uint64_t offset = pieces[i].address + done - segment->p_vaddr;
            step = LESSER(pieces[i].size - done, segment->p_filesz - offset);
            if (!read_file(core, segment->p_offset + offset, (char *)pieces[i].buffer + done, step))
                return false;
        }
    }
    return true;
}

static size_t resident_in_core(struct target *target, uint64_t start, size_t size)
{
    (void)target, (void)start, (void)size;
    return 0;
}

static uint64_t time_in_core(struct target *target)
{
    (void)target;
    return 0;
}

static int open_beside_core(struct target *target, const char *path)
{
    (void)target;
    return reopen_if_regular(open(path, O_PATH | O_CLOEXEC));
}

static int open_nothing(struct target *target, const char *name)
{
    (void)target, (void)name;
    return -1;
}

static struct target_mappings mappings_of_core(struct target *target)
{
    const struct list *mappings = &((struct core *)target)->mappings;
    return (struct target_mappings){ (const struct target_mapping *const *)mappings->items,
                                     mappings->count };
}

/* A core has only the process's name, so the threads keep those that the library saw. */
static enum thread_news ask_thread_of_core(struct target *target, int system_id, char *name)
{
    (void)target, (void)system_id, (void)name;
    return THREAD_IS_UNKNOWN;
}

static void close_core(struct outside_target *outside)
{
    if (((struct core *)outside)->descriptor >= 0)
        close(((struct core *)outside)->descriptor);
}

static bool refuse_as_cut_short(uint64_t size, uint64_t needed, struct problem *problem)
{
    return fail_with(problem, EIO,
                     "the core is cut short: it has %llu of at least %llu bytes; copy it again, or "
                     "raise ulimit -c or systemd's LimitCORE and ProcessSizeMax",
                     (unsigned long long)size, (unsigned long long)needed);
}

static bool refuse_as_damaged(struct problem *problem)
{
    return fail_with(problem, EIO, "the core's headers are damaged; copy it or take it again");
}

static const char *machine_name(const Elf64_Ehdr *header)
{
    if (header->e_ident[EI_CLASS] != ELFCLASS64)
        return "a 32-bit program";
    if (header->e_ident[EI_DATA] != ELFDATA2LSB)
        return "a big-endian machine";
    if (header->e_machine == EM_X86_64)
        return "x86-64";
    return header->e_machine == EM_AARCH64 ? "aarch64" : "a machine that profalloc does not run on";
}

static bool check_header(const Elf64_Ehdr *header, struct problem *problem)
{
    uint16_t type = header->e_ident[EI_DATA] == ELFDATA2MSB ? __builtin_bswap16(header->e_type)
                                                            : header->e_type;
    if (memcmp(header->e_ident, ELFMAG, SELFMAG) != 0)
        return fail_with(
            problem, EINVAL,
            "it holds no core; unpack a packed profile into a pipe, and give - for it");
    if (type != ET_CORE)
        return fail_with(problem, EINVAL,
                         "it is a program or a library, not a core; give the id of its process, or "
                         "start it with profalloc run");
    if (!is_own_kind_of_elf(header))
        return fail_with(problem, EINVAL,
                         "the core is of another architecture (%s); run profalloc report on a "
                         "machine of that kind",
                         machine_name(header));
    return header->e_phentsize == sizeof(Elf64_Phdr) || refuse_as_damaged(problem);
}

static uint64_t end_of(uint64_t offset, uint64_t size)
{
    return offset + LESSER(size, UINT64_MAX - offset);
}

/* NULL on a failure. */
static Elf64_Phdr *read_program_headers(struct core *core, uint64_t file_size, size_t *count,
                                        struct problem *problem)
{
    Elf64_Ehdr file;
    Elf64_Shdr section = { 0 };
    if (!read_file(core, 0, &file, sizeof file))
        return refuse_as_cut_short(file_size, sizeof file, problem), NULL;
    if (!check_header(&file, problem))
        return NULL;
    /* A count that does not fit its field is in the first section's header. */
    if (file.e_phnum == PN_XNUM && !read_file(core, file.e_shoff, &section, sizeof section))
        return refuse_as_cut_short(file_size, end_of(file.e_shoff, sizeof section), problem), NULL;
    *count = file.e_phnum == PN_XNUM ? section.sh_info : file.e_phnum;
    if (*count > MOST_SEGMENTS)
        return refuse_as_damaged(problem), NULL;
    size_t size = *count * sizeof(Elf64_Phdr);
    Elf64_Phdr *headers = ARENA_NEW(&core->outside.target.arena, Elf64_Phdr, *count);
    if (!headers)
        return fail_with(problem, ENOMEM, "out of memory"), NULL;
    if (!read_file(core, file.e_phoff, headers, size))
        return refuse_as_cut_short(file_size, end_of(file.e_phoff, size), problem), NULL;
    return headers;
}

static bool starts_lower(const void *a, const void *b, const void *unused)
{
    (void)unused;
    return ((const Elf64_Phdr *)a)->p_vaddr < ((const Elf64_Phdr *)b)->p_vaddr;
}

static bool load(struct core *core, struct problem *problem)
{
    struct arena *arena = &core->outside.target.arena;
    struct stat status;
    if (fstat(core->descriptor, &status) != 0)
        return fail_with(problem, EIO, "%s; give a readable core", strerror(errno));
    size_t count = 0;
    uint64_t file_size = (uint64_t)status.st_size, needed = 0, contents = 0, note_bytes = 0;
    Elf64_Phdr *headers = read_program_headers(core, file_size, &count, problem);
    if (!headers)
        return false;
    for (size_t i = 0; i < count; i++) {
        if (headers[i].p_filesz != 0)
            needed = GREATER(needed, end_of(headers[i].p_offset, headers[i].p_filesz));
        contents = end_of(contents, headers[i].p_filesz);
        note_bytes += headers[i].p_type == PT_NOTE ? headers[i].p_filesz : 0;
    }
    if (needed > file_size)
        return refuse_as_cut_short(file_size, needed, problem);
    /* Segments that shared bytes would let a small file pose as an endless heap. */
    if (contents > file_size || note_bytes > MOST_NOTE_BYTES)
        return refuse_as_damaged(problem);
    for (size_t i = 0; i < count; i++) {
        char *notes =
            headers[i].p_type == PT_NOTE ? ARENA_NEW(arena, char, headers[i].p_filesz) : NULL;
        if (notes && read_file(core, headers[i].p_offset, notes, headers[i].p_filesz))
            read_core_notes(core, notes, headers[i].p_filesz);
        if (headers[i].p_type == PT_LOAD)
            pfa_list_append(arena, &core->segments, &headers[i]);
    }
    pfa_sort(arena, core->segments.items, core->segments.count, starts_lower, NULL);
    list_core_mappings(core);
    /* From here on they are only read, and a run of empty ones must not slow a search down. */
    size_t kept = 0;
    for (size_t i = 0; i < core->segments.count; i++) {
        if (((const Elf64_Phdr *)core->segments.items[i])->p_filesz != 0)
            core->segments.items[kept++] = core->segments.items[i];
    }
    core->segments.count = kept;
    if (!arena->has_failed && !find_root(&core->outside.target, problem))
        return false;
    if (!arena->has_failed && core->files.count == 0)
        name_unlisted_files(core);
    return !arena->has_failed || fail_with(problem, ENOMEM, "out of memory");
}

struct target *open_core(const char *path, struct problem *problem)
{
    struct core *core = malloc(sizeof *core);
    if (!core) {
        fail_with(problem, ENOMEM, "out of memory");
        return NULL;
    }
    *core = (struct core){
        .outside.target = { .kind = TARGET_CORE,
                            .read = read_core,
                            .resident = resident_in_core,
                            .now = time_in_core,
                            .open_file = open_beside_core,
                            .open_proc = open_nothing,
                            .mappings = mappings_of_core,
                            .ask_thread = ask_thread_of_core },
        .outside.close = close_core,
        .descriptor = open_unpacked(path, problem),
    };
    if (core->descriptor >= 0 && load(core, problem))
        return &core->outside.target;
    close_target(&core->outside.target);
    return NULL;
}
