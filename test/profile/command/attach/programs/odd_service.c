/* A service that is hard to read. It fills a table, creates the file "ready", and waits for its
 * input to end. With the argument "move" it first moves its code to anonymous memory, as for huge
 * pages. OWN_MALLOC and WRAPPED_MALLOC give it a malloc. */
#include <dlfcn.h>
#include <fcntl.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { ROWS = 20, ROW_SIZE = 50000 };

#ifdef OWN_MALLOC
void *malloc(size_t size)
{
    char *block = mmap(NULL, size + 16, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    *(size_t *)block = size;
    return block + 16;
}

void *calloc(size_t count, size_t size)
{
    void *(*volatile allocate)(size_t) = malloc;
    return allocate(count * size);
}

void *realloc(void *block, size_t size)
{
    size_t old_size = block ? *(size_t *)((size_t)block - 16) : 0;
    return memcpy(malloc(size), block ? block : "", old_size < size ? old_size : size);
}

void free(void *block)
{
}
#elif defined WRAPPED_MALLOC
void *malloc(size_t size)
{
    static void *(*next)(size_t);
    if (!next)
        next = (void *(*)(size_t))dlsym(RTLD_NEXT, "malloc");
    return next(size);
}
#endif

void *volatile table[ROWS];

static inline __attribute__((always_inline)) void *new_row(void)
{
    char *row = malloc(ROW_SIZE);
    for (int i = 0; i < ROW_SIZE / 2; i += 1000)
        row[i] = 1;
    return row;
}

static __attribute__((noinline)) void fill_table(void)
{
    for (int i = 0; i < ROWS; i++)
        table[i] = new_row();
}

static int move_code(struct dl_phdr_info *program, size_t info_size, void *unused)
{
    size_t page = (size_t)getpagesize();
    for (size_t i = 0; i < program->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &program->dlpi_phdr[i];
        size_t first = program->dlpi_addr + segment->p_vaddr, start = first - first % page;
        size_t size = (first + segment->p_memsz - start + page - 1) / page * page;
        if (segment->p_type != PT_LOAD || !(segment->p_flags & PF_X))
            continue;
        void *copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        memcpy(copy, (void *)start, size);
        if (mprotect(copy, size, PROT_READ | PROT_EXEC) != 0 ||
            mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, start) == MAP_FAILED)
            abort();
    }
    return 1;
}

int main(int count, char **arguments)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (count > 1 && strcmp(arguments[1], "move") == 0)
        dl_iterate_phdr(move_code, NULL);
    fill_table();
#ifdef OWN_MALLOC
    int (*dump)(const char *) = (int (*)(const char *))dlsym(RTLD_DEFAULT, "profalloc_dump");
    if (count > 1 && strcmp(arguments[1], "dump") == 0)
        return dump("own.json");
#endif
    close(open("ready", O_CREAT | O_WRONLY, 0666));
    for (char byte; read(STDIN_FILENO, &byte, 1) > 0;)
        continue;
}
