/* Keeps one record of each distinct module at each address that it is loaded at. */
#include "profile/record/unwind/module_records.h"

#include "alloc/base/kernel.h"
#include "alloc/base/metadata.h"
#include "profile/record/unwind/loader/objects.h"
#include "profile/record/unwind/readable.h"
#include "profile/support/options.h"

#include <errno.h>
#include <sys/auxv.h>

enum { MODULE_ID_LIMIT = 1 << (64 - FRAME_OFFSET_BITS) };

struct lock pfa_modules_lock;
RANK_LOCK(pfa_modules_lock, RANK_MODULES);

struct module_table pfa_module_table;

static bool is_record_of(const struct module_record *record, const struct loaded_object *object)
{
    if (record->module.start != object->start || record->module.end != object->end ||
        record->is_plugin == object->is_permanent)
        return false;
    if (!record->is_plugin)
        return true;
    /* The loader reuses addresses, its own records' too, and a path can be rebuilt. */
    const uint32_t *words = record->landmark_words;
    for (unsigned i = 0; i < record->landmark_count; i++) {
        struct landmark landmark = record->landmarks[i];
        if (memcmp((const void *)landmark.address, words, landmark.size) != 0)
            return false;
        words += landmark.size / sizeof *words;
    }
    return strcmp(record->loader_name, object->name) == 0;
}

static const char *keep_text(const char *text)
{
    size_t size = strlen(text) + 1;
    char *copy = pfa_metadata_allocate(size, 1);
    return copy ? memcpy(copy, text, size) : NULL;
}

static bool keep_identity(struct module_record *record, const struct loaded_object *object)
{
    record->landmark_count = pfa_image_landmarks(object, record->landmarks);
    size_t size = 0;
    for (unsigned i = 0; i < record->landmark_count; i++)
        size += record->landmarks[i].size;
    uint32_t *words = pfa_metadata_allocate(size, sizeof *words);
    record->landmark_words = words;
    record->loader_name = keep_text(object->name);
    if (!words || !record->loader_name)
        return false;
    for (unsigned i = 0; i < record->landmark_count; i++) {
        struct landmark landmark = record->landmarks[i];
        if (landmark.size != 0)
            memcpy(words, (const void *)landmark.address, landmark.size);
        words += landmark.size / sizeof *words;
    }
    return true;
}

static void keep_code_bounds(struct module *module, const struct loaded_object *object)
{
    for (size_t i = 0; i < object->header_count; i++) {
        const Elf64_Phdr *header = &object->headers[i];
        if (header->p_type != PT_LOAD || !(header->p_flags & PF_X))
            continue;
        if (module->code_end == 0) {
            module->code_start = object->bias + header->p_vaddr;
            module->code_offset = header->p_offset;
        }
        module->code_end = object->bias + header->p_vaddr + header->p_memsz;
    }
}

/* Has the kernel do the reading, because the plugin may be unmapped at any moment. */
static bool landmarks_are_in_place(const struct module_record *record)
{
    const uint32_t *word = record->landmark_words;
    for (unsigned i = 0; i < record->landmark_count; i++) {
        for (size_t offset = 0; offset < record->landmarks[i].size; offset += sizeof *word) {
            if (!pfa_word_is(record->landmarks[i].address + offset, *word++))
                return false;
        }
    }
    return true;
}

static bool are_of_one_plugin(const struct module_record *a, const struct module_record *b)
{
    if (!a->is_plugin || !b->is_plugin || a->landmark_count == 0 ||
        a->landmark_count != b->landmark_count)
        return false;
    size_t size = 0;
    for (unsigned i = 0; i < a->landmark_count; i++) {
        if (a->landmarks[i].size != b->landmarks[i].size)
            return false;
        size += a->landmarks[i].size;
    }
    return memcmp(a->landmark_words, b->landmark_words, size) == 0 &&
           strcmp(a->loader_name, b->loader_name) == 0;
}

static struct module_record *record_by_id(uint32_t id)
{
    return pfa_id_table_get(&pfa_module_table.by_id, id);
}

/* A copy that is still loaded, as after dlmopen, stays a module of its own. */
static uint32_t first_id_for(const struct module_record *record)
{
    for (uint32_t id = pfa_module_table.count; record->is_plugin && id > 0; id--) {
        const struct module_record *earlier = record_by_id(id);
        if (earlier->first->module.latest_id == id && are_of_one_plugin(earlier, record) &&
            !landmarks_are_in_place(earlier))
            return earlier->module.first_id;
    }
    return record->module.id;
}

