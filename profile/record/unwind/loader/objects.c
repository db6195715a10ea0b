/* Finds loaded objects: in a list of those that came with the program, then through the loader. */
#include "profile/record/unwind/loader/objects.h"

#include "alloc/base/elf_segments.h"
#include "alloc/base/metadata.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <time.h>

/* About as long as a search of the loader's list takes. */
enum { FORK_NAP_NANOSECONDS = 10000 };

struct permanent_object {
    struct loaded_object object;
    const struct permanent_object *next;
};

/* Written by the library's constructor. */
static const struct permanent_object *_Atomic permanent_objects;

static struct loaded_object describe(const struct dl_phdr_info *info)
{
    struct loaded_object object = {
        .start = UINTPTR_MAX,
        .bias = info->dlpi_addr,
        .name = info->dlpi_name,
        .headers = info->dlpi_phdr,
        .header_count = info->dlpi_phnum,
    };
    for (size_t i = 0; i < object.header_count; i++) {
        const Elf64_Phdr *header = &object.headers[i];
        if (header->p_type == PT_LOAD) {
            object.start = LESSER(object.start, object.bias + header->p_vaddr);
            object.end = GREATER(object.end, object.bias + header->p_vaddr + header->p_memsz);
        }
    }
    return object;
}

/* The kernel leaves a hole of 2 MiB between the segments of an older loader, where a library fits.
 */
static bool holds(const struct loaded_object *object, uintptr_t address)
{
    return object->start <= address && address < object->end &&
           segment_holding(object->headers, object->header_count, address - object->bias);
}

/* From the kernel, because a static program calls malloc before its loader's tables are ready. */
static struct loaded_object describe_main_program(void)
{
    struct dl_phdr_info info = {
        .dlpi_name = "",
        .dlpi_phdr = (const Elf64_Phdr *)getauxval(AT_PHDR),
        .dlpi_phnum = (Elf64_Half)getauxval(AT_PHNUM),
    };
    /* Only static programs lack PT_PHDR. Their headers are in the first page of the file. */
    for (size_t i = 0; i < info.dlpi_phnum; i++) {
        const Elf64_Phdr *header = &info.dlpi_phdr[i];
        if (header->p_type == PT_PHDR) {
            info.dlpi_addr = (uintptr_t)info.dlpi_phdr - header->p_vaddr;
            break;
        }
        if (header->p_type == PT_LOAD && header->p_offset == 0)
            info.dlpi_addr =
                align_down((uintptr_t)info.dlpi_phdr, getauxval(AT_PAGESZ)) - header->p_vaddr;
    }
    struct loaded_object object = describe(&info);
    object.is_main_program = object.is_permanent = true;
    return object;
}

static int add_permanent(struct dl_phdr_info *info, size_t size, void *may_be_late)
{
    (void)size;
    struct permanent_object *entry = pfa_metadata_allocate(sizeof *entry, sizeof(void *));
    if (!entry)
        return true;
    *entry = (struct permanent_object){ describe(info), permanent_objects };
    entry->object.is_permanent = true;
    permanent_objects = entry;
    /* Whatever dlopen has added comes after the loader itself. */
    return *(const bool *)may_be_late && info->dlpi_addr == getauxval(AT_BASE);
}

/* Before glibc 2.35, plugins are found under the lock on the loader's list, which fork does not
 * reset. So a fork waits for the searches in progress, and none starts until it is done. */
static atomic_int searches, forks;
static THREAD_LOCAL volatile int own_searches;

/* The program's own threads take that lock too, as when they throw. If one held it at the fork,
 * nobody in the child will ever release it, so there the frames in plugins go without a module. */
static const volatile pthread_mutex_t *list_lock;
static bool is_list_lock_lost;

struct held_locks {
    const volatile pthread_mutex_t *items[4];
    size_t count;
};

