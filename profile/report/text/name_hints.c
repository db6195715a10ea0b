/* Says what would give the first rows the names and lines that they lack. */
#include "profile/inspect/symbols/languages.h"
#include "profile/inspect/symbols/origin.h"
#include "profile/inspect/symbols/rust/rust.h"
#include "profile/report/rows.h"
#include "profile/report/text/escaping.h"
#include "profile/report/text/figures.h"
#include "profile/report/text/stack.h"
#include "profile/support/parse.h"

/* Besides the first row, a site gets a hint if it has this share of the heap. */
#define TELLING_SHARE 0.2

enum hint {
    NO_HINT,
    FOR_PYTHON,
    FOR_NODE,
    FOR_JVM,
    FOR_INTERPRETED_JAVA,
    FOR_JIT,
    FOR_RUST,
    FOR_PACKAGE,
    FOR_BUILD,
    HINT_COUNT
};

/* A hint with two parts has the module's name between them. */
static const char *const hint_texts[HINT_COUNT][2] = {
    [FOR_PYTHON] = { "To see Python's functions, run Python 3.12 or later with -X perf." },
    [FOR_NODE] = { "To see JavaScript's functions, run node with --perf-basic-prof\n"
                   "--interpreted-frames-native-stack --no-turbo-inlining." },
    [FOR_JVM] = { "To see Java's methods, run java with -XX:+PreserveFramePointer, and then\n"
                  "jcmd PID Compiler.perfmap before each report. For a report at exit, add\n"
                  "-XX:+UnlockDiagnosticVMOptions -XX:+DumpPerfMapAtExit instead." },
    [FOR_INTERPRETED_JAVA] = { "Java's methods have no names while they are interpreted. To see "
                               "all, run java\n"
                               "with -XX:+PreserveFramePointer -Xcomp -XX:TieredStopAtLevel=1 "
                               "-XX:-Inline." },
    [FOR_JIT] = { "To name generated code, have its runtime write a perf map: /tmp/perf-PID.map." },
    [FOR_RUST] = { "For lines in ",
                   ", set debug = \"line-tables-only\" under [profile.release]\nin Cargo.toml." },
    [FOR_PACKAGE] = { "For lines in ",
                      ", install its -dbgsym or -debuginfo package,\nor install debuginfod-find "
                      "and run profalloc report with DEBUGINFOD_URLS set." },
    [FOR_BUILD] = { "For lines in ", ", build it with -g, do not strip it,\nand have "
                                     "llvm-symbolizer or addr2line in PATH." },
};

/* The frames of a JIT's own compiler or collector have no function of the user's beyond them. */
static enum hint hint_for_runtime(const struct profalloc_stack *stack)
{
    enum runtime runtime = RUNTIME_NONE;
    bool has_unnamed_code = false, is_interpreted = false;
    for (size_t i = 0; i < stack->frame_count; i++) {
        const struct profalloc_frame *frame = stack->frames[i];
        runtime = runtime != RUNTIME_NONE ? runtime : pfa_runtime_of(frame);
        has_unnamed_code |= !frame->module && !frame->function;
        has_unnamed_code |=
            frame->symbol && starts_with(frame->symbol, "Builtins_InterpreterEntry");
        is_interpreted |=
            !frame->module && frame->symbol && strcmp(frame->symbol, "Interpreter") == 0;
    }
    bool has_map = pfa_passes_through_runtime(stack);
    /* Java's frames end at the stub through which the JVM called them. */
    const char *last =
        stack->frame_count != 0 ? stack->frames[stack->frame_count - 1]->symbol : NULL;
    bool is_cut =
        stack->is_truncated && !stack->is_too_deep && !(last && starts_with(last, "StubRoutines"));
    if (is_interpreted)
        return FOR_INTERPRETED_JAVA;
    if (runtime == RUNTIME_PYTHON && !has_map)
        return FOR_PYTHON;
    if (runtime == RUNTIME_NODE && has_unnamed_code)
        return FOR_NODE;
    if (runtime == RUNTIME_JVM && (has_unnamed_code || (has_map && is_cut)))
        return FOR_JVM;
    const struct profalloc_frame *origin = pfa_origin_of(stack);
    return !origin->module && !origin->function ? FOR_JIT : NO_HINT;
}

static bool is_of_rust(const struct profalloc_stack *stack, const struct profalloc_module *module)
{
    for (size_t i = 0; i < stack->frame_count; i++) {
        const char *symbol = stack->frames[i]->symbol;
        if (stack->frames[i]->module == module && symbol &&
            (starts_with(symbol, "_RN") || pfa_is_legacy_rust(symbol)))
            return true;
    }
    return false;
}

static enum hint hint_for(const struct profalloc_stack *stack)
{
    const struct profalloc_frame *origin = stack ? pfa_origin_of(stack) : NULL;
    if (!origin)
        return NO_HINT;
    enum hint hint = pfa_authorship_of(origin) == CODE_OF_USER ? NO_HINT : hint_for_runtime(stack);
    if (hint != NO_HINT || !origin->module || origin->line != 0 || pfa_is_standard_frame(origin) ||
        pfa_runtime_of(origin) != RUNTIME_NONE)
        return hint;
    if (pfa_is_system_module(origin->module->path))
        return FOR_PACKAGE;
    return is_of_rust(stack, origin->module) ? FOR_RUST : FOR_BUILD;
}

static void write_hint(struct writer *out, const struct profalloc_stack *stack, unsigned *given)
{
    enum hint hint = hint_for(stack);
    if (hint == NO_HINT || *given & 1U << hint)
        return;
    *given |= 1U << hint;
    write_text(out, hint_texts[hint][0]);
    if (hint_texts[hint][1]) {
        pfa_write_name(out, base_name(pfa_origin_of(stack)->module->path));
        write_text(out, hint_texts[hint][1]);
    }
    write_char(out, '\n');
}

/* Python maps arenas for its objects of up to 512 bytes: of 1 MiB, or before 3.10 of 256 KiB. */
static double bytes_in_python_arenas(const struct profalloc_snapshot *snapshot)
{
    uint64_t bytes = 0;
    for (size_t i = 0; i < snapshot->mapping_site_count; i++) {
        const struct profalloc_mapping_site *site = snapshot->mapping_sites[i];
        if (site->stack->frame_count != 0 &&
            pfa_runtime_of(site->stack->frames[0]) == RUNTIME_PYTHON &&
            (site->mapped == site->count * MIB || site->mapped == site->count * 256 * KIB))
            bytes += site->resident;
    }
    return (double)bytes;
}

void pfa_write_name_hints(struct writer *out, const struct profalloc_snapshot *snapshot,
                          const struct profalloc_stack *first_row)
{
    unsigned given = 0;
    double live = snapshot->total->live.bytes, in_arenas = bytes_in_python_arenas(snapshot);
    if (in_arenas > live)
        SAY(out, "Python's own arenas hold ", HUMAN_SIZE(in_arenas),
            ". To see inside them, set PYTHONMALLOC=malloc.\n");
    write_hint(out, first_row, &given);
    for (size_t i = 0; first_row && i < snapshot->site_count; i++) {
        if (snapshot->sites[i]->usage->live.bytes > TELLING_SHARE * live)
            write_hint(out, snapshot->sites[i]->stack, &given);
    }
    if (given != 0 || in_arenas > live)
        write_char(out, '\n');
}
