/* Arguments may hold passwords, and load addresses undo the randomising of the address space. */
#include "profile/command/serve/answers.h"

#include "profile/command/command.h"
#include "profile/support/math.h"

#include <string.h>

/* Made-up addresses lie above the real ones, and below 2^53, so that a script reads them whole. */
#define GENERATED_CODE ((uint64_t)1 << 51)
#define FIRST_MODULE ((uint64_t)1 << 52)
/* Below this are only the frames that stand for no code, such as that of unsampled chunks. */
enum { LOWEST_CODE = 64 * KIB };
enum { MODULE_SIZE_BITS = 31, MODULE_PLACES = 1 << 21 };

static uint64_t made_up_start(const struct profalloc_module *module)
{
    const char *name = *module->build_id ? module->build_id : module->path;
    struct crc32 crc;
    pfa_crc32_start(&crc);
    pfa_crc32_add(&crc, name, strlen(name));
    uint64_t place = crc.value % MODULE_PLACES;
    return FIRST_MODULE + (place << MODULE_SIZE_BITS) + module->start % SMALLEST_PAGE;
}

void hide_private_facts(const struct profalloc_snapshot *snapshot, const char *program)
{
    ((struct profalloc_snapshot *)snapshot)->command = program;
    uint64_t *shifts = checked(calloc(snapshot->module_count + 1, sizeof *shifts));
    for (size_t i = 0; i < snapshot->module_count; i++) {
        struct profalloc_module *module = (struct profalloc_module *)snapshot->modules[i];
        shifts[i] = made_up_start(module) - module->start;
        module->start += shifts[i];
        module->end += shifts[i];
        if (module->code_end != 0) {
            module->code_start += shifts[i];
            module->code_end += shifts[i];
        }
    }
    for (size_t i = 0; i < snapshot->frame_count; i++) {
        struct profalloc_frame *frame = (struct profalloc_frame *)snapshot->frames[i];
        if (frame->module)
            frame->address += shifts[frame->module->index];
        else if (frame->address >= LOWEST_CODE)
            frame->address = frame->offset = GENERATED_CODE + frame->address % SMALLEST_PAGE;
    }
    free(shifts);
}
