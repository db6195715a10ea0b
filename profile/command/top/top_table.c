/* The figures have fixed columns. The command and the source line share what is left. */
#include "profile/command/top/round.h"

#include "profile/command/command.h"
#include "profile/report/text/escaping.h"
#include "profile/report/text/figures.h"
#include "profile/runtime/options/outputs.h"

#define FIGURES "%*s %-*s %5s %6s %5s %6s %5s"
enum { FIGURES_WIDTH = 1 + 6 + 7 + 6 + 7 + 6, WIDEST_USER = 10, WIDEST_COMMAND = 48, GAP = 2 };
/* Lines above and below the rows. */
enum { OTHER_LINES = 3, TEXT_CAPACITY = KIB };

struct text {
    char bytes[TEXT_CAPACITY];
};

struct layout {
    FILE *out;
    size_t width;
    const char *line_end;
    int id_width, user_width;
    size_t command_width, line_width;
};

/* As top and ls -h have it: 512K, 1.5G, +37M. */
static struct figure short_size(double bytes, bool has_sign)
{
    static const char units[] = "KMGTPE";
    struct figure figure = { "0" };
    double size = __builtin_fabs(bytes) / KIB;
    const char *unit = units;
    for (; size >= 999.5 && unit[1]; unit++)
        size /= KIB;
    if (size >= 0.5)
        (void)snprintf(figure.text, sizeof figure.text, "%s%.*f%c",
                       bytes < 0  ? "-"
                       : has_sign ? "+"
                                  : "",
                       size < 9.95 && unit != units, size, *unit);
    return figure;
}

/* From U+1100 on a character may take two columns, and is counted so. */
static size_t columns_of(char byte)
{
    unsigned char value = (unsigned char)byte;
    return (value & 0xc0) == 0x80 ? 0 : value >= 0xe1 ? 2 : 1;
}

static size_t width_of(const char *text)
{
    size_t width = 0;
    while (*text)
        width += columns_of(*text++);
    return width;
}

/* A text that does not fit ends in +, as in top. */
static struct text fitted(struct text text, size_t width)
{
    if (width_of(text.bytes) <= width)
        return text;
    char *end = text.bytes;
    for (size_t used = 0; (used += columns_of(*end)) < width;)
        end++;
    stpcpy(end, width != 0 ? "+" : "");
    return text;
}

static struct text escaped(const char *raw, void (*write)(struct writer *, const char *))
{
    struct text text;
    char *start = checked(strndup(raw, TEXT_CAPACITY / sizeof "\\xNN"));
    struct writer out = pfa_text_begin(text.bytes, sizeof text.bytes);
    write(&out, start);
    pfa_text_end(&out);
    free(start);
    return text;
}

static void print_line(const struct layout *layout, char *line)
{
    struct text text;
    (void)snprintf(text.bytes, sizeof text.bytes, "%s", line);
    (void)fputs(fitted(text, layout->width).bytes, layout->out);
    (void)fputs(layout->line_end, layout->out);
    free(line);
}

/* The function gives way to the file and line. */
static char *source_line(const struct top_row *row, size_t width)
{
    enum { SHORTEST_FUNCTION = 4 };
    struct text place = escaped(row->place, pfa_write_name);
    size_t taken = *place.bytes ? width_of(place.bytes) + 1 : 0;
    if (taken != 0 && width < taken + SHORTEST_FUNCTION)
        return new_text("%s", place.bytes);
    return new_text("%s%s%s",
                    fitted(escaped(row->function, pfa_write_short_function), width - taken).bytes,
                    taken != 0 ? " " : "", place.bytes);
}

static void print_columns(const struct layout *layout, char *figures, const char *command,
                          const char *line)
{
    struct text cut = fitted(escaped(command, pfa_write_name), layout->command_width);
    print_line(layout,
               new_text("%s  %s%*s%s", figures, cut.bytes,
                        (int)(layout->command_width - width_of(cut.bytes) + GAP), "", line));
    free(figures);
}

static void print_row(const struct layout *layout, const struct top_row *row)
{
    char share[16] = "-";
    if (row->limit_share != 0)
        (void)snprintf(share, sizeof share, "%.0f%%", 100 * row->limit_share);
    char *line = source_line(row, layout->line_width);
    print_columns(
        layout,
        new_text(FIGURES, layout->id_width, WHOLE(row->process_id), layout->user_width,
                 fitted(escaped(row->user, pfa_write_name), (size_t)layout->user_width).bytes,
                 short_size(row->resident, false).text, short_size(row->resident_change, true).text,
                 row->has_heap ? short_size(row->live, false).text : "?",
                 row->has_heap ? short_size(row->live_change, true).text : "?", share),
        row->command, line);
    free(line);
}

static void choose_widths(struct layout *layout, const struct round *round, size_t shown)
{
    size_t id = strlen("PID"), user = strlen("USER"), command = strlen("COMMAND"), line = 0;
    for (size_t i = 0; i < shown; i++) {
        const struct top_row *row = round->rows.items[i];
        id = GREATER(id, strlen(WHOLE(row->process_id)));
        user = GREATER(user, strlen(row->user));
        command = GREATER(command, width_of(escaped(row->command, pfa_write_name).bytes));
        line = GREATER(line, strlen(row->function) + 1 + strlen(row->place));
    }
    layout->id_width = (int)id;
    layout->user_width = (int)LESSER(user, WIDEST_USER);
    size_t used = id + (size_t)layout->user_width + FIGURES_WIDTH + GAP + GAP;
    size_t left = GREATER(layout->width, used) - used;
    size_t share = GREATER(GREATER(left / 3, left - LESSER(line, left)), strlen("COMMAND"));
    layout->command_width = LESSER(LESSER(command, WIDEST_COMMAND), share);
    layout->line_width = GREATER(left, layout->command_width) - layout->command_width;
}

void print_round(FILE *out, const struct round *round, struct screen_size size, bool is_refreshed)
{
    /* What is written in the last column would be cleared with the rest of the line. */
    struct layout layout = { .out = out,
                             .width = size.width - is_refreshed,
                             .line_end = is_refreshed ? "\033[K\n" : "\n" };
    size_t count = round->rows.count;
    size_t shown = LESSER(count, GREATER(size.height, OTHER_LINES) - OTHER_LINES);
    choose_widths(&layout, round, shown);
    char *growth = round->seconds > 0
                       ? new_text("Growth is over the last %s.", DURATION(round->seconds))
                       : new_text("Measuring growth.");
    print_line(&layout, new_text("%zu process(es) on profalloc. %s%s", count, growth,
                                 is_refreshed ? " q quits." : ""));
    free(growth);
    print_columns(&layout,
                  new_text(FIGURES, layout.id_width, "PID", layout.user_width, "USER", "RSS",
                           "GROWTH", "HEAP", "GROWTH", "LIMIT"),
                  "COMMAND", "LINE");
    for (size_t i = 0; i < shown; i++)
        print_row(&layout, round->rows.items[i]);
    layout.line_end = is_refreshed ? "\033[J" : "\n";
    char *hidden = shown < count ? new_text("%zu more. ", count - shown) : NULL;
    const char *problem = round->first_problem;
    print_line(&layout, new_text("%s%zu do not run on profalloc, and %zu could not be read%s%s",
                                 hidden ? hidden : "", round->foreign_count,
                                 round->unreadable_count, problem ? "; " : ".",
                                 problem ? escaped(problem, pfa_write_name).bytes : ""));
    free(hidden);
}
