/* Goes by a frame's symbol, file and module alone, since a saved profile has no more. The names in
 * perf maps look like these:
 *
 *   py::Cart.add:/srv/shop.py
 *   JS:*add /srv/shop.js:12:5          the sign is the compiler's tier, the line is the first
 *   void com.shop.Cart.add(int)
 */
#include "profile/inspect/symbols/languages.h"

#include "profile/inspect/symbols/origin.h"
#include "profile/inspect/symbols/paths.h"
#include "profile/support/parse.h"

#define PYTHON_PREFIX "py::"
#define FILE_URL "file://"

static bool is_javascript(const char *name)
{
    static const char kinds[] = "JS:|LazyCompile:|Function:|InterpretedFunction:|Script:|Eval:";
    return starts_with_any(name, kinds);
}

/* The part after the return type, or NULL if the name is not a method of the JVM's. */
static const char *java_method_in(const char *name)
{
    const char *method = name + strcspn(name, " (");
    if (*method++ != ' ' || name[strlen(name) - 1] != ')')
        return NULL;
    size_t length = strcspn(method, " (");
    return method[length] == '(' && memchr(method, '.', length) ? method : NULL;
}

/* Cuts a final ":12" off the text, and returns the number or 0. */
static uint32_t cut_number(char *text)
{
    char *colon = strrchr(text, ':');
    const char *end = colon ? colon + 1 : "";
    uint64_t number = scan_number(&end, 10);
    if (!colon || *end || number == 0)
        return 0;
    *colon = '\0';
    return (uint32_t)number;
}

/* Both the function and the path may have spaces, as in "get size /srv/my shop/cart.js". */
static void parse_javascript(char *text, struct code_name *name)
{
    text = strchr(text, ':') + 1;
    text += strspn(text, "~^+*'");
    uint32_t column = cut_number(text), line = cut_number(text);
    char *space = strstr(text, " /") ? strstr(text, " /") : strrchr(text, ' ');
    if (space) {
        *space = '\0';
        name->file = space + 1 + (starts_with(space + 1, FILE_URL) ? strlen(FILE_URL) : 0);
        name->line = line != 0 ? line : column;
    }
    name->function = *text ? text : "(anonymous)";
}

const struct code_name *pfa_parse_code_name(struct arena *arena, const char *name)
{
    struct code_name *parts = ARENA_NEW(arena, struct code_name, 1);
    char *text = JOINED(arena, name), *colon;
    if (!parts || !text)
        return NULL;
    *parts = (struct code_name){ java_method_in(text) ? java_method_in(text) : text, "", 0 };
    if (is_javascript(text)) {
        parse_javascript(text, parts);
    } else if (starts_with(text, PYTHON_PREFIX) &&
               (colon = strchr(text + strlen(PYTHON_PREFIX), ':'))) {
        *colon = '\0';
        *parts = (struct code_name){ text + strlen(PYTHON_PREFIX), colon + 1, 0 };
    }
    return parts;
}

enum runtime pfa_runtime_of(const struct profalloc_frame *frame)
{
    static const char python[] = "python3|libpython3";
    static const char node[] = "libnode.so|nodejs";
    static const char jvm[] = "libjvm.so|libjava.so|libjli.so|libnio.so|libnet.so|libzip.so";
    const char *name = frame->module ? base_name(frame->module->path) : "";
    if (starts_with_any(name, python) || strcmp(name, "python") == 0)
        return RUNTIME_PYTHON;
    if (starts_with_any(name, node) || strcmp(name, "node") == 0)
        return RUNTIME_NODE;
    /* libzip and libnet are also the names of other libraries, which have versions. */
    return starts_with_any(name, jvm) && !strstr(name, ".so.") ? RUNTIME_JVM : RUNTIME_NONE;
}

bool pfa_is_system_module(const char *path)
{
    static const char folders[] = "/usr/lib|/usr/bin/|/usr/sbin/|/lib/|/lib64/|/bin/|/sbin/";
    return starts_with_any(path, folders);
}

