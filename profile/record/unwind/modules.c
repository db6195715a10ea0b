/* Keeps one record of each distinct module at each address that it is loaded at. */
#include "profile/record/unwind/module_records.h"

#include "alloc/base/metadata.h"
#include "profile/record/unwind/loader/files.h"
#include "profile/record/unwind/readable.h"
#include "profile/record/unwind/tables.h"

#include <errno.h>
#include <sys/auxv.h>
#include <time.h>

enum { MODULE_ID_LIMIT = 1 << (64 - FRAME_OFFSET_BITS) };

struct lock pfa_modules_lock;
RANK_LOCK(pfa_modules_lock, RANK_MODULES);

/* The root of every record. Written under the lock. */
static struct {
    _Atomic uint32_t count;
    struct hash_table latest_by_start;
    struct id_table by_id;
} modules;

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

static void keep_build_id(struct module *module, struct reader id)
{
    while (reader_has_more(&id) && module->build_id_size < BUILD_ID_CAPACITY)
        module->build_id[module->build_id_size++] = read_byte(&id);
}

static uint64_t time_of_day(void)
{
    struct timespec now = { 0 };
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return (uint64_t)now.tv_sec * NANOSECONDS_PER_SECOND + (uint64_t)now.tv_nsec;
}

static struct module_record *add(struct loaded_object *object)
{
    uint32_t id = modules.count + 1;
    if (id == MODULE_ID_LIMIT || !pfa_id_table_reserve(&modules.by_id, id))
        return NULL;
    struct module_record *record = pfa_metadata_allocate(sizeof *record, sizeof(void *));
    if (!record)
        return NULL;
    pfa_image_find_headers(object);
    record->is_plugin = !object->is_permanent;
    record->module = (struct module){
        .id = id,
        .start = object->start,
        .end = object->end,
        .bias = object->bias,
        .path = keep_text(pfa_object_path(object)),
        .recorded_at = time_of_day(),
        .is_main_program = object->is_main_program,
    };
    if (!record->module.path || (record->is_plugin && !keep_identity(record, object)))
        return NULL;
    if (record->is_plugin && pfa_has_relative_name(object))
        record->module.relative_name = record->loader_name;
    keep_build_id(&record->module, pfa_image_build_id(object));
    record->tables = pfa_image_unwind_tables(object, record->module.path);
    pfa_id_table_put(&modules.by_id, id, record);
    modules.count = id;
    return record;
}

static struct module_record *find_or_add(struct loaded_object *object)
{
    for (uint32_t id = modules.count; id > 0; id--) {
        struct module_record *record = pfa_id_table_get(&modules.by_id, id);
        if (is_record_of(record, object))
            return record;
    }
    return add(object);
}

static const struct module_record *latest_record_of(const struct loaded_object *object)
{
    const struct module_record *record = hash_table_get(&modules.latest_by_start, object->start);
    return record && is_record_of(record, object) ? record : NULL;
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
        pfa_hash_table_reserve(&modules.latest_by_start) ? find_or_add(&object) : NULL;
    if (record)
        pfa_hash_table_put(&modules.latest_by_start, object.start, record);
    else
        *has_failed = true;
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
    pfa_note_first_thread();
    /* dlopen calls malloc, which would have made a record. */
    pfa_objects_start(modules.count != 0);
    lock_acquire(&pfa_modules_lock);
    pfa_note_first_folder();
    lock_release(&pfa_modules_lock);
    /* This record reads /proc, which the program may yet hide or forbid. */
    bool has_failed = false;
    pfa_module_at(getauxval(AT_ENTRY), &has_failed);
}

const struct module *pfa_module_by_id(uint32_t id)
{
    const struct module_record *record = pfa_id_table_get(&modules.by_id, id);
    return record ? &record->module : NULL;
}

void pfa_module_settle_path(const struct module *module, const char *path)
{
    struct module_record *record = pfa_id_table_get(&modules.by_id, module->id);
    const char *copy =
        atomic_exchange(&record->module.relative_name, NULL) ? keep_text(path) : NULL;
    if (copy)
        record->module.path = copy;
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

bool pfa_module_is_loaded(const struct module *module)
{
    const struct module_record *record = pfa_id_table_get(&modules.by_id, module->id);
    if (!record || &record->module != module)
        return false;
    if (!record->is_plugin)
        return true;
    if (!pfa_object_is_at(module->start, module->end) || !landmarks_are_in_place(record))
        return false;
    /* Of two copies of one file, the one that was seen last is the one that is loaded. */
    const struct module_record *latest = hash_table_get(&modules.latest_by_start, module->start);
    return !latest || latest == record || !latest->is_plugin || !landmarks_are_in_place(latest);
}