/* Notes each recursive mutex in the loader's data that is held once. */
static int note_held_locks(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct held_locks *held = context;
    if (info->dlpi_addr == 0 || info->dlpi_addr != getauxval(AT_BASE))
        return false;
    for (size_t i = 0; i < info->dlpi_phnum; i++) {
        const Elf64_Phdr *header = &info->dlpi_phdr[i];
        if (header->p_type != PT_LOAD || !(header->p_flags & PF_W))
            continue;
        uintptr_t start = info->dlpi_addr + header->p_vaddr, end = start + header->p_memsz;
        for (uintptr_t at = align_up(start, sizeof at); at + sizeof *list_lock <= end;
             at += sizeof at) {
            const volatile pthread_mutex_t *lock = (const pthread_mutex_t *)at;
            if (lock->__data.__kind == PTHREAD_MUTEX_RECURSIVE && lock->__data.__count == 1 &&
                held->count < COUNT_OF(held->items))
                held->items[held->count++] = lock;
        }
    }
    return true;
}

/* It has no public name, but it is the one that is held during a callback and free after it. */
static void find_list_lock(void)
{
    struct held_locks held = { .count = 0 };
    dl_iterate_phdr(note_held_locks, &held);
    for (size_t i = 0; i < held.count; i++) {
        if (held.items[i]->__data.__count == 0)
            list_lock = held.items[i];
    }
}

static void before_fork(void)
{
    forks++;
    while (searches > own_searches)
        nanosleep(&(struct timespec){ .tv_nsec = FORK_NAP_NANOSECONDS }, NULL);
}

static void after_fork_in_parent(void)
{
    forks--;
}

static void after_fork_in_child(void)
{
    forks = 0;
    searches = own_searches;
    is_list_lock_lost = list_lock && list_lock->__data.__lock != 0;
}

void pfa_objects_start(bool may_be_late)
{
    dl_iterate_phdr(add_permanent, &may_be_late);
    if (!HAS_DL_FIND_OBJECT) {
        find_list_lock();
        pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child);
    }
}

struct search {
    uintptr_t address;
    struct loaded_object *object;
};

static int visit(struct dl_phdr_info *info, size_t size, void *context)
{
    (void)size;
    struct search *search = context;
    *search->object = describe(info);
    return holds(search->object, search->address);
}

static bool search_under_loader_lock(uintptr_t address, struct loaded_object *object)
{
    own_searches++;
    searches++;
    bool is_found = forks == 0 && !is_list_lock_lost &&
                    dl_iterate_phdr(visit, &(struct search){ address, object });
    searches--;
    own_searches--;
    return is_found;
}

bool pfa_object_find_plugin(uintptr_t address, struct loaded_object *object)
{
    if (!HAS_DL_FIND_OBJECT)
        return search_under_loader_lock(address, object);
    struct dl_find_object found;
    if (_dl_find_object((void *)address, &found) != 0)
        return false;
    *object = (struct loaded_object){
        .start = (uintptr_t)found.dlfo_map_start,
        .end = (uintptr_t)found.dlfo_map_end,
        .bias = found.dlfo_link_map->l_addr,
        .name = found.dlfo_link_map->l_name,
    };
    return true;
}

bool pfa_object_is_at(uintptr_t start, uintptr_t end)
{
    struct loaded_object object;
    if (!HAS_DL_FIND_OBJECT)
        return search_under_loader_lock(start, &object) && object.start == start &&
               object.end == end;
    struct dl_find_object found;
    return _dl_find_object((void *)start, &found) == 0 &&
           (uintptr_t)found.dlfo_map_start == start && (uintptr_t)found.dlfo_map_end == end;
}

bool pfa_is_in_some_object(uintptr_t address)
{
    struct loaded_object object;
    struct dl_find_object found;
    return HAS_DL_FIND_OBJECT ? _dl_find_object((void *)address, &found) == 0
                              : search_under_loader_lock(address, &object);
}

FAST_PATH bool find_permanent(uintptr_t address, struct loaded_object *object)
{
    *object = describe_main_program();
    if (holds(object, address))
        return true;
    for (const struct permanent_object *entry = permanent_objects; entry; entry = entry->next) {
        if (holds(&entry->object, address)) {
            *object = entry->object;
            return true;
        }
    }
    return false;
}

bool pfa_object_is_permanent(uintptr_t address)
{
    struct loaded_object object;
    return find_permanent(address, &object);
}

bool pfa_object_find(uintptr_t address, struct loaded_object *object)
{
    return find_permanent(address, object) || pfa_object_find_plugin(address, object);
}
