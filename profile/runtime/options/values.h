/* Reads values as people type them. Letter case and the locale play no part.
 * Each parser takes trimmed text, and on failure returns false and leaves its result alone. */
#pragma once

#include "alloc/base/base.h"

/* Cuts white space off both ends, in place. */
char *pfa_trim(char *text);

/* Whether the `length` bytes at `text` are `word`, in any letter case. */
bool pfa_spells(const char *text, size_t length, const char *word);

/* Reads plain digits and moves past them. Fails if there are none, or too many for 64 bits. */
bool pfa_scan_digits(const char **cursor, uint64_t *number);

/* 1000, 1,000, 1_000 or 0x3e8. */
bool pfa_parse_number(const char *text, uint64_t *number);
/* A number, 512k, 512 KiB or 1.5MB. Every unit is a power of 1024. */
bool pfa_parse_size(const char *text, uint64_t *bytes);
/* 30, 30s, 0.5 s, 250ms, 5 minutes or 1h30m. */
bool pfa_parse_duration(const char *text, uint64_t *nanoseconds);
/* USR2, SIGUSR2, 12 or RTMIN+3. Refuses signals that cannot be caught, or that failures raise. */
bool pfa_parse_signal(const char *text, int *signal);
/* on, yes, true, 1 and their opposites. */
bool pfa_parse_switch(const char *text, bool *is_on);
