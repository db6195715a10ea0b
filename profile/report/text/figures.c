/* Rounds numbers and picks their units. */
#include "profile/report/text/figures.h"

enum { MICROSECONDS_PER_SECOND = 1000000 };

struct unit {
    double size;
    const char *name;
};

/* Every figure fits, so the writer needs no sink. */
static struct writer writer_for(struct figure *figure)
{
    return (struct writer){ .buffer = figure->text, .capacity = sizeof figure->text - 1 };
}

uint64_t pfa_round(double value)
{
    double rounded = __builtin_fabs(value) + 0.5;
    return rounded < 0x1p64 ? (uint64_t)rounded : UINT64_MAX;
}

unsigned pfa_percent(double part, double whole)
{
    /* From the figures as printed, so that a reader's own division agrees. */
    double numerator = (double)pfa_round(part), denominator = (double)pfa_round(whole);
    return denominator == 0 ? 0 : (unsigned)LESSER(numerator * 100 / denominator, 100);
}

struct figure pfa_figure_unsigned(uint64_t value)
{
    struct figure figure = { 0 };
    struct writer out = writer_for(&figure);
    pfa_write_unsigned(&out, value);
    return figure;
}

struct figure pfa_figure_hex(uint64_t value)
{
    struct figure figure = { 0 };
    struct writer out = writer_for(&figure);
    write_text(&out, "0x");
    pfa_write_hex(&out, value, 1);
    return figure;
}

/* `scale` is 1 for no decimals, 10 for one, and so on. */
static struct figure decimal(double value, uint64_t scale, const char *unit)
{
    struct figure figure = { 0 };
    struct writer out = writer_for(&figure);
    uint64_t scaled = pfa_round(value * (double)scale);
    if (value < 0 && scaled != 0)
        write_char(&out, '-');
    pfa_write_unsigned(&out, scaled / scale);
    if (scale > 1)
        write_char(&out, '.');
    for (uint64_t place = scale / 10; place != 0; place /= 10)
        write_char(&out, (char)('0' + scaled / place % 10));
    write_text(&out, unit);
    return figure;
}

/* Three significant digits of the largest unit that fits. A whole number shows no decimals. */
static struct figure in_best_unit(double value, const struct unit *units, size_t count)
{
    const struct unit *unit = units;
    while (unit + 1 < units + count && __builtin_fabs(value) >= unit[1].size - unit->size / 2)
        unit++;
    value /= unit->size;
    uint64_t scale = unit == units || (double)pfa_round(value) == __builtin_fabs(value) ? 1 : 100;
    while (scale > 1 && pfa_round(value * (double)scale) >= 1000)
        scale /= 10;
    return decimal(value, scale, unit->name);
}

struct figure pfa_figure_whole(double value)
{
    return decimal(value, 1, "");
}

struct figure pfa_figure_size(double bytes)
{
    static const struct unit units[] = { { 1, " B" },        { 0x1p10, " KiB" }, { 0x1p20, " MiB" },
                                         { 0x1p30, " GiB" }, { 0x1p40, " TiB" }, { 0x1p50, " PiB" },
                                         { 0x1p60, " EiB" } };
    /* Whole bytes, as in a saved profile: shares of 49 KiB can add up to 50,175.99999. */
    double magnitude = __builtin_fabs(bytes);
    double whole = magnitude < 0x1p52 ? (double)pfa_round(magnitude) : magnitude;
    return in_best_unit(bytes < 0 ? -whole : whole, units, COUNT_OF(units));
}

struct figure pfa_figure_duration(double seconds)
{
    static const struct unit units[] = { { 1e-9, " ns" }, { 1e-6, " us" }, { 1e-3, " ms" },
                                         { 1, " s" },     { 60, " min" },  { 3600, " h" },
                                         { 86400, " d" } };
    return in_best_unit(seconds, units, COUNT_OF(units));
}

struct figure pfa_figure_time(double seconds)
{
    return decimal(seconds, MICROSECONDS_PER_SECOND, " s");
}

void pfa_say(struct writer *out, const char *const *texts)
{
    for (; *texts; texts++)
        write_text(out, *texts);
}
