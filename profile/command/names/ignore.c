/* Reads the rules, and matches them against stacks. */
#include "profile/command/names/ignore.h"

#include "profile/command/command.h"
#include "profile/command/saved/profile_file.h"
#include "profile/inspect/snapshot/command_results.h"
#include "profile/report/text/figures.h"
#include "profile/runtime/options/values.h"
#include "profile/support/parse.h"

#include <errno.h>

#define RULE_START "leak:"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"

static struct {
    char **patterns;
    size_t count;
} rules;

/* The pieces between stars must occur in order. As in LeakSanitizer, each is taken at its first
 * occurrence and never a later one, so "a$" does not match "aba"; and nothing counts after a $. */
static bool matches(const char *pattern, const char *name)
{
    if (!*name)
        return false;
    bool is_anchored = *pattern == '^';
    for (pattern += is_anchored;; pattern++, is_anchored = false) {
        size_t length = strcspn(pattern, "*$");
        const char *found = memmem(name, strlen(name), pattern, length);
        if (!found || (is_anchored && found != name))
            return false;
        name = found + length;
        pattern += length;
        if (*pattern != '*')
            return !*pattern || !*name;
        if (pattern[1] == '$')
            return true;
    }
}

/* Demanglers differ in whether they write "> >" or ">>", and a rule may come from any of them. */
static char *with_brackets_joined(const char *text)
{
    char *joined = checked(strdup(text)), *end = joined;
    for (const char *at = text; *at; at++) {
        *end++ = *at;
        at += starts_with(at, "> >");
    }
    *end = '\0';
    return joined;
}

/* LeakSanitizer's stacks start with the allocator's own function, and ours with its caller. */
static void tell_if_about_allocator(const char *pattern)
{
    static const char *const entries[] = { "malloc",
                                           "calloc",
                                           "realloc",
                                           "reallocarray",
                                           "memalign",
                                           "posix_memalign",
                                           "aligned_alloc",
                                           "valloc",
                                           "pvalloc",
                                           "operator new(unsigned long)",
                                           "operator new[](unsigned long)" };
    /* A rule such as "*" matches these too, but was not written for them. */
    bool is_meant = strstr(pattern, "alloc") || strstr(pattern, "align") || strstr(pattern, "new");
    for (size_t i = 0; i < COUNT_OF(entries) && is_meant; i++) {
        /* Its reports give the C functions this prefix, so people's rules have it too. */
        char *prefixed = new_text("__interceptor_%s", entries[i]);
        bool is_match = matches(pattern, entries[i]) ||
                        (strstr(pattern, "interceptor_") && matches(pattern, prefixed));
        free(prefixed);
        if (is_match) {
            TELL("the rule \"", pattern, "\" cannot match ", entries[i],
                 " itself, since a stack starts at its caller; name a caller instead");
            return;
        }
    }
}

static void add_rule(const char *pattern)
{
    tell_if_about_allocator(pattern);
    rules.patterns = checked(reallocarray(rules.patterns, rules.count + 1, sizeof(char *)));
    rules.patterns[rules.count++] = with_brackets_joined(pattern);
}

static void add_line(char *line, const char *path, size_t number)
{
    line = pfa_trim(line);
    if (!*line || *line == '#')
        return;
    const char *pattern = starts_with(line, RULE_START) ? line + strlen(RULE_START) : "";
    if (!*pattern)
        FAIL(path, ":", UNSIGNED(number), ": expected leak:PATTERN or # and a comment, not \"",
             new_text("%.100s", line), "\"");
    if (*pattern == ' ' || *pattern == '\t')
        TELL(path, ":", UNSIGNED(number),
             ": the space after the colon counts, as it does for LeakSanitizer");
    add_rule(pattern);
}

static void add_file(const char *path)
{
    size_t size, number = 0;
    char *text = read_text_file(path, &size);
    if (!text)
        FAIL("cannot read --suppressions ", path, ": ", strerror(errno));
    if (strlen(text) != size)
        FAIL("cannot read --suppressions ", path, ": it is not text; save it as UTF-8");
    const char *line_end = strchr(text, '\n') ? "\n" : "\r";
    char *rest = text + (starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0);
    for (char *line; (line = strsep(&rest, line_end));)
        add_line(line, path, ++number);
    free(text);
}

bool take_ignore_flag(int flag, const char *value)
{
    if (flag == SUPPRESSIONS_FLAG)
        add_file(value);
    if (flag != IGNORE_FLAG)
        return flag == SUPPRESSIONS_FLAG;
    char *copy = checked(strdup(value)), *pattern = pfa_trim(copy);
    /* A line that was pasted from a file. No name has a single colon. */
    if (starts_with(pattern, RULE_START) && !starts_with(pattern, RULE_START ":"))
        pattern += strlen(RULE_START);
    if (!*pattern)
        FAIL("--ignore needs a function, file or module, such as --ignore libfontconfig");
    add_rule(pattern);
    free(copy);
    return true;
}

