/* Throws and catches C++ exceptions from C, through the Itanium C++ ABI that libstdc++ and
 * libc++abi both follow. */
#include "alloc/entry/new/runtime.h"

#include <setjmp.h>
#include <stdlib.h>
#include <unistd.h>
#include <unwind.h>

typedef void (*new_handler)(void);

/* Weak, so that a C program needs no C++ runtime. */
#define BORROW(type, name, symbol)                                                              \
    extern __typeof__(type)(name) __asm__(symbol) __attribute__((weak, visibility("default"))); \
    __attribute__((unused)) static const char name##_symbol[] = symbol

BORROW(new_handler(void), get_new_handler, "_ZSt15get_new_handlerv");
BORROW(void *(size_t), allocate_exception, "__cxa_allocate_exception");
BORROW(void(void *, const void *, void (*)(void *)), throw_exception, "__cxa_throw");
BORROW(void *(void *), begin_catch, "__cxa_begin_catch");
BORROW(void(void), end_catch, "__cxa_end_catch");
BORROW(const void *const, bad_alloc_type, "_ZTISt9bad_alloc");
BORROW(const void *const, bad_alloc_vtable, "_ZTVSt9bad_alloc");
BORROW(const void *const, exception_type, "_ZTISt9exception");
BORROW(const void *const, derived_type_vtable, "_ZTVN10__cxxabiv120__si_class_type_infoE");

#ifdef PFA_ARCHIVE
/* A weak reference takes nothing from a static runtime. These name neighbours of the symbols above
 * and are never used, so they bring those in where there is a runtime, and cost no error if not. */
__asm__(".globl _ZNKSt9bad_alloc4whatEv, __cxa_rethrow, __cxa_free_exception");
#endif

/* A runtime that was there at the start is the one that every plugin binds to as well. */
#define RESOLVE(name, caller)           \
    (throw_exception || get_new_handler \
         ? &(name)                      \
         : (__typeof__(name) *)pfa_look_up_symbol(name##_symbol, caller))

/* An object points past the two entries that open its vtable: an offset and the type. */
enum { VTABLE_HEADER_WORDS = 2 };

bool pfa_call_new_handler(const void *caller)
{
    new_handler (*get)(void) = RESOLVE(get_new_handler, caller);
    new_handler handler = get ? get() : NULL;
    if (handler)
        handler();
    return handler != NULL;
}

static void destroy_nothing(void *exception)
{
    (void)exception;
}

static const char *name_bad_alloc(const void *exception)
{
    (void)exception;
    return "std::bad_alloc";
}

/* With -static-libstdc++ and our shared library, a program that never names bad_alloc has none,
 * yet may catch it as a std::exception. */
static const void *const spare_type[] = { &derived_type_vtable + VTABLE_HEADER_WORDS,
                                          "St9bad_alloc", &exception_type };
static const void *const spare_vtable[] = { NULL, spare_type, destroy_nothing, destroy_nothing,
                                            name_bad_alloc };

void pfa_throw_bad_alloc(const void *caller)
{
    __auto_type allocate = RESOLVE(allocate_exception, caller);
    __auto_type throw_it = RESOLVE(throw_exception, caller);
    const void *type = RESOLVE(bad_alloc_type, caller);
    const void *const *vtable = RESOLVE(bad_alloc_vtable, caller);
    if (!vtable && &exception_type && &derived_type_vtable) {
        type = spare_type;
        vtable = spare_vtable;
    }
    if (allocate && throw_it && type && vtable) {
        const void **exception = allocate(sizeof *exception);
        *exception = vtable + VTABLE_HEADER_WORDS;
        throw_it(exception, type, NULL);
    }
    static const char message[] =
        "profalloc: operator new is out of memory, and has no C++ runtime to throw bad_alloc\n";
    (void)!write(STDERR_FILENO, message, sizeof message - 1);
    abort();
}

/* A try block in progress. They nest when a new_handler itself uses nothrow new. */
struct catcher {
    jmp_buf landing;
    void *volatile exception;
    struct catcher *outer;
};

static THREAD_LOCAL struct catcher *innermost_catcher;

/* The unwinder calls this for the frame of call_guarded: first to find a handler, and again when it
 * has run the destructors of all inner frames. Jumping from here needs no help from the unwinder,
 * so it works with whichever one the program has. */
INTERNAL _Unwind_Reason_Code pfa_catch_all_personality(int version, _Unwind_Action actions,
                                                       _Unwind_Exception_Class class,
                                                       struct _Unwind_Exception *exception,
                                                       struct _Unwind_Context *context);

__attribute__((used)) _Unwind_Reason_Code
pfa_catch_all_personality(int version, _Unwind_Action actions, _Unwind_Exception_Class class,
                          struct _Unwind_Exception *exception, struct _Unwind_Context *context)
{
    (void)version, (void)class, (void)context;
    if (actions & _UA_SEARCH_PHASE)
        return _URC_HANDLER_FOUND;
    struct catcher *catcher = innermost_catcher;
    innermost_catcher = catcher->outer;
    /* The thread is exiting or was cancelled, which must not be stopped. */
    if (actions & _UA_FORCE_UNWIND)
        return _URC_CONTINUE_UNWIND;
    catcher->exception = exception;
    _longjmp(catcher->landing, 1);
}

__attribute__((noinline)) static void *call_guarded(void *(*attempt)(const void *),
                                                    const void *argument)
{
    void *result = attempt(argument);
    /* 0x1b is DW_EH_PE_pcrel | DW_EH_PE_sdata4. Coming last, this also rules out a tail call. */
    __asm__ volatile(".cfi_personality 0x1b, pfa_catch_all_personality" ::: "memory");
    return result;
}

static void dispose_of(void *exception, const void *caller)
{
    __auto_type begin = RESOLVE(begin_catch, caller);
    __auto_type end = RESOLVE(end_catch, caller);
    if (begin && end) {
        begin(exception);
        end();
    }
}

void *pfa_catch_all(void *(*attempt)(const void *argument), const void *argument,
                    const void *caller)
{
    struct catcher catcher = { .outer = innermost_catcher };
    void *volatile result = NULL;
    innermost_catcher = &catcher;
    if (_setjmp(catcher.landing) == 0)
        result = call_guarded(attempt, argument);
    innermost_catcher = catcher.outer;
    if (catcher.exception)
        dispose_of(catcher.exception, caller);
    return result;
}