static struct module_record *add(struct loaded_object *object)
{
    uint32_t id = pfa_module_table.count + 1;
    if (id == MODULE_ID_LIMIT || !pfa_id_table_reserve(&pfa_module_table.by_id, id))
        return NULL;
    struct module_record *record = pfa_metadata_allocate(sizeof *record, sizeof(void *));
    if (!record)
        return NULL;
    pfa_image_find_headers(object);
    record->is_plugin = !object->is_permanent;
    record->module = (struct module){
        .id = id,
        .latest_id = id,
        .start = object->start,
        .end = object->end,
        .bias = object->bias,
        .path = keep_text(pfa_object_path(object)),
        .recorded_at = pfa_read_clock(CLOCK_REALTIME_COARSE),
        .is_main_program = object->is_main_program,
    };
    if (!record->module.path || (record->is_plugin && !keep_identity(record, object)))
        return NULL;
    if (record->is_plugin && pfa_has_relative_name(object))
        record->module.relative_name = record->loader_name;
    module_keep_build_id(&record->module, pfa_image_build_id(object));
    keep_code_bounds(&record->module, object);
    record->module.first_id = first_id_for(record);
    record->first = record->module.first_id == id ? record : record_by_id(record->module.first_id);
    record->tables = pfa_image_unwind_tables(object, record->module.path);
    pfa_id_table_put(&pfa_module_table.by_id, id, record);
    pfa_module_table.count = id;
    return record;
}

static struct module_record *find_or_add(struct loaded_object *object)
{
    for (uint32_t id = pfa_module_table.count; id > 0; id--) {
        struct module_record *record = record_by_id(id);
        if (is_record_of(record, object))
            return record;
    }
    return add(object);
}

/* A plugin may come back to an address that it had before, where it finds its old record. */
static void note_latest(const struct module_record *record)
{
    struct module *first = &record->first->module;
    if (first->latest_id != record->module.id)
        first->latest_id = record->module.id;
}

static const struct module_record *latest_record_of(const struct loaded_object *object)
{
    const struct module_record *record =
        hash_table_get(&pfa_module_table.latest_by_start, object->start);
    if (!record || !is_record_of(record, object))
        return NULL;
    note_latest(record);
    return record;
}

const struct module_record *pfa_module_at(uintptr_t address, bool *has_failed)
{
    struct loaded_object object;
    if (!pfa_object_find(address, &object))
        return NULL;
    const struct module_record *latest = latest_record_of(&object);
    if (latest)
        return latest;

    int errno_before = errno;
    lock_acquire(&pfa_modules_lock);
    struct module_record *record =
        pfa_hash_table_reserve(&pfa_module_table.latest_by_start) ? find_or_add(&object) : NULL;
    if (record) {
        pfa_hash_table_put(&pfa_module_table.latest_by_start, object.start, record);
        note_latest(record);
    } else {
        *has_failed = true;
    }
    lock_release(&pfa_modules_lock);
    errno = errno_before;
    return record;
}

uint32_t pfa_plugin_id_at(uintptr_t address)
{
    struct loaded_object object;
    if (!pfa_object_find_plugin(address, &object))
        return 0;
    const struct module_record *record = latest_record_of(&object);
    return record ? record->module.id : MODULE_ID_LIMIT;
}

void pfa_modules_start(void)
{
    pfa_module_table.wrappers = &pfa_options.wrappers;
    pfa_note_first_thread();
    /* dlopen calls malloc, which would have made a record. */
    pfa_objects_start(pfa_module_table.count != 0);
    lock_acquire(&pfa_modules_lock);
    pfa_note_first_folder();
    lock_release(&pfa_modules_lock);
    /* This record reads /proc, which the program may yet hide or forbid. */
    bool has_failed = false;
    pfa_module_at(getauxval(AT_ENTRY), &has_failed);
}

const struct module *pfa_module_by_id(uint32_t id)
{
    const struct module_record *record = record_by_id(id);
    return record ? &record_by_id(record->module.latest_id)->module : NULL;
}

void pfa_module_set_path(const struct module *module, const char *path)
{
    struct module_record *record = record_by_id(module->id);
    const char *copy =
        atomic_exchange(&record->module.relative_name, NULL) ? keep_text(path) : NULL;
    if (copy)
        record->module.path = copy;
}

bool pfa_module_is_loaded(const struct module *module)
{
    const struct module_record *record = record_by_id(module->id);
    if (!record || &record->module != module)
        return false;
    if (!record->is_plugin)
        return true;
    if (!pfa_object_is_at(module->start, module->end) || !landmarks_are_in_place(record))
        return false;
    /* Of two copies of one file, the one that was seen last is the one that is loaded. */
    const struct module_record *latest =
        hash_table_get(&pfa_module_table.latest_by_start, module->start);
    return !latest || latest == record || !latest->is_plugin || !landmarks_are_in_place(latest);
}
