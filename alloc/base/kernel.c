/* Bare system calls, and the clock in the kernel's vDSO. */
#include "alloc/base/kernel.h"

#include "alloc/base/elf_segments.h"

#include <errno.h>
#include <string.h>
#include <sys/auxv.h>

typedef int clock_function(clockid_t clock, struct timespec *time);

__attribute__((weak)) long pfa_system_call(long number, const long arguments[6])
{
    return enter_kernel(number, arguments);
}

static int clock_by_system_call(clockid_t clock, struct timespec *time)
{
    return (int)SYSTEM_CALL(clock_gettime, clock, (long)time);
}

static const void *dynamic_table(const Elf64_Ehdr *image, int64_t tag)
{
    const char *base = (const char *)image;
    const Elf64_Phdr *dynamic =
        find_segment((const void *)(base + image->e_phoff), image->e_phnum, PT_DYNAMIC, 0);
    for (const Elf64_Dyn *entry = dynamic ? (const void *)(base + dynamic->p_vaddr) : NULL;
         entry && entry->d_tag != DT_NULL; entry++) {
        uintptr_t address = entry->d_un.d_ptr;
        /* The loader has added the base already wherever it could write. */
        if (entry->d_tag == tag)
            return address < (uintptr_t)base ? base + address : (const void *)address;
    }
    return NULL;
}

/* Only a hash table tells, and a vDSO may have either kind. */
static size_t count_symbols(const Elf64_Ehdr *image)
{
    const uint32_t *older_table = dynamic_table(image, DT_HASH);
    if (older_table)
        return older_table[1];
    const struct {
        uint32_t bucket_count, first_symbol, filter_words, filter_shift;
        uint64_t filter[];
    } *table = dynamic_table(image, DT_GNU_HASH);
    if (!table)
        return 0;
    const uint32_t *buckets = (const void *)(table->filter + table->filter_words);
    const uint32_t *chains = buckets + table->bucket_count;
    uint32_t last = 0;
    for (size_t i = 0; i < table->bucket_count; i++)
        last = GREATER(last, buckets[i]);
    /* An odd word ends a chain. */
    while (last != 0 && chains[last - table->first_symbol] % 2 == 0)
        last++;
    return last + 1;
}

/* Emulators and Valgrind offer no vDSO. */
static SLOW_PATH clock_function *find_clock(void)
{
    int errno_before = errno;
    const Elf64_Ehdr *image = (const void *)getauxval(AT_SYSINFO_EHDR);
    errno = errno_before;
    if (!image)
        return clock_by_system_call;
    const Elf64_Sym *symbols = dynamic_table(image, DT_SYMTAB);
    const char *names = dynamic_table(image, DT_STRTAB);
    for (size_t i = 0, count = count_symbols(image); symbols && names && i < count; i++) {
        if (strcmp(names + symbols[i].st_name, VDSO_CLOCK_NAME) == 0)
            return (clock_function *)((uintptr_t)image + symbols[i].st_value);
    }
    return clock_by_system_call;
}

uint64_t pfa_read_clock(clockid_t clock)
{
    static clock_function *_Atomic found;
    if (UNLIKELY(!LOAD(found)))
        STORE(found, find_clock());
    struct timespec now = { 0 };
    LOAD(found)(clock, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}
