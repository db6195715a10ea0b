/* Maps 8 MiB and fills 3 of them, and maps 1 MiB before any constructor has run. */
#include <string.h>
#include <sys/mman.h>

enum { MIB = 1 << 20 };

static char *volatile arena, *volatile early;

static void map_early(void)
{
    early = mmap(NULL, MIB, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

__attribute__((used, section(".preinit_array"))) static void (*const early_entry)(void) = map_early;

__attribute__((noinline)) static void map_arena(void)
{
    arena =
        mmap64(NULL, (size_t)4 * MIB, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
}

int main(void)
{
    map_arena();
    arena = mremap(arena, (size_t)4 * MIB, (size_t)9 * MIB, MREMAP_MAYMOVE);
    madvise(arena, (size_t)9 * MIB, MADV_NOHUGEPAGE);
    memset(arena, 1, (size_t)3 * MIB);
    return munmap(arena + (size_t)8 * MIB, MIB);
}
