/* Recognises standard code by its module, its symbol or its header. Mangled symbols are the easier
 * ones: they start with the namespace, where a demangled name may start with a return type. */
#include "profile/inspect/symbols/origin.h"

#include "profile/inspect/symbols/rust/rust.h"
#include "profile/support/parse.h"

bool pfa_is_standard_module(const char *path)
{
    static const char names[] =
        "libc.so|libc-2.|ld-linux|ld-2.|libpthread.so|libdl.so|libstdc++.so|libc++.so|"
        "libc++abi.so|libgcc_s.so|libprofalloc.so";
    return starts_with_any(base_name(path), names);
}

static bool is_standard_cxx(const char *encoding)
{
    /* std::, its abbreviated classes, libstdc++'s own namespaces, and the global operator new. */
    static const char scopes[] = "St|Sa|Sb|Ss|Si|So|Sd|9__gnu_cxx|10__cxxabiv1|10__gnu_pbds";
    if (starts_with(encoding, "nw") || starts_with(encoding, "na"))
        return true;
    /* Z opens the function around a local name, and N a nested name with its qualifiers. */
    encoding += strspn(encoding, "Z");
    if (*encoding == 'N')
        encoding += 1 + strspn(encoding + 1, "rVKRO");
    return starts_with_any(encoding, scopes);
}

/* What allocates for its caller, or starts the program, in a libc that is linked statically. */
static bool is_standard_c(const char *symbol)
{
    static const char prefixes[] =
        "_IO_|__libc_|_dl_|__cxa_|__vasprintf|__vfprintf|__fopen|__alloc_dir|__asprintf|"
        "___asprintf|__printf|pfa_|profalloc_";
    static const char names[] =
        "_start|strdup|strndup|wcsdup|asprintf|vasprintf|getline|getdelim|fopen|fdopen|opendir|"
        "fdopendir|scandir|realpath|getcwd|qsort|qsort_r|printf|fprintf|puts|fputs|fwrite|"
        "fgets|fread|setenv|open_memstream|pthread_create";
    return pfa_is_one_of(symbol, names) || starts_with_any(symbol, prefixes);
}

bool pfa_is_standard_function(const char *symbol, const char *file)
{
    /* A program's specialisation of a std:: template is rare, and so counts as standard too. */
    if (symbol && (starts_with(symbol, "_Z") ? is_standard_cxx(symbol + strlen("_Z"))
                                             : is_standard_c(symbol)))
        return true;
    return file && (strstr(file, "/include/c++/") ||
                    (starts_with(file, "/usr/include/") && strstr(file, "/bits/")));
}

bool pfa_is_standard_frame(const struct profalloc_frame *frame)
{
    return (frame->module && pfa_is_standard_module(frame->module->path)) ||
           pfa_is_standard_function(frame->symbol, frame->full_path) ||
           pfa_is_standard_rust(frame->symbol, frame->function, frame->full_path);
}
