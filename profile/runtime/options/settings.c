/* What each setting accepts. */
#include "profile/runtime/options/settings.h"

#include "profile/record/unwind/stack_depot.h"
#include "profile/runtime/options/outputs.h"
#include "profile/runtime/options/values.h"

_Static_assert(LARGEST_STACK_DEPTH == 256 && MOST_OUTPUTS == 8, "the messages below quote these");

enum { SHORTEST_INTERVAL = NANOSECONDS_PER_SECOND / 1000, MOST_KEPT_FILES = 100000 };
enum { MOST_GUARDED = 4000000 };

#define ON_OR_OFF "on or off (or 1, 0, yes, no, true, false)"

static bool means_off(const char *text)
{
    bool is_on;
    return pfa_parse_switch(text, &is_on) && !is_on;
}

static bool parse_output(const char *text, struct options *options)
{
    struct pattern patterns[MOST_OUTPUTS];
    if (pfa_patterns_split(text, patterns) == 0)
        return false;
    options->output = text;
    return true;
}

static bool parse_peak_output(const char *text, struct options *options)
{
    struct pattern patterns[MOST_OUTPUTS];
    size_t count = pfa_patterns_split(text, patterns);
    for (size_t i = 0; i < count; i++) {
        if (patterns[i].is_device || patterns[i].is_numbered)
            return false;
    }
    if (count != 0)
        options->peak_output = text;
    return count != 0;
}

static bool parse_sample_rate(const char *text, struct options *options)
{
    if (means_off(text))
        options->sample_rate = 0;
    else if (!pfa_parse_size(text, &options->sample_rate))
        return false;
    options->has_sample_rate = true;
    return true;
}

static bool parse_signal(const char *text, struct options *options)
{
    if (!means_off(text))
        return pfa_parse_signal(text, &options->signal);
    options->signal = 0;
    return true;
}

static bool parse_interval(const char *text, struct options *options)
{
    uint64_t interval = 0;
    if (!means_off(text) && !pfa_parse_duration(text, &interval))
        return false;
    if (interval != 0 && interval < SHORTEST_INTERVAL)
        return false;
    options->interval = interval;
    return true;
}

static bool parse_stack_depth(const char *text, struct options *options)
{
    uint64_t depth;
    if (!pfa_parse_number(text, &depth) || depth == 0 || depth > LARGEST_STACK_DEPTH)
        return false;
    options->stack_depth = (unsigned)depth;
    return true;
}

static bool parse_seed(const char *text, struct options *options)
{
    if (!pfa_parse_number(text, &options->seed))
        return false;
    options->has_seed = true;
    return true;
}

static bool parse_symbolizer(const char *text, struct options *options)
{
    options->symbolizer = means_off(text) ? "" : text;
    return true;
}

static bool parse_huge_pages(const char *text, struct options *options)
{
    return pfa_parse_switch(text, &options->uses_huge_pages);
}

static bool parse_report_at_exit(const char *text, struct options *options)
{
    bool is_on;
    if (!pfa_parse_switch(text, &is_on))
        return false;
    options->skips_exit_report = !is_on;
    return true;
}

/* 0 is refused, since it could mean all files or none. */
static bool parse_keep(const char *text, struct options *options)
{
    uint64_t count = 0;
    if (!pfa_spells(text, strlen(text), "all") &&
        (!pfa_parse_number(text, &count) || count == 0 || count > MOST_KEPT_FILES))
        return false;
    options->kept_files = (unsigned)count;
    return true;
}

static bool parse_wrappers(const char *text, struct options *options)
{
    options->wrappers = text;
    return true;
}

