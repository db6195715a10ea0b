/* Speaks addr2line's protocol. Each answer is the address, and then two lines for each function
 * there, innermost first: its name, and file:line. */
#include "profile/inspect/symbols/tools/tool.h"

#include "profile/inspect/symbols/paths.h"
#include "profile/support/options.h"
#include "profile/support/parse.h"
#include "profile/support/writer.h"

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
    /* The first tool's lines are the better ones. */
    if (place->outer.line != 0 && count == place->inlined_count + 1) {
        for (size_t i = 0; i < place->inlined_count; i++) {
            struct source_frame *frame = (struct source_frame *)&place->inlined[i];
            frame->symbol = frame->symbol ? frame->symbol : frames[i].symbol;
        }
    }
    if (place->outer.line != 0)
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

static bool has_some_line(struct places places)
{
    for (size_t i = 0; i < places.count; i++) {
        if (places.items[i]->outer.line != 0)
            return true;
    }
    return false;
}

static bool has_unnamed_frame(struct places places)
{
    for (size_t i = 0; i < places.count; i++) {
        for (size_t level = 0; level < places.items[i]->inlined_count; level++) {
            if (!places.items[i]->inlined[level].symbol)
                return true;
        }
    }
    return false;
}

static bool ask_tool(struct arena *scratch, const char **path, const struct elf_file *file,
                     struct places places, struct names *names)
{
    bool is_llvm = strstr(base_name(*path), "llvm-symbolizer") != NULL;
    const char *arguments[] = { *path,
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
    struct tool_run run = { arguments, .write_input = write_questions, .context = &questions };
    pfa_hand_over(&run, file, file->common && !is_llvm);
    char *answers;
    if (pfa_run_tool(scratch, &run, &answers) == PROCESS_TIMED_OUT)
        *path = NULL;
    pfa_take_back(&run, file);
    return answers && parse_answers(scratch, answers, questions, names);
}

void pfa_find_lines(struct arena *scratch, struct line_tools *tools, const char *module_path,
                    const struct elf_file *file, struct places places, struct names *names)
{
    bool was_asked = false, is_answered = false;
    for (size_t i = 0; i < COUNT_OF(tools->paths); i++) {
        if (!tools->paths[i])
            continue;
        was_asked = true;
        is_answered = ask_tool(scratch, &tools->paths[i], file, places, names);
        /* llvm-symbolizer 14 answers as if there were no lines where zstd has packed them, and
         * knows no name that dwz has moved. */
        if (is_answered && (!file->has_packed_lines || has_some_line(places)) &&
            !(file->common && has_unnamed_frame(places)))
            return;
    }
    static atomic_flag has_complained = ATOMIC_FLAG_INIT;
    bool is_explained =
        is_answered ? file->has_packed_lines : pfa_tools_lose_privileges && geteuid() == 0;
    if (was_asked && is_explained && !has_some_line(places) &&
        !atomic_flag_test_and_set(&has_complained))
        COMPLAIN(STDERR_FILENO, "no symbolizer gave the lines of ", module_path,
                 is_answered ? ": its debug sections are packed; install binutils 2.40 or later"
                             : "; check that one works for the user nobody, as whom root runs it");
}