bool has_ignore_rules(void)
{
    return rules.count != 0;
}

static bool matches_a_rule(const char *name)
{
    char *joined = with_brackets_joined(name ? name : "");
    bool is_match = false;
    for (size_t i = 0; i < rules.count && !is_match; i++)
        is_match = matches(rules.patterns[i], joined);
    free(joined);
    return is_match;
}

bool is_ignored(const struct profalloc_stack *stack)
{
    for (size_t i = 0; i < stack->frame_count && !stack->is_unsampled && has_ignore_rules(); i++) {
        const struct profalloc_frame *frame = stack->frames[i];
        if (matches_a_rule(frame->module ? frame->module->path : "<unknown module>") ||
            matches_a_rule(frame->function) ||
            matches_a_rule(frame->full_path ? frame->full_path : frame->file))
            return true;
    }
    return false;
}

static void subtract(struct profalloc_amount *amount, struct profalloc_amount part)
{
    amount->bytes = GREATER(amount->bytes - part.bytes, 0);
    amount->count = GREATER(amount->count - part.count, 0);
    amount->samples -= LESSER(amount->samples, part.samples);
}

static void subtract_leaks(const struct profalloc_usage *from, struct profalloc_usage part)
{
    struct profalloc_usage *usage = (struct profalloc_usage *)from;
    subtract(&usage->unreachable, part.unreachable);
    subtract(&usage->directly_unreachable, part.directly_unreachable);
}

static void set_site_aside(const struct profalloc_snapshot *saved,
                           const struct profalloc_site *site)
{
    for (size_t i = 0; i < site->part_count; i++) {
        const struct profalloc_part *part = site->parts[i];
        subtract_leaks(part->type->usage, *part->usage);
        subtract_leaks(part->thread->usage, *part->usage);
        subtract_leaks(part->usage, *part->usage);
    }
    subtract_leaks(saved->total, *site->usage);
    subtract_leaks(site->usage, *site->usage);
}

/* The sites have only requested bytes, so the rounding of what goes stays with what is left. */
static struct chunk_count remainder_of(struct chunk_count all, struct profalloc_amount before,
                                       struct profalloc_amount after)
{
    uint64_t bytes = (uint64_t)LESSER(before.bytes - after.bytes, (double)all.bytes);
    return (struct chunk_count){ after.samples != 0 ? all.bytes - bytes : 0,
                                 LESSER(after.samples, all.chunks) };
}

void ignore_in_saved(const struct profalloc_snapshot *saved, const char *path)
{
    struct profalloc_scan *scan = (struct profalloc_scan *)saved->scan;
    const struct profalloc_usage before = *saved->total;
    if (!has_ignore_rules() || scan->unreachable.chunks == 0)
        return;
    if (before.unreachable.samples < scan->unreachable.chunks)
        FAIL("cannot set leaks aside in ", path, ": only ", UNSIGNED(before.unreachable.samples),
             " of its ", UNSIGNED(scan->unreachable.chunks),
             " leaks have a stack; give the flag to profalloc run, or save it with --rate 1");
    for (size_t i = 0; i < saved->site_count; i++) {
        if (is_ignored(saved->sites[i]->stack))
            set_site_aside(saved, saved->sites[i]);
    }
    for (size_t i = 0; saved->total->directly_unreachable.samples == 0 && i < saved->site_count;
         i++)
        set_site_aside(saved, saved->sites[i]);
    struct chunk_count left =
        remainder_of(scan->unreachable, before.unreachable, saved->total->unreachable);
    bool has_matched = left.chunks != scan->unreachable.chunks;
    scan->ignored.bytes += scan->unreachable.bytes - left.bytes;
    scan->ignored.chunks += scan->unreachable.chunks - left.chunks;
    scan->unreachable = left;
    /* A file does not tell which cycles a rule matches. */
    scan->cycle_count = has_matched ? 0 : scan->cycle_count;
    scan->directly_unreachable =
        remainder_of(scan->directly_unreachable, before.directly_unreachable,
                     saved->total->directly_unreachable);
    /* Only the direct leaks that are left are surely the program's own. */
    if (has_matched)
        scan->perhaps_ignored_bytes =
            left.bytes -
            (uint64_t)LESSER(saved->total->directly_unreachable.bytes, (double)left.bytes);
}