static bool is_installed(const char *path)
{
    static const char folders[] =
        "/site-packages/|/dist-packages/|/lib/python3|/lib64/python3|/node_modules/|/pkg/mod/|"
        "/vendor/|/usr/lib/go|/usr/local/go/";
    return pfa_contains_any(path, folders);
}

static enum authorship author_of_generated_code(const struct profalloc_frame *frame)
{
    /* V8's, and then the JVM's. */
    static const char stubs[] =
        "Builtin:|BytecodeHandler:|Handler:|Stub:|RegExp|Interpreter|StubRoutines|I2C/C2I|"
        "MethodHandles|vtable|resolve_";
    static const char stub_parts[] = "Blob| stub|_stub|_Java";
    static const char java_packages[] = "java.|javax.|jdk.|sun.|com.sun.|kotlin.|scala.|io.netty.";
    /* Code that is built in, or has no file. */
    static const char sources[] = "<frozen |node:";
    const char *symbol = frame->symbol, *file = frame->full_path;
    if (!symbol || !frame->function)
        return CODE_OF_RUNTIME;
    /* A script in a bin folder only starts a program that was installed. */
    if (file)
        return is_installed(file) || starts_with_any(file, sources) ||
                       (strstr(file, "/bin/") && strcmp(frame->function, "<module>") == 0)
                   ? CODE_OF_PACKAGE
                   : CODE_OF_USER;
    if (java_method_in(symbol))
        return starts_with_any(frame->function, java_packages) ? CODE_OF_PACKAGE : CODE_OF_USER;
    return starts_with_any(symbol, stubs) || pfa_contains_any(symbol, stub_parts) ? CODE_OF_RUNTIME
                                                                                  : CODE_OF_USER;
}

/* Go's symbols are package.function. A C function has a dot only before a compiler's suffix, which
 * its readable name lacks. */
static bool is_go_function(const struct profalloc_frame *frame)
{
    return frame->symbol && frame->function && strchr(frame->function, '.') &&
           strcmp(frame->symbol, frame->function) == 0;
}

enum authorship pfa_authorship_of(const struct profalloc_frame *frame)
{
    static const char go_glue[] = "._Cfunc_|._C2func_|._cgo_";
    /* What cgo writes, and the C in the comments of Go's files. */
    static const char glue_files[] =
        "cgo-gcc-prolog|cgo-generated-wrapper|_cgo_export.c|/runtime/cgo/";
    const char *file = frame->full_path;
    if (!frame->module)
        return author_of_generated_code(frame);
    if (is_go_function(frame)) {
        if (starts_with(frame->symbol, "runtime.") || starts_with(frame->symbol, "internal/") ||
            pfa_contains_any(frame->symbol, go_glue))
            return CODE_OF_RUNTIME;
        return is_installed(file) ? CODE_OF_PACKAGE : CODE_OF_USER;
    }
    const char *ending = file ? strrchr(file, '.') : NULL;
    bool is_users = ending && strcmp(ending, ".go") != 0 && !pfa_contains_any(file, glue_files) &&
                    !is_installed(file) && !is_installed(frame->module->path) &&
                    !pfa_is_system_module(frame->module->path) &&
                    pfa_runtime_of(frame) == RUNTIME_NONE &&
                    !(frame->symbol && strstr(frame->symbol, "_cgo_"));
    return is_users ? CODE_OF_USER : CODE_OF_RUNTIME;
}

bool pfa_passes_through_runtime(const struct profalloc_stack *stack)
{
    for (size_t i = 0; i < stack->frame_count; i++) {
        const struct profalloc_frame *frame = stack->frames[i];
        if (frame->symbol &&
            (!frame->module || (*frame->symbol == 'r' && starts_with(frame->symbol, "runtime."))))
            return true;
    }
    return false;
}

bool pfa_is_background(const struct profalloc_stack *stack, const struct profalloc_frame *frame)
{
    return pfa_is_standard_frame(frame) ||
           (pfa_passes_through_runtime(stack) && pfa_authorship_of(frame) == CODE_OF_RUNTIME);
}
