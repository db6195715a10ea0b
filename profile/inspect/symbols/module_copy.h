/* A module's record, read out of a target. */
#pragma once

#include "profile/inspect/target/target.h"
#include "profile/record/unwind/modules.h"

/* These are called only if the target is the calling process. The command has no such target, and
 * must not be linked with the recorder. */
#pragma weak pfa_module_by_id
#pragma weak pfa_module_is_loaded
#pragma weak pfa_module_settle_path

struct module_copy {
    struct target *target; /* opens its files */
    struct module record;  /* whose texts are copies too */
    bool is_loaded;
};

/* The latest record of the module that frames name by this id. NULL if it has none that is sound,
 * or for want of memory. */
struct module_copy *pfa_copy_module(struct arena *arena, struct target *target, uint32_t id);

/* The target's PROFALLOC_WRAPPERS, or NULL. */
const char *pfa_copy_wrappers(struct arena *arena, struct target *target);
