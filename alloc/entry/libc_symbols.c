/* Rewrites libc's dynamic symbols. The loader adds a symbol's value to its module's base, and the
 * sum may wrap around, so a value can lead to any address. */

#include "alloc/base/elf_segments.h"
#include "alloc/base/os.h"
#include "alloc/entry/exports.h"
#include "alloc/entry/libc_names.h"
#include "alloc/entry/own_malloc.h"

#include <gnu/lib-names.h>
#include <sys/mman.h>

/* The names in wrappable.h may be the program's wrappers, which may call what libc's entry names.
 */
static const struct {
    const char *name;
    void *function; /* NULL for what we export under that name */
} entries[] = {
    { "malloc", __libc_malloc },
    { "calloc", __libc_calloc },
    { "realloc", __libc_realloc },
    { "free", __libc_free },
    { "cfree", __libc_free },
    { "memalign", __libc_memalign },
    { "aligned_alloc", __libc_memalign },
    { "posix_memalign", pfa_posix_memalign },
    { "valloc", __libc_valloc },
    { "pvalloc", __libc_pvalloc },
    { "reallocarray", pfa_reallocarray },
    { "free_sized", __libc_free },
    { "free_aligned_sized", __libc_free },
    { .name = "malloc_usable_size" },
    { .name = "malloc_trim" },
    { .name = "malloc_stats" },
    { .name = "malloc_info" },
    { .name = "mallinfo" },
    { .name = "mallinfo2" },
    { .name = "mallopt" },
    { .name = "__libc_malloc" },
    { .name = "__libc_calloc" },
    { .name = "__libc_realloc" },
    { .name = "__libc_free" },
    { .name = "__libc_memalign" },
    { .name = "__libc_valloc" },
    { .name = "__libc_pvalloc" },
    { .name = "__libc_mallinfo" },
    { .name = "__libc_mallopt" },
};

static const ElfW(Phdr) * segment_at(const struct dl_phdr_info *info, uintptr_t address)
{
    return segment_holding(info->dlpi_phdr, info->dlpi_phnum, address - info->dlpi_addr);
}

static void redirect(const struct dl_phdr_info *info, struct dynamic_module own)
{
    struct dynamic_module libc = pfa_dynamic_module(info);
    ElfW(Sym) * symbols[COUNT_OF(entries)];
    uintptr_t start = UINTPTR_MAX, end = 0;
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        symbols[i] = (ElfW(Sym) *)pfa_exported_symbol(libc, entries[i].name);
        if (symbols[i]) {
            start = LESSER(start, (uintptr_t)symbols[i]);
            end = GREATER(end, (uintptr_t)(symbols[i] + 1));
        }
    }
    const ElfW(Phdr) *segment = segment_at(info, start);
    if (!segment)
        return;
    /* Code may share these pages, and a sandbox may not let them become executable again. */
    int protection = PROT_READ | (segment->p_flags & PF_W ? PROT_WRITE : 0) |
                     (segment->p_flags & PF_X ? PROT_EXEC : 0);
    start = align_down(start, pfa_os_page_size());
    if (mprotect((void *)start, end - start, protection | PROT_WRITE) != 0)
        return;
    for (size_t i = 0; i < COUNT_OF(entries); i++) {
        void *function =
            entries[i].function ? entries[i].function : pfa_exported_address(own, entries[i].name);
        if (!symbols[i] || !function)
            continue;
        symbols[i]->st_value = (uintptr_t)function - libc.base;
        /* The value of an IFUNC would be called to ask for the function. */
        symbols[i]->st_info =
            (unsigned char)ELF64_ST_INFO(ELF64_ST_BIND(symbols[i]->st_info), STT_FUNC);
    }
    mprotect((void *)start, end - start, protection);
}

/* Modules come in the order in which the loader searches them. The first with __libc_malloc is the
 * allocator under any wrappers. It is libc if dlopen or another library has brought us in. */
static int visit(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct dynamic_module *own = context, module = pfa_dynamic_module(info);
    if (own->dynamic) {
        bool is_libc = pfa_has_soname(module, LIBC_SO);
        if (is_libc)
            redirect(info, *own);
        return is_libc;
    }
    if (!pfa_exported_symbol(module, "__libc_malloc"))
        return false;
    *own = module;
    bool is_another = !segment_at(info, (uintptr_t)visit);
    return is_another;
}

void pfa_redirect_libc_symbols(void)
{
    pfa_look_up_malloc();
    dl_iterate_phdr(visit, &(struct dynamic_module){ 0 });
}
