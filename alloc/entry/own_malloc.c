/* Finds the definition of malloc that the loader binds calls to. */
#include "alloc/entry/own_malloc.h"

#include "alloc/entry/exports.h"

bool pfa_malloc_is_known_as_ours;

/* Modules come in the order in which the loader searches them. */
static int note_first_malloc(struct dl_phdr_info *info, size_t size, void *first)
{
    (void)size;
    *(void **)first = pfa_exported_address(pfa_dynamic_module(info), "malloc");
    return *(void **)first != NULL;
}

void pfa_look_up_malloc(void)
{
    void *first = NULL;
    dl_iterate_phdr(note_first_malloc, &first);
    pfa_malloc_is_known_as_ours = malloc_is_ours() || first == (void *)pfa_own_malloc;
}