static bool parse_guard_word(const char *word, struct guard_options *guard)
{
    size_t length = strlen(word), name_length = strlen("limit=");
    uint64_t limit;
    bool is_on;
    if (pfa_parse_switch(word, &is_on))
        guard->mode = is_on ? GUARD_ON : GUARD_OFF;
    else if (pfa_spells(word, length, "all"))
        guard->mode = GUARD_ALL;
    else if (pfa_spells(word, length, "abort"))
        guard->aborts = true;
    else if (pfa_spells(word, length, "underflow"))
        guard->watches_starts = true;
    else if (length > name_length && pfa_spells(word, name_length, "limit=") &&
             pfa_parse_number(word + name_length, &limit) && limit != 0 && limit <= MOST_GUARDED)
        guard->limit = (uint32_t)limit;
    else
        return false;
    return true;
}

/* "abort" alone means "on,abort". */
static bool parse_guard(const char *text, struct options *options)
{
    struct guard_options guard = { .mode = GUARD_ON };
    for (size_t length; *(text += strspn(text, ", ")); text += length) {
        char word[32] = "";
        length = strcspn(text, ", ");
        if (length >= sizeof word || !parse_guard_word(memcpy(word, text, length), &guard))
            return false;
    }
    if (guard.limit != 0 && guard.mode != GUARD_ALL)
        return false;
    options->guard = guard;
    return true;
}

static bool parse_run_log(const char *text, struct options *options)
{
    uint64_t process_id;
    if (!pfa_scan_digits(&text, &process_id) || process_id > INT_MAX || *text != ':')
        return false;
    options->run_process_id = (int)process_id;
    options->run_log = text + 1;
    return true;
}

const struct setting pfa_settings[SETTING_COUNT] = {
    [SETTING_OUTPUT] = { "PROFALLOC_OUTPUT",
                         "stderr, or up to 8 paths that end in " KNOWN_ENDINGS
                         " and use % only in %p, %n or %%",
                         parse_output },
    [SETTING_SAMPLE_RATE] = { "PROFALLOC_SAMPLE_RATE",
                              "a number of bytes below 2^64, such as 4096, 512k or 1MiB "
                              "(1 records every allocation, 0 none)",
                              parse_sample_rate },
    [SETTING_SIGNAL] = { "PROFALLOC_SIGNAL",
                         "a signal that can be caught and that no fault, pipe or child raises, "
                         "such as RTMIN+1, USR2, SIGUSR2 or 12",
                         parse_signal },
    [SETTING_INTERVAL] = { "PROFALLOC_INTERVAL",
                           "a time of 1ms or more, such as 30, 30s, 500ms, 5m or 1h30m",
                           parse_interval },
    [SETTING_PEAK_OUTPUT] = { "PROFALLOC_PEAK_OUTPUT",
                              "up to 8 paths that end in " KNOWN_ENDINGS
                              " and use % only in %p or %%",
                              parse_peak_output },
    [SETTING_STACK_DEPTH] = { "PROFALLOC_STACK_DEPTH", "a number of frames from 1 to 256",
                              parse_stack_depth },
    [SETTING_SEED] = { "PROFALLOC_SEED", "a whole number below 2^64, such as 42", parse_seed },
    [SETTING_SYMBOLIZER] = { "PROFALLOC_SYMBOLIZER", "the name or path of a program, or none",
                             parse_symbolizer },
    [SETTING_HUGE_PAGES] = { "PROFALLOC_HUGE_PAGES", ON_OR_OFF, parse_huge_pages },
    [SETTING_REPORT_AT_EXIT] = { "PROFALLOC_REPORT_AT_EXIT", ON_OR_OFF, parse_report_at_exit },
    [SETTING_KEEP] = { "PROFALLOC_KEEP", "a number of files from 1 to 100,000, or all",
                       parse_keep },
    [SETTING_WRAPPERS] = { "PROFALLOC_WRAPPERS", "names of functions, separated by commas",
                           parse_wrappers },
    [SETTING_GUARD] = { "PROFALLOC_GUARD",
                        "on, all or off, then any of ,abort and ,underflow; and after all, "
                        ",limit=N with N from 1 to 4000000",
                        parse_guard },
    [SETTING_RUN_LOG] = { "PROFALLOC_RUN_LOG", "only what `profalloc run` sets", parse_run_log },
};
