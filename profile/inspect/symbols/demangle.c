/* Demangles Rust itself and C++ with the process's C++ runtime, and gives c++filt the rest. */
#include "profile/inspect/symbols/lookup.h"

#include "alloc/base/os.h"
#include "profile/inspect/symbols/elf/file.h"
#include "profile/inspect/symbols/rust/rust.h"
#include "profile/inspect/target/target.h"
#include "profile/record/unwind/loader/objects.h"
#include "profile/support/parse.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <ucontext.h>

/* The demangler recurses, and takes about 100 bytes of stack for each byte of a name. */
#define DEMANGLER_STACK_SIZE (2 * MIB)
#define LONGEST_DEMANGLED_SYMBOL (4 * KIB)
#define LONGEST_RUST_NAME (16 * KIB)

typedef char *demangle_function(const char *symbol, char *buffer, size_t *size, int *status);
extern demangle_function __cxa_demangle __attribute__((weak, visibility("default")));
/* The command is linked without the recorder, and loads no plugins. */
#pragma weak pfa_object_find

/* A symbol without the suffix of a compiler's copy of the function. */
struct mangled {
    struct text_entry *symbol;
    const char *stem;
};

struct demangling {
    struct arena *arena;
    struct list mangled;         /* those that are left to do */
    demangle_function *demangle; /* or NULL */
    ucontext_t caller, worker;
    char rust_name[LONGEST_RUST_NAME];
};

char *(*pfa_spare_demangler)(struct arena *arena, const struct tool_run *run);

/* makecontext passes only ints. */
static THREAD_LOCAL struct demangling *current_demangling;

/* parse.part.0 and parse.cold are both parse to the programmer. */
static size_t stem_length(const char *symbol)
{
    static const char suffixes[] =
        ".cold.|.constprop.|.isra.|.part.|.llvm.|.lto_priv.|.localalias|.__uniq.";
    const char *dot = strchrnul(symbol, '.');
    while (*dot &&
           (dot == symbol || !(starts_with_any(dot, suffixes) || strcmp(dot, ".cold") == 0)))
        dot = strchrnul(dot + 1, '.');
    return (size_t)(dot - symbol);
}

static demangle_function *demangler_in(struct arena *scratch, const struct target_mapping *mapping)
{
    struct loaded_object object;
    /* It becomes an object once the loader has relocated it. */
    if (!pfa_object_find || !starts_with(base_name(mapping->path), "libstdc++.so") ||
        !pfa_object_find(mapping->start, &object))
        return NULL;
    struct elf_file *file = pfa_elf_open(scratch, mapping->path);
    uint64_t offset = file && file->status.st_ino == mapping->inode
                          ? pfa_elf_find_export(scratch, file, "__cxa_demangle")
                          : 0;
    pfa_elf_close(file);
    return offset != 0 ? (demangle_function *)(object.bias + offset) : NULL;
}

/* pfa_open_self would bring the whole allocator into the command. */
static int open_own_maps(struct target *target, const char *name)
{
    (void)target, (void)name;
    return open("/proc/thread-self/maps", O_RDONLY | O_CLOEXEC);
}

/* Finds a libstdc++ that came with a plugin; its unique symbols keep it from being unloaded.
 * dlsym and dl_iterate_phdr take locks, which a child forked meanwhile could wait on for ever. */
static demangle_function *find_loaded_demangler(struct arena *scratch)
{
    struct target self = { .open_proc = open_own_maps };
    struct target_mappings mappings = pfa_target_list_mappings(&self);
    demangle_function *demangle = NULL;
    for (size_t i = 0; !demangle && i < mappings.count; i++)
        demangle = demangler_in(scratch, mappings.items[i]);
    pfa_arena_free(&self.arena);
    return demangle;
}

