/* Whatever the heap and the samples' luck, a report's rows add up to its totals, and its figures
 * keep their order. This reads the text as a person would. */
#include "test/profile/report/text/reading.h"
#include "test/support/support.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { SEEDS = 12, SCANNED_SEEDS = 3, MOST_COLUMNS = 16, LEAST_TABLES = 12 };

/* As printed, it stands for anything within `error` of `value`. */
struct number {
    double value, error;
};

struct column {
    const char *heading;
    size_t end; /* cells are aligned to the right */
    struct number sum;
};

static const char *report;

#define require(condition, line) \
    if (!(condition))            \
    fail_msg("not %s, at\n%s\nin\n%s", #condition, line, report)

static bool is_one_of(const char *word, const char *words)
{
    return strstr(words, formatted("|%s|", word)) != NULL;
}

static struct number number_of(const char *text)
{
    static const struct {
        const char *name;
        double size;
    } units[] = { { " KiB", 0x1p10 }, { " MiB", 0x1p20 }, { " GiB", 0x1p30 }, { " ns", 1e-9 },
                  { " us", 1e-6 },    { " ms", 1e-3 },    { " s", 1 },        { " min", 60 } };
    char *unit;
    double value = strtod(text + (*text == '~'), &unit);
    for (size_t i = 0; i < sizeof units / sizeof *units; i++) {
        if (strncmp(unit, units[i].name, strlen(units[i].name)) == 0)
            return (struct number){ value * units[i].size, fabs(value) * units[i].size / 200 };
    }
    return (struct number){ value, 0.5 };
}

static bool is_at_most(struct number a, struct number b)
{
    return a.value - a.error <= b.value + b.error;
}

static bool is_equal(struct number a, struct number b)
{
    return is_at_most(a, b) && is_at_most(b, a);
}

static const char *after(const char *text, const char *start)
{
    return between(text, start, "\n") + strlen(start);
}

/* Two spaces part the cells. */
static const char *cell_ending_at(const char *line, size_t end)
{
    size_t start = end;
    require(strlen(line) >= end, line);
    while (start > 2 && strncmp(&line[start - 2], "  ", 2) != 0)
        start--;
    return formatted("%.*s", (int)(end - start), line + start);
}

static size_t read_headings(const char *line, struct column *columns)
{
    size_t count = 0;
    for (size_t end = 2; line[end] && count < MOST_COLUMNS; end++) {
        if (line[end - 1] != ' ' && strncmp(&line[end], "  ", 2) == 0)
            columns[count++] = (struct column){ cell_ending_at(line, end), .end = end };
    }
    return count;
}

static void check_row(const char *line, const struct column *columns, size_t count)
{
    static const char *const ordered[][2] = { { "Mean age", "Oldest" },
                                              { "Smallest", "Largest" },
                                              { "Live bytes", "Allocated" },
                                              { "Still live", "Allocated" } };
    bool is_change = is_one_of(columns[0].heading, "|Change|Growth|");
    for (size_t i = 0; i < count; i++) {
        struct number own = number_of(cell_ending_at(line, columns[i].end));
        require(is_change || own.value >= 0, line);
        if (strcmp(columns[i].heading, "+/-") == 0 && !is_change)
            require(is_at_most(own, number_of(cell_ending_at(line, columns[i - 1].end))), line);
        for (size_t j = 0; j < count; j++) {
            for (size_t k = 0; k < sizeof ordered / sizeof *ordered; k++) {
                if (!strcmp(columns[i].heading, ordered[k][0]) &&
                    !strcmp(columns[j].heading, ordered[k][1]))
                    require(is_at_most(own, number_of(cell_ending_at(line, columns[j].end))), line);
            }
        }
    }
}

static void check_total(const char *line, const struct column *columns, size_t count)
{
    const char *live = after(report, "\nLive:       ");
    for (size_t i = 0; i < count; i++) {
        const char *heading = columns[i].heading;
        struct number total = number_of(cell_ending_at(line, columns[i].end));
        if (is_one_of(heading, "|Live|Live bytes|Allocated|At peak|Change|Growth|Still "
                               "live|Pinned|Count|Size|Instances|Bytes|"))
            require(is_equal(columns[i].sum, total), line);
        if (!is_one_of(heading, "|Live|Live bytes|"))
            continue;
        require(is_equal(total, number_of(live)), line);
        const char *margin = strstr(between(live, " bytes (", ")"), "+/- ");
        if (margin)
            require(number_of(cell_ending_at(line, columns[i + 1].end)).value ==
                        number_of(margin + strlen("+/- ")).value,
                    line);
    }
}

/* Returns the sum of the first column. */
static struct number check_table(const char *text)
{
    struct column columns[MOST_COLUMNS] = { 0 };
    char *rest = (char *)formatted("%s", text);
    size_t count = read_headings(strsep(&rest, "\n"), columns);
    for (const char *line; (line = strsep(&rest, "\n")) && *line == ' ';) {
        if (strstr(line, "of that, "))
            continue;
        check_row(line, columns, count);
        if (strstr(line, "--total--")) {
            check_total(line, columns, count);
            break;
        }
        for (size_t i = 0; i < count; i++) {
            struct number own = number_of(cell_ending_at(line, columns[i].end));
            columns[i].sum.value += own.value;
            columns[i].sum.error += own.error;
        }
    }
    return columns[0].sum;
}

/* The table under a caption; nothing if there is none. */
static struct number sum_under(const char *caption)
{
    const char *found = strstr(report, caption);
    return found ? check_table(between(found + strlen(caption), " ", "\n\n"))
                 : (struct number){ 0 };
}

static void check_report(void)
{
    size_t tables = 0;
    for (const char *total = report; (total = strstr(total, "--total--")); total++, tables++) {
        const char *start = total;
        while (start[-1] != '\n' || start[0] == ' ')
            start--;
        start = strchr(start, '\n') + 1;
        check_table(between(start, " ", "\n\n"));
    }
    require(tables >= LEAST_TABLES, "");

    struct number live = number_of(after(report, "\nLive:       "));
    struct number peak = number_of(after(report, "\nPeak:       "));
    require(is_at_most(live, peak), "");
    require(is_at_most(peak, number_of(after(report, "\nAllocated:  "))), "");
    require(is_equal(peak, number_of(after(report, "==\n\nPeak: "))), "");
    if (strstr(report, " is in use (live)"))
        require(is_equal(sum_under("The lines that allocated it:\n"), live), "");
    if (strstr(report, "The heap peaked"))
        require(is_equal(sum_under("The lines that held it then:\n"), peak), "");
}

static void every_report_adds_up(void **state)
{
    static const char *const rates[] = { "", "", "16k", "1" };
    for (int seed = 1; seed <= SEEDS; seed++) {
        report = RUN_OK(.program = BUILT("test/profile/report/text/programs/random_heap"),
                        .arguments = { formatted("%d", seed) },
                        .environment = { formatted("PROFALLOC_SEED=%d", seed),
                                         "PROFALLOC_SYMBOLIZER=none",
                                         formatted("PROFALLOC_SAMPLE_RATE=%s", rates[seed % 4]),
                                         "PROFALLOC_OUTPUT=stderr" })
                     .errors;
        check_report();
    }
}

static void the_leaking_lines_add_up_to_the_leak(void **state)
{
    if (is_emulated())
        skip();
    for (int seed = 1; seed <= SCANNED_SEEDS; seed++) {
        report =
            RUN_OK(.shell =
                       "$BUILD/profalloc run --leaks --symbolizer none -o $SCRATCH/heap.txt -- "
                       "$BUILD/test/profile/report/text/programs/random_heap $1; cat "
                       "$SCRATCH/heap.txt",
                   .arguments = { formatted("%d", seed) },
                   .environment = { formatted("PROFALLOC_SEED=%d", seed) })
                .output;
        check_report();
        struct number direct = sum_under("The lines that allocated them:\n"),
                      indirect = sum_under("points to it:\n");
        struct number leaked = number_of(after(report, "\n\n"));
        require(leaked.value > 0, "");
        require(is_equal(
                    (struct number){ direct.value + indirect.value, direct.error + indirect.error },
                    leaked),
                "");
        require(is_at_most(leaked, number_of(after(report, "\nLive:       "))), "");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_report_adds_up),
        cmocka_unit_test(the_leaking_lines_add_up_to_the_leak),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
