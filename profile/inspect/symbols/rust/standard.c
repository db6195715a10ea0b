/* Tells which crate a Rust function was written in. Generic code is compiled into the program that
 * uses it, so neither the module nor the types in the name can say. */
#include "profile/inspect/symbols/rust/rust.h"

#include "profile/support/parse.h"

#define DIGITS "0123456789"
#define LOWER_CASE "abcdefghijklmnopqrstuvwxyz"
#define UPPER_CASE "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

static bool is_standard_crate(const char *name, size_t length)
{
    static const char crates[][sizeof "hashbrown"] = { "std",       "core",      "alloc",
                                                       "hashbrown", "profalloc", "__rustc" };
    for (size_t i = 0; i < COUNT_OF(crates); i++) {
        if (length == strlen(crates[i]) && strncmp(name, crates[i], length) == 0)
            return true;
    }
    return false;
}

static bool starts_in_standard_crate(const char *path)
{
    return is_standard_crate(path, strspn(path, LOWER_CASE UPPER_CASE DIGITS "_"));
}

static bool is_standard_identifier(const char *identifier)
{
    size_t length = scan_number(&identifier, 10);
    return is_standard_crate(identifier + (*identifier == '_'), length);
}

/* The trait of <Type as Trait>::method, or NULL. */
static const char *trait_of(const char *function)
{
    size_t depth = 0;
    for (const char *at = function; *function == '<' && *at; at++) {
        depth += *at == '<';
        depth -= *at == '>' && at[-1] != '-';
        if (depth == 0)
            break;
        if (depth == 1 && starts_with(at, " as "))
            return at + strlen(" as ");
    }
    return NULL;
}

/* A crate can implement its trait for a foreign type, or a foreign trait for its type. */
static bool is_standard_legacy(const char *symbol, const char *function)
{
    if (!function || *function != '<')
        return is_standard_identifier(symbol + strlen("_ZN"));
    const char *type = function + 1, *trait = trait_of(function);
    type += strspn(type, "&*");
    if (starts_with_any(type, "mut |const |dyn "))
        type = strchr(type, ' ') + 1;
    bool is_of_a_crate = type[strspn(type, LOWER_CASE UPPER_CASE DIGITS "_")] == ':';
    return (!is_of_a_crate || starts_in_standard_crate(type)) &&
           (!trait || starts_in_standard_crate(trait));
}

/* The first crate in the symbol has the function, or the impl that it is in. Only a method that
 * its trait provides starts with the type instead. */
static bool is_standard_v0(const char *symbol, const char *function)
{
    for (const char *at = symbol + strlen("_R"); *at && strchr("INMXYC", *at);) {
        char tag = *at++;
        if (tag == 'Y') {
            const char *trait = function ? trait_of(function) : NULL;
            return trait && starts_in_standard_crate(trait);
        }
        if (tag == 'N') {
            at += *at != '\0';
        } else if (*at == 's') {
            at += strspn(at, LOWER_CASE UPPER_CASE DIGITS);
            at += *at == '_';
        }
        if (tag == 'C')
            return is_standard_identifier(at);
    }
    return false;
}

/* As rustup's builds, a toolchain with its sources, and Debian's build name them. */
static bool is_standard_file(const char *file)
{
    static const char roots[] = "/rustc/|/rust/deps/|/usr/src/rustc-";
    return starts_with_any(file, roots) || strstr(file, "/lib/rustlib/src/") ||
           strstr(file, "/hashbrown-");
}

bool pfa_is_standard_rust(const char *symbol, const char *function, const char *file)
{
    static const char shims[] = "__rust_|__rdl_|__rg_";
    if (file && is_standard_file(file))
        return true;
    if (!symbol)
        return false;
    if (starts_with(symbol, "_R"))
        return is_standard_v0(symbol, function);
    return pfa_is_legacy_rust(symbol) ? is_standard_legacy(symbol, function)
                                      : starts_with_any(symbol, shims);
}
