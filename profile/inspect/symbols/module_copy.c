/* Follows the table of modules in a target, trusting no pointer, count or flag. */
#include "profile/inspect/symbols/elf/locate.h"

#include "profile/inspect/target/layout.h"
#include "profile/record/unwind/module_records.h"

#include <limits.h>
#include <string.h>

#define LONGEST_WRAPPER_LIST (64 * KIB)

/* 0 if it cannot be read. */
static uint64_t word_at(struct target *target, uint64_t base, size_t offset)
{
    uint64_t word = 0;
    return base != 0 && target_read(target, base + offset, &word, sizeof word) ? word : 0;
}

/* A bool that is neither 0 nor 1 must not even be loaded. */
static void mend_flag(bool *flag)
{
    *flag = *(const unsigned char *)flag != 0;
}

static bool read_record(struct target *target, uint32_t id, struct module_record *record)
{
    if (id == 0 || id >= ID_CAPACITY)
        return false;
    size_t pages = described(target, FACT_MODULE_TABLE_PAGES) / sizeof(void *);
    size_t per_page = GREATER(ID_CAPACITY / GREATER(pages, 1), 1);
    uint64_t page =
        word_at(target, (uintptr_t)target->root.modules,
                described_offset(target, FACT_MODULE_TABLE_PAGES) + id / per_page * sizeof(void *));
    if (!READ_RECORD(target, FACT_MODULE, word_at(target, page, id % per_page * sizeof(void *)),
                     record))
        return false;
    mend_flag(&record->is_plugin);
    mend_flag(&record->module.is_main_program);
    return record->module.id == id && record->module.start <= record->module.end &&
           record->module.build_id_size <= BUILD_ID_CAPACITY &&
           record->landmark_count <= MOST_LANDMARKS;
}

static bool landmarks_are_in_place(struct arena *arena, struct target *target,
                                   const struct module_record *record)
{
    /* A core has only the first page of a file. */
    unsigned count = LESSER(record->landmark_count, target->kind == TARGET_CORE ? 1U : UINT_MAX);
    uint64_t words = (uintptr_t)record->landmark_words;
    for (unsigned i = 0; i < count; i++) {
        size_t size = LESSER(record->landmarks[i].size, LARGEST_LANDMARK);
        char *both = ARENA_NEW(arena, char, 2 * size);
        if (!both || !target_read(target, words, both, size) ||
            !target_read(target, record->landmarks[i].address, both + size, size) ||
            memcmp(both, both + size, size) != 0)
            return false;
        words += size;
    }
    return true;
}

static bool is_loaded(struct arena *arena, struct target *target,
                      const struct module_record *record)
{
    /* In the calling process, reading a plugin that has gone would fault. */
    if (target->kind == TARGET_SELF)
        return pfa_module_is_loaded(pfa_module_by_id(record->module.id));
    return !record->is_plugin || landmarks_are_in_place(arena, target, record);
}

struct module_copy *pfa_copy_module(struct arena *arena, struct target *target, uint32_t id)
{
    struct module_record record;
    if (!read_record(target, id, &record) || !read_record(target, record.module.latest_id, &record))
        return NULL;
    struct module_copy *copy = ARENA_NEW(arena, struct module_copy, 1);
    if (!copy)
        return NULL;
    copy->target = target;
    memcpy(&copy->record, &record.module, sizeof copy->record);
    copy->record.path = pfa_target_text(target, arena, (uintptr_t)record.module.path, PATH_MAX);
    copy->record.relative_name =
        pfa_target_text(target, arena, (uintptr_t)record.module.relative_name, PATH_MAX);
    copy->is_loaded = is_loaded(arena, target, &record);
    return copy->record.path ? copy : NULL;
}

const char *pfa_copy_wrappers(struct arena *arena, struct target *target)
{
    uint64_t setting = word_at(target, (uintptr_t)target->root.modules,
                               described_offset(target, FACT_MODULE_TABLE_WRAPPERS));
    return pfa_target_text(target, arena, word_at(target, setting, 0), LONGEST_WRAPPER_LIST);
}
