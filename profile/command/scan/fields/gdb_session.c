/* Runs shapes.py in gdb, on one module's file. gdb never sees the process. Both sides write lines
 * of words with tabs between. The questions are
 *
 *     variable ADDRESS NAME
 *     class NAME
 *     site SIZE PLACES
 *     main
 *
 * and after a line "ready" come
 *
 *     answer QUESTION SHAPE IS_ARRAY IS_GUESS VARIABLE
 *     local SHAPE IS_ON_STACK VARIABLE
 *     untyped                                                      the file has only lines
 *     shape SHAPE SIZE LARGEST_SIZE IS_NODE NAME
 *     slot OFFSET COUNT STRIDE TARGET FLAGS OWNER MEMBER TYPE      of the last shape
 *
 * The answers come from the target's debug information, so none of their numbers is trusted. */
#include "profile/command/command.h"
#include "profile/command/names/names.h"
#include "profile/command/scan/fields/shapes.h"
#include "profile/inspect/symbols/languages.h"
#include "profile/inspect/symbols/tools/tool.h"
#include "profile/support/parse.h"

/* The assembler finds the file from the root of the repository. */
extern INTERNAL const char shapes_script[];
__asm__(".pushsection .rodata\n.globl shapes_script\n.hidden shapes_script\nshapes_script:\n"
        ".incbin \"profile/command/scan/fields/shapes.py\"\n.byte 0\n.popsection");

/* The script, a zero and the questions come on standard input. It has 10 s, once gdb has loaded. */
static const char start_script[] =
    "python import sys; "
    "script, text = sys.stdin.buffer.read().decode(errors='replace').split('\\0'); "
    "exec(script); answer_all(text.split('\\n')[:-1], 10)";

struct session {
    struct shape_catalog *catalog;
    struct arena *scratch;
    const struct list *questions;
    struct map shapes_by_number;
    struct shape *last_shape;
};

static void write_input(struct writer *input, const void *context)
{
    const struct list *questions = context;
    pfa_write_bytes(input, shapes_script, strlen(shapes_script) + 1);
    for (size_t i = 0; i < questions->count; i++) {
        const char *line = ((const struct question *)questions->items[i])->line;
        write_text(input, strchr(line, '\n') ? "" : line);
        write_char(input, '\n');
    }
}

static const char *take_word(char **line)
{
    const char *word = strsep(line, "\t");
    return word ? word : "";
}

static uint64_t take_number(char **line)
{
    const char *word = take_word(line);
    return scan_number(&word, 10);
}

/* NULL for an empty word. */
static const char *take_name(struct session *session, char **line)
{
    const char *word = take_word(line);
    return *word ? allocated((void *)pfa_plain_type_name(session->catalog->analysis->arena, word))
                 : NULL;
}

/* A shape may be mentioned before it is described. NULL for 0, and once there are too many. */
static struct shape *take_shape(struct session *session, char **line)
{
    struct list *shapes = &session->catalog->shapes;
    uint64_t number = take_number(line);
    if (number == 0 || shapes->count == UINT16_MAX)
        return NULL;
    struct shape *shape =
        item_for(session->scratch, &session->shapes_by_number, number, sizeof *shape);
    if (shape->number == 0) {
        append(session->scratch, shapes, shape);
        shape->number = (uint16_t)shapes->count;
    }
    return shape;
}

static void read_answer(struct session *session, char *line)
{
    uint64_t number = take_number(&line);
    if (number >= session->questions->count)
        return;
    struct finding *finding = ((struct question *)session->questions->items[number])->finding;
    finding->shape = take_shape(session, &line);
    finding->is_array = take_number(&line);
    finding->is_guess = take_number(&line);
    finding->variable = take_name(session, &line);
}

static void read_local(struct session *session, char *line)
{
    struct finding *local = NEW(session->scratch, struct finding, 1);
    local->shape = take_shape(session, &line);
    local->is_on_stack = take_number(&line);
    local->variable = take_name(session, &line);
    local->is_guess = true;
    if (local->shape)
        append(session->scratch, &session->catalog->locals, local);
}

static void read_shape(struct session *session, char *line)
{
    struct shape *shape = session->last_shape = take_shape(session, &line);
    if (!shape)
        return;
    shape->size = take_number(&line);
    shape->largest_size = take_number(&line);
    shape->is_node = take_number(&line);
    shape->name = take_name(session, &line);
}

static void read_slot(struct session *session, char *line)
{
    struct shape *shape = session->last_shape;
    struct slot *slot = NEW(session->scratch, struct slot, 1);
    slot->offset = take_number(&line);
    slot->count = take_number(&line);
    slot->stride = take_number(&line);
    slot->target = take_shape(session, &line);
    slot->flags = (unsigned)take_number(&line);
    if (!shape || slot->stride == 0)
        return;
    const char *owner = take_word(&line), *member = take_word(&line), *type = take_word(&line);
    if (*member)
        slot->field = find_field(session->catalog, owner, member, type);
    shape->links_to_itself |= slot->target == shape;
    append(session->scratch, &shape->slots, slot);
}

static enum gdb_outcome read_output(struct session *session, char *output)
{
    bool is_ready = false;
    for (char *line; output && (line = take_line(&output));) {
        const char *kind = take_word(&line);
        if (!is_ready)
            is_ready = strcmp(kind, "ready") == 0;
        else if (strcmp(kind, "untyped") == 0)
            return GDB_LACKS_TYPES;
        else if (strcmp(kind, "answer") == 0)
            read_answer(session, line);
        else if (strcmp(kind, "local") == 0)
            read_local(session, line);
        else if (strcmp(kind, "shape") == 0)
            read_shape(session, line);
        else if (strcmp(kind, "slot") == 0)
            read_slot(session, line);
    }
    return is_ready ? GDB_ANSWERED : GDB_FAILED;
}

static enum gdb_outcome run_gdb(struct session *session, const struct elf_file *file)
{
    const char *path = pfa_find_tool(session->scratch, "gdb");
    if (!path)
        return GDB_IS_MISSING;
    /* No file of commands is read, neither the user's nor one that the module names. */
    const char *arguments[] = { path,
                                "-nx",
                                "-batch",
                                "-iex",
                                "set auto-load off",
                                "-iex",
                                "set debuginfod enabled off",
                                "-ex",
                                start_script,
                                PROCESS_FILE_PATH,
                                NULL };
    struct tool_run run = { arguments, .write_input = write_input, .context = session->questions };
    pfa_hand_over(&run, file, file->common);
    char *output;
    pfa_run_tool(session->scratch, &run, &output);
    pfa_take_back(&run, file);
    return read_output(session, output);
}

enum gdb_outcome ask_gdb(struct shape_catalog *catalog, const struct loaded_module *module,
                         const struct list *questions)
{
    struct session session = { catalog, &catalog->analysis->scratch, .questions = questions };
    struct module_files files = open_best_files(&module->copy, module->naming, session.scratch);
    const struct elf_file *file = files.debug ? files.debug : files.loaded;
    enum gdb_outcome outcome =
        file && file->has_lines ? run_gdb(&session, file) : GDB_LACKS_DEBUG_INFORMATION;
    pfa_close_module_files(files);
    return outcome;
}
