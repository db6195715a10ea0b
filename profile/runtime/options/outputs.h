/* Output paths: the endings that pick a format, and the patterns that PROFALLOC_OUTPUT lists.
 *
 * In a pattern, %p is the process id, %n a sequence number, and %% and %, are those characters.
 * %{123} is nothing in process 123, and a dot and the process id in any other. That is how a
 * process tells its descendants, through the environment, that they are not the first. */
#pragma once

#include "profile/report/formats.h"

#define KNOWN_ENDINGS ".txt, .html, .pb.gz, .folded or .json"

/* From an ending, with or without its dot. */
enum format pfa_format_named(const char *name);
/* Devices such as /dev/stdout and /dev/fd/3 have no ending, and take text. */
enum format pfa_format_of_path(const char *path);
bool pfa_is_device_path(const char *path);

enum { MOST_OUTPUTS = 8 };

/* One item of a list. It points into the list, so it is not terminated. */
struct pattern {
    const char *text;
    size_t length;
    size_t stem_length; /* before the ending */
    enum format format;
    bool is_stderr;
    bool is_device; /* stderr too: every process shares it */
    bool is_numbered;
    bool names_process;
};

/* A comma ends a pattern only after a known ending, so names may hold commas.
 * Returns how many there are, or 0 if the list is not valid. */
size_t pfa_patterns_split(const char *list, struct pattern patterns[MOST_OUTPUTS]);

/* Rewrites a valid list so that it means the same from any folder, and so that only `process_id`
 * uses a path as given. `home` stands for a leading ~, and may be NULL. Doing it twice changes
 * nothing more. Returns false with errno. */
bool pfa_patterns_anchor(const char *list, int process_id, const char *home, char *result,
                         size_t capacity);

/* Returns false if the path does not fit. */
bool pfa_pattern_expand(const struct pattern *pattern, int process_id, uint64_t number, char *path,
                        size_t capacity);

/* A writer that fills `text`. pfa_text_end terminates it, and returns false if it did not fit. */
struct writer pfa_text_begin(char *text, size_t capacity);
bool pfa_text_end(struct writer *writer);
