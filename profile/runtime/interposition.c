/* Asks the loader. libc comes first when only a shared library of the program links this one. */
#include "profile/runtime/interposition.h"

#include "alloc/entry/exports.h"
#include "alloc/entry/libc_names.h"
#include "alloc/pages/slab_map.h"
#include "profile/inspect/snapshot/snapshot.h"
#include "profile/record/root.h"
#include "profile/support/writer.h"

#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

const char *pfa_other_malloc;

/* Whether the module that defines malloc hands the work to our __libc_malloc. */
static bool wraps_ours(const void *own_base)
{
    Dl_info inner, outer;
    struct link_map *module;
    return dladdr1((void *)malloc, &outer, (void **)&module, RTLD_DL_LINKMAP) &&
           pfa_imports((struct dynamic_module){ module->l_addr, module->l_ld }, "__libc_malloc") &&
           dladdr((void *)__libc_malloc, &inner) && inner.dli_fbase == own_base;
}

void pfa_interposition_start(void)
{
    pfa_redirect_libc_symbols();
    Dl_info own, winner;
    const ElfW(Sym) *symbol = NULL;
    struct link_map *self;
    if (!dladdr1((void *)pfa_interposition_start, &own, (void **)&self, RTLD_DL_LINKMAP) ||
        !dladdr1((void *)malloc, &winner, (void **)&symbol, RTLD_DL_SYMENT))
        return;
    /* A program that is not position-independent lends its address to a function it only calls. */
    bool is_definition = symbol && symbol->st_shndx != SHN_UNDEF;
    if (!is_definition || winner.dli_fbase == own.dli_fbase || wraps_ours(own.dli_fbase))
        return;
    /* The program's name lies among its arguments, which it may write over. */
    static SPARSE_TABLE char path[PATH_MAX];
    static struct other_malloc other;
    memccpy(path, winner.dli_fname, '\0', sizeof path - 1);
    other =
        (struct other_malloc){ path, (uintptr_t)malloc,
                               (uintptr_t)pfa_exported_address(
                                   (struct dynamic_module){ self->l_addr, self->l_ld }, "malloc") };
    pfa_other_malloc = path;
    pfa_root.other_malloc = &other;
}

void *pfa_wrapped_function(const char *name)
{
    void *next = dlsym(RTLD_NEXT, name);
    return next ? next : dlsym(RTLD_DEFAULT, name);
}

const char *pfa_explain_if_bypassed(void)
{
    static atomic_flag has_told = ATOMIC_FLAG_INIT;
    if (!pfa_other_malloc)
        return NULL;
    /* The other one may only wrap ours. */
    void *volatile probe = malloc(1);
    bool is_bypassed = !probe || !slab_of(probe);
    free(probe);
    if (is_bypassed && !atomic_flag_test_and_set(&has_told))
        COMPLAIN(STDERR_FILENO, "malloc comes from ", pfa_other_malloc,
                 ", so its blocks are in no profile: link the program itself with -lprofalloc, or "
                 "preload it");
    return is_bypassed ? pfa_other_malloc : NULL;
}