static bool demangle_one(struct demangling *work, const struct mangled *mangled)
{
    int status;
    char *cxx_name = NULL;
    bool is_rust = pfa_demangle_legacy_rust(mangled->stem, work->rust_name, LONGEST_RUST_NAME) ||
                   pfa_demangle_rust_v0(mangled->stem, work->rust_name, LONGEST_RUST_NAME);
    if (!is_rust && work->demangle && mangled->symbol->length <= LONGEST_DEMANGLED_SYMBOL)
        cxx_name = work->demangle(mangled->stem, NULL, NULL, &status);
    const char *name = is_rust ? work->rust_name : cxx_name;
    bool is_done = name != NULL;
    if (is_done)
        mangled->symbol->value = pfa_arena_copy_text(work->arena, name, strlen(name));
    free(cxx_name);
    return is_done;
}

static void demangle_each(void)
{
    struct demangling *work = current_demangling;
    size_t left = 0;
    for (size_t i = 0; i < work->mangled.count; i++) {
        if (!demangle_one(work, work->mangled.items[i]))
            work->mangled.items[left++] = work->mangled.items[i];
    }
    work->mangled.count = left;
}

/* The caller's stack may be tiny. The host's signal handlers do not get to see this one. */
static void demangle_on_own_stack(struct demangling *work)
{
    if (getcontext(&work->worker) != 0)
        return;
    void *stack = pfa_os_map(DEMANGLER_STACK_SIZE, 0);
    if (!stack)
        return;
    work->worker.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = DEMANGLER_STACK_SIZE };
    work->worker.uc_link = &work->caller;
    sigfillset(&work->worker.uc_sigmask);
    makecontext(&work->worker, demangle_each, 0);
    current_demangling = work;
    swapcontext(&work->caller, &work->worker);
    pfa_os_unmap(stack, DEMANGLER_STACK_SIZE);
}

static void write_stems(struct writer *input, const void *context)
{
    const struct list *list = context;
    for (size_t i = 0; i < list->count; i++) {
        write_text(input, ((const struct mangled *)list->items[i])->stem);
        write_char(input, '\n');
    }
}

static void demangle_with_tool(struct arena *scratch, const struct demangling *work)
{
    const char *arguments[] = { pfa_find_tool(scratch, "c++filt"), "--no-verbose",
                                "--no-recurse-limit", NULL };
    struct tool_run run = { arguments, -1, write_stems, &work->mangled, 0 };
    char *answers = NULL;
    if (arguments[0])
        pfa_run_tool(scratch, &run, &answers);
    if (!answers && pfa_spare_demangler)
        answers = pfa_spare_demangler(scratch, &run);
    for (size_t i = 0; answers && i < work->mangled.count; i++) {
        const struct mangled *mangled = work->mangled.items[i];
        const char *name = take_line(&answers);
        if (name && *name)
            mangled->symbol->value = pfa_arena_copy_text(work->arena, name, strlen(name));
    }
}

/* C++ or Rust, and one line long. */
static bool is_mangled(const char *symbol)
{
    static const char prefixes[] = "_Z|_RN|_RI";
    return starts_with_any(symbol, prefixes) && !strchr(symbol, '\n');
}

static void list_mangled(struct arena *scratch, const struct names *names, struct list *list)
{
    for (size_t i = 0; i < names->symbols.entries.count; i++) {
        struct text_entry *symbol = names->symbols.entries.items[i];
        if (symbol->value)
            continue;
        size_t length = stem_length(symbol->text);
        if (length < symbol->length)
            symbol->value = pfa_arena_copy_text(names->arena, symbol->text, length);
        struct mangled *mangled =
            is_mangled(symbol->text) ? ARENA_NEW(scratch, struct mangled, 1) : NULL;
        if (mangled) {
            *mangled = (struct mangled){ symbol, symbol->value ? symbol->value : symbol->text };
            pfa_list_append(scratch, list, mangled);
        }
    }
}

void pfa_demangle_symbols(struct names *names, bool may_start_processes)
{
    struct arena scratch = { 0 };
    struct demangling *work = ARENA_NEW(&scratch, struct demangling, 1);
    if (!work)
        return;
    work->arena = names->arena;
    list_mangled(&scratch, names, &work->mangled);
    if (work->mangled.count != 0) {
        work->demangle = __cxa_demangle ? __cxa_demangle : find_loaded_demangler(&scratch);
        demangle_on_own_stack(work);
    }
    if (work->mangled.count != 0 && may_start_processes)
        demangle_with_tool(&scratch, work);
    pfa_arena_free(&scratch);
}
