/* Feeds any bytes to the reader of cores. It starts from the smallest core that can be read: one
 * thread, and one module whose note leads to a root with empty tables. */
#include "alloc/heap/heap.h"
#include "profile/command/attach/notes.h"
#include "profile/record/mappings/mapping_table.h"
#include "test/fuzz/any_target.h"

#include <stdio.h>
#include <sys/mman.h>
#include <sys/procfs.h>
#include <unistd.h>

enum { BASE = 0x400000, POOLS = 7 };

struct memory {
    Elf64_Ehdr file;
    Elf64_Phdr headers[2];
    Elf64_Nhdr note;
    char name[12];
    int32_t distance;
    struct root root;
    struct description description;
    struct pool pools[POOLS];
    char zeros[sizeof(struct timeline)];
};

#define CORE_NOTE(type, name)        \
    struct __attribute__((packed)) { \
        Elf64_Nhdr header;           \
        char owner[8];               \
        type contents;               \
    } name
#define NOTE_OF(kind, field) { sizeof "CORE", sizeof seed.notes.field.contents, kind }, "CORE"

struct files {
    uint64_t count, page_size, start, end, page;
    char path[16];
};

static struct {
    Elf64_Ehdr file;
    Elf64_Phdr headers[2];
    struct {
        CORE_NOTE(struct elf_prstatus, thread);
        CORE_NOTE(struct elf_prpsinfo, process);
        CORE_NOTE(Elf64_auxv_t, auxiliary);
        CORE_NOTE(struct files, files);
    } notes;
    struct memory memory;
} seed = { .notes = {
               { NOTE_OF(NT_PRSTATUS, thread), { .pr_pid = 7 } },
               { NOTE_OF(NT_PRPSINFO, process), { .pr_pid = 7 } },
               { NOTE_OF(NT_AUXV, auxiliary), { .a_type = AT_RANDOM } },
               { NOTE_OF(NT_FILE, files), { 1, 4096, BASE, BASE + 12288, 0, "/program" } } } };

static int file;
static char path[64];

static Elf64_Ehdr file_header(uint16_t type)
{
    return (Elf64_Ehdr){ .e_ident = { ELFMAG0, ELFMAG1, ELFMAG2, ELFMAG3, ELFCLASS64, ELFDATA2LSB },
                         .e_type = type,
                         .e_machine = OWN_MACHINE,
                         .e_phoff = sizeof(Elf64_Ehdr),
                         .e_phentsize = sizeof(Elf64_Phdr),
                         .e_phnum = 2 };
}

static const void *empty_pool(size_t record_size)
{
    static size_t count;
    seed.memory.pools[count].record_size = record_size;
    return (void *)(BASE + offsetof(struct memory, pools) + count++ * sizeof(struct pool));
}

static void make_memory(struct memory *memory)
{
    void *zeros = (void *)(BASE + offsetof(struct memory, zeros));
    memory->file = file_header(ET_DYN);
    memory->headers[0] = (Elf64_Phdr){ PT_LOAD, PF_X, .p_memsz = sizeof *memory };
    memory->headers[1] =
        (Elf64_Phdr){ PT_NOTE, .p_vaddr = offsetof(struct memory, note), .p_filesz = 28 };
    memory->note = (Elf64_Nhdr){ sizeof ROOT_NOTE_NAME, sizeof(int32_t), ROOT_NOTE_TYPE };
    memcpy(memory->name, ROOT_NOTE_NAME, sizeof ROOT_NOTE_NAME);
    memory->distance = offsetof(struct memory, root) - offsetof(struct memory, distance);
    for (size_t at = offsetof(struct root, arguments); at < sizeof(struct root); at += sizeof zeros)
        memcpy((char *)&memory->root + at, (const void *)&zeros, sizeof zeros);
    struct root *root = &memory->root;
    root->version = RECORDS_VERSION;
    root->description = (void *)(BASE + offsetof(struct memory, description));
    pfa_describe(&memory->description);
    root->process_id = 7;
    root->heaps = empty_pool(sizeof(struct heap));
    root->slabs = empty_pool(sizeof(struct slab));
    root->accounts = root->summaries = empty_pool(sizeof(struct account));
    root->threads = empty_pool(sizeof(struct thread_record));
    root->thread_starts = empty_pool(sizeof(struct thread_start));
    root->stacks = empty_pool(sizeof(struct stack_record));
    root->mappings = empty_pool(sizeof(struct mapping_record));
}

static struct target *open_bytes(const void *bytes, size_t size)
{
    struct problem problem = { "" };
    assert(ftruncate(file, 0) == 0 && pwrite(file, bytes, size, 0) == (ssize_t)size);
    struct target *target = open_core(path, &problem);
    assert(!target != !*problem.text);
    return target;
}

/* The last argument is the corpus, or else one input. */
int LLVMFuzzerInitialize(int *count, char ***arguments)
{
    seed.file = file_header(ET_CORE);
    seed.headers[0] = (Elf64_Phdr){ PT_NOTE, .p_offset = offsetof(__typeof__(seed), notes),
                                    .p_filesz = sizeof seed.notes };
    seed.headers[1] = (Elf64_Phdr){ PT_LOAD,
                                    PF_R | PF_W | PF_X,
                                    offsetof(__typeof__(seed), memory),
                                    BASE,
                                    .p_filesz = sizeof seed.memory,
                                    .p_memsz = sizeof seed.memory };
    make_memory(&seed.memory);
    file = memfd_create("core", 0);
    snprintf(path, sizeof path, "/proc/self/fd/%d", file);
    struct problem problem;
    struct target *target = open_bytes(&seed, sizeof seed);
    assert(target && read_target(target, NULL, &problem));
    close_target(target);

    char name[4096];
    snprintf(name, sizeof name, "%s/seed", (*arguments)[*count - 1]);
    FILE *copy = fopen(name, "we");
    assert(!copy || (fwrite(&seed, sizeof seed, 1, copy) == 1 && fclose(copy) == 0));
    return 0;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    struct target *target = open_bytes(data, size);
    if (target)
        read_and_close(target);
    return 0;
}
