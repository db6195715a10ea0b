/* Splits, anchors and expands output patterns. */
#include "profile/runtime/options/outputs.h"

#include "profile/runtime/options/values.h"

#include <errno.h>
#include <limits.h>
#include <unistd.h>

static const char *const endings[FORMAT_UNKNOWN] = {
    [FORMAT_TEXT] = ".txt",      [FORMAT_HTML] = ".html", [FORMAT_PPROF] = ".pb.gz",
    [FORMAT_FOLDED] = ".folded", [FORMAT_JSON] = ".json",
};

static int refuse_more(struct writer *writer, const char *bytes, size_t size)
{
    (void)writer, (void)bytes, (void)size;
    return ENAMETOOLONG;
}

struct writer pfa_text_begin(char *text, size_t capacity)
{
    return (struct writer){ .buffer = text, .capacity = capacity, .sink = refuse_more };
}

bool pfa_text_end(struct writer *writer)
{
    write_char(writer, '\0');
    return writer->error == 0;
}

enum format pfa_format_named(const char *name)
{
    name += *name == '.';
    enum format format = 0;
    while (format != FORMAT_UNKNOWN && !pfa_spells(name, strlen(name), endings[format] + 1))
        format++;
    return format;
}

static bool is_directly_in(const char *folder, const char *path, size_t length)
{
    size_t skipped = strlen(folder);
    return length > skipped && memcmp(path, folder, skipped) == 0 &&
           !memchr(path + skipped, '/', length - skipped);
}

static struct pattern classify(const char *text, size_t length)
{
    struct pattern pattern = { .text = text, .length = length, .stem_length = length };
    for (; pattern.format != FORMAT_UNKNOWN; pattern.format++) {
        size_t size = strlen(endings[pattern.format]);
        if (length >= size && pfa_spells(text + length - size, size, endings[pattern.format])) {
            pattern.stem_length -= size;
            return pattern;
        }
    }
    pattern.is_stderr =
        pfa_spells(text, length, "stderr") || pfa_spells(text, length, "/dev/stderr");
    pattern.is_device = pattern.is_stderr || is_directly_in("/dev/", text, length) ||
                        is_directly_in("/dev/fd/", text, length);
    if (pattern.is_device)
        pattern.format = FORMAT_TEXT;
    return pattern;
}

enum format pfa_format_of_path(const char *path)
{
    struct pattern pattern = classify(path, strlen(path));
    return pattern.is_stderr && *path != '/' ? FORMAT_UNKNOWN : pattern.format;
}

bool pfa_is_device_path(const char *path)
{
    return classify(path, strlen(path)).is_device;
}

/* Reads the "{123}" that follows a percent sign. */
static bool scan_first_process(const char **cursor, uint64_t *process_id)
{
    return *(*cursor)++ == '{' && pfa_scan_digits(cursor, process_id) && *(*cursor)++ == '}';
}

static bool check_placeholders(struct pattern *pattern)
{
    for (const char *next = pattern->text; next < pattern->text + pattern->length;) {
        uint64_t first;
        if (*next++ != '%')
            continue;
        pattern->is_numbered |= *next == 'n';
        pattern->names_process |= *next == 'p' || *next == '{';
        if (pattern->is_device)
            return false;
        if (*next && strchr("pn%,", *next))
            next++;
        else if (!scan_first_process(&next, &first))
            return false;
    }
    return true;
}

/* Takes the shortest start of the list that is a whole pattern, and leaves the cursor after it. */
static struct pattern scan_pattern(const char **cursor)
{
    const char *start = *cursor + strspn(*cursor, " ");
    for (const char *end = start;; end++) {
        end = strchrnul(end, ',');
        size_t length = (size_t)(end - start);
        while (length != 0 && start[length - 1] == ' ')
            length--;
        struct pattern pattern = classify(start, length);
        if (pattern.format != FORMAT_UNKNOWN || !*end) {
            *cursor = end;
            return pattern;
        }
    }
}

size_t pfa_patterns_split(const char *list, struct pattern patterns[MOST_OUTPUTS])
{
    for (size_t count = 0; count < MOST_OUTPUTS; list++) {
        struct pattern *pattern = &patterns[count++];
        *pattern = scan_pattern(&list);
        if (pattern->format == FORMAT_UNKNOWN || !check_placeholders(pattern))
            return 0;
        if (!*list)
            return count;
    }
    return 0;
}

static void write_folder(struct writer *out, const char *folder)
{
    for (const char *next = folder; *next; next++) {
        if (*next == '%' || *next == ',')
            write_char(out, '%');
        write_char(out, *next);
    }
    if (strcmp(folder, "/") != 0)
        write_char(out, '/');
}

static bool anchor(struct writer *out, const struct pattern *pattern, int process_id,
                   const char *home)
{
    size_t skipped = 0;
    if (home && *home == '/' && strncmp(pattern->text, "~/", 2) == 0) {
        write_folder(out, home);
        skipped = 2;
    } else if (*pattern->text != '/' && !pattern->is_stderr) {
        char folder[PATH_MAX];
        if (!getcwd(folder, sizeof folder))
            return false;
        write_folder(out, folder);
    }
    pfa_write_bytes(out, pattern->text + skipped, pattern->stem_length - skipped);
    if (!pattern->is_device && !pattern->names_process) {
        write_text(out, "%{");
        pfa_write_unsigned(out, (uint64_t)process_id);
        write_char(out, '}');
    }
    pfa_write_bytes(out, pattern->text + pattern->stem_length,
                    pattern->length - pattern->stem_length);
    return true;
}

bool pfa_patterns_anchor(const char *list, int process_id, const char *home, char *result,
                         size_t capacity)
{
    struct pattern patterns[MOST_OUTPUTS];
    struct writer out = pfa_text_begin(result, capacity);
    for (size_t i = 0, count = pfa_patterns_split(list, patterns); i < count; i++) {
        if (i != 0)
            write_char(&out, ',');
        if (!anchor(&out, &patterns[i], process_id, home))
            return false;
    }
    if (pfa_text_end(&out))
        return true;
    errno = ENAMETOOLONG;
    return false;
}

bool pfa_pattern_expand(const struct pattern *pattern, int process_id, uint64_t number, char *path,
                        size_t capacity)
{
    struct writer out = pfa_text_begin(path, capacity);
    for (const char *next = pattern->text; next < pattern->text + pattern->length;) {
        bool is_placeholder = *next == '%';
        next += is_placeholder;
        uint64_t first;
        if (is_placeholder && (*next == 'p' || *next == 'n')) {
            pfa_write_unsigned(&out, *next++ == 'p' ? (uint64_t)process_id : number);
        } else if (!is_placeholder || *next != '{') {
            write_char(&out, *next++);
        } else if (scan_first_process(&next, &first) && first != (uint64_t)process_id) {
            write_char(&out, '.');
            pfa_write_unsigned(&out, (uint64_t)process_id);
        }
    }
    return pfa_text_end(&out);
}
