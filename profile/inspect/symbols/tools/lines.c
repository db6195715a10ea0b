/* Speaks addr2line's protocol. Each answer is the address, and then two lines for each function
 * there, innermost first: its name, and file:line. */
#include "profile/inspect/symbols/tools/lines.h"

#include "profile/inspect/symbols/paths.h"
#include "profile/inspect/symbols/tools/tool.h"
#include "profile/support/complain.h"
#include "profile/support/options.h"
#include "profile/support/scan.h"

#include <unistd.h>

#define UNKNOWN "??"

enum { MOST_FRAMES_PER_PLACE = 256 };

struct questions {
    struct places places;
    unsigned repeats;
};

struct line_tools pfa_find_line_tools(struct arena *arena)
{
    const char *chosen = pfa_options.symbolizer;
    /* addr2line 2.40 is second because it gives some lines of DWARF 5 headers the wrong file. */
    if (!chosen) {
        return (struct line_tools){ { pfa_find_tool(arena, "llvm-symbolizer"),
                                      pfa_find_tool(arena, "addr2line") } };
    }
    const char *path = pfa_find_tool(arena, chosen);
    static atomic_flag has_complained = ATOMIC_FLAG_INIT;
    if (!path && *chosen && !atomic_flag_test_and_set(&has_complained)) {
        COMPLAIN(STDERR_FILENO, "PROFALLOC_SYMBOLIZER=", chosen,
                 " is not a program that can be run, so stacks have no files or lines");
    }
    return (struct line_tools){ { path } };
}

static void write_questions(struct writer *input, const void *context)
{
    const struct questions *questions = context;
    for (size_t i = 0; i < questions->places.count * questions->repeats; i++) {
        write_text(input, "0x");
        pfa_write_hex(input, questions->places.items[i / questions->repeats]->offset, 1);
        write_char(input, '\n');
    }
    /* The start of its answer shows that the one before is whole. */
    write_text(input, "0x0\n");
}

static bool is_address_line(const char *text, uint64_t *address)
{
    if (!starts_with(text, "0x"))
        return false;
    text += strlen("0x");
    *address = scan_number(&text, 16);
    return *text == '\n';
}

/* `location` is file:line, perhaps followed by " (discriminator 2)". */
static bool parse_frame(const char *function, const char *location, struct names *names,
                        struct source_frame *frame)
{
    const char *colon = strrchr(location, ':');
    if (!colon)
        return false;
    const char *digits = colon + 1;
    *frame = (struct source_frame){ .line = (uint32_t)scan_number(&digits, 10) };
    if (*function && strcmp(function, UNKNOWN) != 0)
        frame->symbol = pfa_text_set_add(names->arena, &names->symbols, function, strlen(function));
    /* Line 0 is code that has no one line. "?" is a guess from the symbol table. */
    if (colon[1] == '?' || starts_with(location, UNKNOWN ":")) {
        frame->line = 0;
        return true;
    }
    struct text_entry *file =
        pfa_text_set_add(names->arena, &names->files, location, (size_t)(colon - location));
    if (file && !file->value)
        file->value = pfa_tidy_path(names->arena, file->text);
    frame->file = file;
    return true;
}

static void keep_frames(struct place *place, const struct source_frame *frames, size_t count,
                        struct arena *arena)
{
    struct source_frame outer = frames[count - 1];
    /* Without debug information for the place, a tool offers the nearest symbol, right or not. */
    if (!outer.file)
        return;
    if (place->outer.symbol)
        outer.symbol = place->outer.symbol;
    struct source_frame *inlined =
        count > 1 ? ARENA_NEW(arena, struct source_frame, count - 1) : NULL;
    place->outer = outer;
    place->inlined = inlined ? memcpy(inlined, frames, (count - 1) * sizeof *frames) : NULL;
    place->inlined_count = inlined ? count - 1 : 0;
}

/* Returns how many frames the answer has: 0 if it is garbled, and -1 if it is missing or cut. */
static int parse_answer(char **cursor, uint64_t offset, struct names *names,
                        struct source_frame *frames)
{
    uint64_t address;
    if (!is_address_line(*cursor, &address) || address != offset)
        return -1;
    take_line(cursor);
    int count = 0;
    bool is_sound = true;
    while (!is_address_line(*cursor, &address)) {
        const char *function = take_line(cursor);
        if (!function)
            return -1;
        const char *location = is_address_line(*cursor, &address) ? NULL : take_line(cursor);
        is_sound = is_sound && location && count < MOST_FRAMES_PER_PLACE &&
                   parse_frame(function, location, names, &frames[count++]);
    }
    return is_sound ? count : 0;
}

/* Returns whether every question was answered. */
static bool parse_answers(struct arena *scratch, char *text, struct questions questions,
                          struct names *names)
{
    struct source_frame *frames = ARENA_NEW(scratch, struct source_frame, MOST_FRAMES_PER_PLACE);
    if (!frames)
        return false;
    for (size_t i = 0; i < questions.places.count; i++) {
        struct place *place = questions.places.items[i];
        int count = 0;
        for (unsigned repeat = 0; repeat < questions.repeats; repeat++)
            count = parse_answer(&text, place->offset, names, frames);
        if (count < 0)
            return false;
        if (count > 0)
            keep_frames(place, frames, (size_t)count, names->arena);
    }
    return true;
}

void pfa_find_lines(struct arena *scratch, struct line_tools *tools, const struct elf_file *file,
                    struct places places, struct names *names)
{
    for (size_t i = 0; i < COUNT_OF(tools->paths); i++) {
        const char *path = tools->paths[i];
        if (!path)
            continue;
        bool is_llvm = strstr(base_name(path), "llvm-symbolizer") != NULL;
        const char *arguments[] = { path,
                                    "-a",
                                    "-f",
                                    "-i",
                                    "-e",
                                    PROCESS_FILE_PATH,
                                    is_llvm ? "--output-style=GNU" : NULL,
                                    "--no-demangle",
                                    NULL };
        /* The first time that addr2line meets an inlined C++ function without a mangled name, it
         * gives the name of the function around it. */
        struct questions questions = { places, .repeats = is_llvm ? 1 : 2 };
        struct tool_run run = { arguments, file->descriptor, write_questions, &questions };
        char *answers;
        bool is_stuck = pfa_run_tool(scratch, &run, &answers) == PROCESS_TIMED_OUT;
        if (is_stuck)
            tools->paths[i] = NULL;
        if (answers && parse_answers(scratch, answers, questions, names))
            return;
    }
}
