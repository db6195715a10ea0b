/* Numbers as people read them. Each is returned by value, so its text lasts until the end of the
 * statement: SAY(out, WHOLE(bytes), " bytes (", HUMAN_SIZE(bytes), ")\n"); */
#pragma once

#include "profile/support/writer.h"

struct figure {
    char text[48]; /* the longest number and unit, and a few words before them */
};

struct figure pfa_figure_unsigned(uint64_t value);
struct figure pfa_figure_hex(uint64_t value);
struct figure pfa_figure_whole(double value);
struct figure pfa_figure_size(double bytes);
struct figure pfa_figure_duration(double seconds);
struct figure pfa_figure_time(double seconds);

#define UNSIGNED(value) pfa_figure_unsigned(value).text     /* 1500 */
#define HEX(value) pfa_figure_hex(value).text               /* 0x5dc */
#define WHOLE(value) pfa_figure_whole(value).text           /* -1500 */
#define HUMAN_SIZE(bytes) pfa_figure_size(bytes).text       /* 1.46 KiB */
#define DURATION(seconds) pfa_figure_duration(seconds).text /* 25 min */
#define TIME(seconds) pfa_figure_time(seconds).text         /* 1500.000000 s */

/* Rounded down, as AddressSanitizer does. A share of nothing is 0. */
unsigned pfa_percent(double part, double whole);

/* The nearest whole number to the magnitude. */
uint64_t pfa_round(double value);

/* Writes each string in turn. */
#define SAY(out, ...) pfa_say(out, (const char *const[]){ __VA_ARGS__, NULL })
void pfa_say(struct writer *out, const char *const *texts);
