/* Compares functions with the names of wrappers. Both are first made plain, so that a name can be
 * typed bare or pasted from a report. */
#include "profile/inspect/symbols/origin.h"

#include "profile/support/parse.h"

#define ANONYMOUS "(anonymous namespace)"
#define BLANKS " \t\n"

/* Each is compared with every frame, and a target may name any number. */
enum { MOST_WRAPPERS = 1000 };

const char pfa_usual_wrappers[] =
    /* GNU programs, git and many others */
    "xmalloc|xmallocz|xcalloc|xzalloc|xrealloc|xreallocarray|xnmalloc|x2nrealloc|xstrdup|"
    "xstrndup|xmemdup|xmemdupz|xasprintf|xvasprintf|emalloc|ecalloc|erealloc|estrdup|"
    /* Redis */
    "zmalloc|zmalloc_usable|zcalloc*|zrealloc*|ztrymalloc*|ztrycalloc*|ztryrealloc*|zstrdup|"
    /* jq */
    "jv_mem_alloc*|jv_mem_calloc*|jv_mem_realloc|jv_mem_strdup*|"
    /* GLib */
    "g_malloc*|g_realloc*|g_try_malloc*|g_try_realloc*|g_slice_alloc*|g_strdup*|g_strndup|"
    "g_memdup*|"
    /* PostgreSQL */
    "palloc|palloc0|palloc_extended|repalloc*|pstrdup|MemoryContextAlloc*|MemoryContextStrdup|"
    "pg_malloc*|pg_realloc|pg_strdup|"
    /* SQLite */
    "sqlite3Malloc|sqlite3MallocZero|sqlite3Realloc|sqlite3MemMalloc|sqlite3MemRealloc|"
    "sqlite3_malloc*|sqlite3_realloc*|sqlite3DbMalloc*|sqlite3DbRealloc*|sqlite3DbStrDup|"
    "sqlite3DbStrNDup|"
    /* OpenSSL */
    "CRYPTO_malloc*|CRYPTO_zalloc|CRYPTO_calloc|CRYPTO_realloc*|CRYPTO_clear_realloc|"
    "CRYPTO_strdup|CRYPTO_strndup|CRYPTO_memdup|OPENSSL_malloc|OPENSSL_realloc|"
    /* nginx, Apache and FFmpeg */
    "ngx_alloc|ngx_calloc|ngx_memalign|ngx_palloc*|ngx_pnalloc|ngx_pcalloc|apr_palloc|"
    "apr_pcalloc|av_malloc*|av_calloc|av_realloc*|av_strdup|"
    /* Python, Ruby, Perl, PHP and Lua */
    "PyMem_*|_PyMem_Raw*|PyObject_Malloc|PyObject_Calloc|PyObject_Realloc|_PyObject_Malloc|"
    "_PyObject_Calloc|_PyObject_Realloc|ruby_xmalloc*|ruby_xcalloc|ruby_xrealloc*|"
    "Perl_safesysmalloc|Perl_safesyscalloc|Perl_safesysrealloc|_emalloc*|_ecalloc|_erealloc*|"
    "__zend_malloc|__zend_realloc|luaM_malloc_|luaM_realloc_|luaM_saferealloc_";

/* The length of a word whose brackets open nothing, or 0. */
static size_t bracketed_word(const char *text)
{
    if (starts_with(text, ANONYMOUS))
        return strlen(ANONYMOUS);
    if (starts_with(text, "operator()"))
        return strlen("operator()");
    if (starts_with(text, "operator"))
        return strlen("operator") + strspn(text + strlen("operator"), "<=>-[]");
    return starts_with(text, "->") ? strlen("->") : 0;
}

/* Writes the plain form of the name at `text`, and returns the comma or the 0 that ends it. Of
 * Rust's <Type as Trait>::method, Type::method is left. */
static const char *make_plain(char *plain, const char *text)
{
    char *out = plain;
    size_t depth = 0;
    bool has_ended = false;
    text += strspn(text, BLANKS);
    bool starts_with_type = *text == '<';
    for (text += starts_with_type; *text && (depth != 0 || *text != ',');) {
        size_t length = bracketed_word(text);
        bool is_bracket = length == 0 && strchr("<([>)]", *text);
        if (is_bracket && strchr("<([", *text)) {
            /* Go writes a method as main.(*Pool).get. */
            has_ended |= depth == 0 && *text == '(' && (out == plain || out[-1] != '.');
            depth++;
        } else if (is_bracket) {
            depth -= depth != 0;
        } else if (starts_with_type && depth == 0 && starts_with(text, " as ")) {
            depth++;
        } else if (depth == 0 && !has_ended) {
            out = mempcpy(out, text, GREATER(length, 1));
        }
        text += GREATER(length, 1);
    }
    while (out != plain && strchr(BLANKS ":", out[-1]))
        out--;
    *out = '\0';
    return text;
}

const char *pfa_plain_name(struct arena *arena, const char *function)
{
    char *plain = ARENA_NEW(arena, char, strlen(function) + 1);
    if (plain)
        make_plain(plain, function);
    return plain;
}

struct list pfa_parse_wrappers(struct arena *arena, const char *text)
{
    struct list names = { 0 };
    char *plain = text ? ARENA_NEW(arena, char, strlen(text) + 1) : NULL;
    while (plain && *text && names.count < MOST_WRAPPERS) {
        text = make_plain(plain, text);
        text += *text == ',';
        if (*plain && pfa_list_append(arena, &names, plain))
            plain += strlen(plain) + 1;
    }
    return names;
}

static int lower_case(char letter)
{
    return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : letter;
}

static bool fits_from_start(const char *wrapper, const char *name)
{
    while (*wrapper && lower_case(*wrapper) == lower_case(*name))
        wrapper++, name++;
    return *wrapper ? strcmp(wrapper, "*") == 0 : !*name;
}

bool pfa_wrapper_fits(const char *wrapper, const char *plain_name)
{
    /* What is before it may be outer scopes, or a template's return type. */
    for (const char *rest = plain_name; *rest; rest += strspn(rest, ":. ")) {
        if (fits_from_start(wrapper, rest))
            return true;
        rest += strcspn(rest, ":. ");
    }
    return false;
}

bool pfa_is_usual_wrapper(const char *plain_name)
{
    for (const char *usual = pfa_usual_wrappers; usual; usual = pfa_next_word(usual)) {
        if (*usual != *plain_name)
            continue;
        size_t length = strcspn(usual, "*|");
        if (strncmp(usual, plain_name, length) == 0 &&
            (usual[length] == '*' || !plain_name[length]))
            return true;
    }
    return false;
}
