/* Gives symbols their readable names. The library demangles C++ and Rust itself: a C++ runtime's
 * demangler calls malloc, and many processes and machines have none. */
#include "profile/inspect/symbols/lookup.h"

#include "alloc/base/kernel.h"
#include "alloc/base/os.h"
#include "profile/inspect/symbols/rust/rust.h"
#include "profile/support/parse.h"

#include <signal.h>
#include <ucontext.h>

/* Only what a symbol needs of these is touched, which is a few pages as a rule. */
#define DEMANGLER_STACK_SIZE (2 * MIB)
#define LONGEST_NAME (128 * KIB)

struct demangling {
    struct arena *arena; /* for the names */
    struct list symbols;
    ucontext_t caller, worker;
    char name[LONGEST_NAME];
};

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

/* A symbol's value is its stem, if it has a suffix. */
static void demangle_each(void)
{
    struct demangling *work = current_demangling;
    for (size_t i = 0; i < work->symbols.count; i++) {
        struct text_entry *symbol = work->symbols.items[i];
        const char *stem = symbol->value ? symbol->value : symbol->text;
        if (pfa_demangle_legacy_rust(stem, work->name, LONGEST_NAME) ||
            pfa_demangle_rust_v0(stem, work->name, LONGEST_NAME) ||
            pfa_demangle_cxx(stem, work->name, LONGEST_NAME))
            symbol->value = pfa_arena_copy_text(work->arena, work->name, strlen(work->name));
    }
}

/* The caller's stack may be tiny. */
static void demangle_on_own_stack(struct demangling *work)
{
    if (getcontext(&work->worker) != 0)
        return;
    void *stack = pfa_os_map(DEMANGLER_STACK_SIZE, 0);
    if (!stack)
        return;
    work->worker.uc_stack = (stack_t){ .ss_sp = stack, .ss_size = DEMANGLER_STACK_SIZE };
    work->worker.uc_link = &work->caller;
    makecontext(&work->worker, demangle_each, 0);
    current_demangling = work;
    swapcontext(&work->caller, &work->worker);
    pfa_os_unmap(stack, DEMANGLER_STACK_SIZE);
}

/* A handler must not run on that stack: a garbage collector's would scan from there to the thread's
 * own. A context's mask cannot see to it, since libc restores the mask before it leaves a stack.
 * Nor can pthread_sigmask, which would lift a fault handler's block on libc's own signals. */
static void demangle_without_signals(struct demangling *work)
{
    uint64_t all = UINT64_MAX, before = 0;
    SYSTEM_CALL(rt_sigprocmask, SIG_SETMASK, (long)&all, (long)&before, sizeof all);
    demangle_on_own_stack(work);
    SYSTEM_CALL(rt_sigprocmask, SIG_SETMASK, (long)&before, 0, sizeof before);
}

bool pfa_is_mangled(const char *symbol)
{
    return starts_with_any(symbol, "_Z|_RN|_RI");
}

void pfa_demangle_symbols(struct names *names)
{
    struct arena scratch = { 0 };
    struct list mangled = { 0 };
    for (size_t i = 0; i < names->symbols.entries.count; i++) {
        struct text_entry *symbol = names->symbols.entries.items[i];
        if (symbol->value)
            continue;
        size_t length = stem_length(symbol->text);
        if (length < symbol->length)
            symbol->value = pfa_arena_copy_text(names->arena, symbol->text, length);
        if (pfa_is_mangled(symbol->text))
            pfa_list_append(&scratch, &mangled, symbol);
    }
    struct demangling *work = mangled.count != 0 ? ARENA_NEW(&scratch, struct demangling, 1) : NULL;
    if (work) {
        work->arena = names->arena;
        work->symbols = mangled;
        demangle_without_signals(work);
    }
    pfa_arena_free(&scratch);
}
