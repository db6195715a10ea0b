/* malloc works below generated code, and inside libgcc's unwinder, which allocates under its own
 * lock when it first meets the frames that a JIT has registered. */
#include "test/safety/support.h"

#include <unwind.h>

enum { REGISTRATIONS = 500, DW_EH_PE_ABSPTR = 0, DW_CFA_DEF_CFA = 0x0c };

void register_frame(void *table) __asm__("__register_frame");
void deregister_frame(void *table) __asm__("__deregister_frame");

/* Copied to make a function that calls its second argument with its first. */
extern INTERNAL const char trampoline[], trampoline_end[];
#ifdef __x86_64__
#define TRAMPOLINE "push %rbp; call *%rsi; pop %rbp; ret\n"
enum { STACK_REGISTER = 7, RETURN_REGISTER = 16 };
#else
#define TRAMPOLINE "stp x29, x30, [sp, -16]!; blr x1; ldp x29, x30, [sp], 16; ret\n"
enum { STACK_REGISTER = 31, RETURN_REGISTER = 30 };
#endif
__asm__(".pushsection .rodata; .balign 4\n"
        "trampoline:\n" TRAMPOLINE "trampoline_end:\n"
        ".popsection");

/* An .eh_frame section with one function. */
struct frame_table {
    struct {
        uint32_t length, id;
        uint8_t version;
        char augmentation[3];
        uint8_t code_alignment, data_alignment, return_register, data_length, encoding;
        uint8_t instructions[7];
    } common;
    struct {
        uint32_t length, distance_to_common;
        const void *start;
        size_t size;
        uint8_t data_length, instructions[7];
    } function;
    uint32_t terminator;
};

static char *code;

static void generate_code(void)
{
    size_t size = (size_t)(trampoline_end - trampoline);
    code = memcpy(map_guarded(page_size()), trampoline, size);
    CHECK(mprotect(code, page_size(), PROT_READ | PROT_EXEC) == 0);
    __builtin___clear_cache(code, code + size);
}

static void *malloc_from_generated_code(size_t size)
{
    return ((void *(*)(size_t, void *(*)(size_t)))code)(size, malloc);
}

static _Unwind_Reason_Code allocate_at_each_frame(struct _Unwind_Context *context, void *frames)
{
    (void)context;
    free(must_malloc(MIB));
    ++*(int *)frames;
    return _URC_NO_REASON;
}

static void unwind(void)
{
    int frames = 0;
    _Unwind_Backtrace(allocate_at_each_frame, &frames);
    CHECK(frames > 1);
}

SCENARIO(below_generated_code)
{
    generate_code();
    churn_with(malloc_from_generated_code);
    void *survivor = malloc_from_generated_code(8 * MIB);
    CHECK(munmap(code, page_size()) == 0);
    report();
    free(survivor);
}

SCENARIO(inside_the_unwinder_of_libgcc)
{
    enum { MINUS_EIGHT = 0x78 }; /* in LEB128 */
    generate_code();
    struct frame_table table = {
        .common = { sizeof table.common - sizeof(uint32_t),
                    0,
                    1,
                    "zR",
                    1,
                    MINUS_EIGHT,
                    RETURN_REGISTER,
                    1,
                    DW_EH_PE_ABSPTR,
                    { DW_CFA_DEF_CFA, STACK_REGISTER, 16 } },
        .function = { .length = sizeof table.function - sizeof(uint32_t),
                      .distance_to_common = sizeof table.common + sizeof(uint32_t),
                      .start = code,
                      .size = page_size() },
    };
    repeat_in_thread(churn);
    for (int i = 0; i < REGISTRATIONS; i++) {
        register_frame(&table);
        unwind();
        free(malloc_from_generated_code(MIB));
        deregister_frame(&table);
    }
    stop_repeating();
}
