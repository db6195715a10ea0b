/* Records of the executables and libraries that stacks pass through. They outlive dlclose, so a
 * frame keeps naming its own library after another is loaded at that address. */
#pragma once

#include "alloc/base/base.h"

enum { BUILD_ID_CAPACITY = 32, FRAME_OFFSET_BITS = 48 };

/* Never freed, and immutable once published but for its atomic members. */
struct module {
    uint32_t id; /* from 1 */
    /* A plugin that is loaded again at another address gets another record, but frames name it by
     * its first, so that its stacks stay the same. That one knows which is the latest. */
    uint32_t first_id;
    _Atomic uint32_t latest_id;
    uintptr_t start, end;
    uintptr_t bias;                    /* address in memory minus address in the file */
    uintptr_t code_start, code_end;    /* its executable segments */
    uint64_t code_offset;              /* where they start in the file */
    const char *_Atomic path;          /* absolute where the module is a file */
    const char *_Atomic relative_name; /* what dlopen was given, while the path is only a guess */
    uint64_t recorded_at; /* CLOCK_REALTIME_COARSE in nanoseconds, as files' times are */
    bool is_main_program;
    uint8_t build_id_size;
    uint8_t build_id[BUILD_ID_CAPACITY];
};

/* A frame is a module id above an address in that module's file, within the call instruction.
 * Module 0 is generated code, whose offset is its address in memory. */
static inline uint32_t frame_module_id(uint64_t frame)
{
    return (uint32_t)(frame >> FRAME_OFFSET_BITS);
}

static inline uint64_t frame_offset(uint64_t frame)
{
    return frame & (((uint64_t)1 << FRAME_OFFSET_BITS) - 1);
}

/* `module` is NULL for generated code. */
static inline uint64_t frame_at(const struct module *module, uintptr_t address)
{
    return module ? (uint64_t)module->first_id << FRAME_OFFSET_BITS |
                        frame_offset(address - module->bias)
                  : frame_offset(address);
}

/* The latest record of that module. NULL for 0 and for an id that was never given out. */
const struct module *pfa_module_by_id(uint32_t id);

/* Replaces a guessed path, once. Finding the true one takes calls that malloc may not make. */
void pfa_module_set_path(const struct module *module, const char *path);

/* Safe while another thread unloads it. */
bool pfa_module_is_loaded(const struct module *module);
