/* Outputs have the patterns, formats and whole-or-nothing files of the library's own reports. */
#include "profile/command/query/query.h"

#include "profile/command/attach/open.h"
#include "profile/report/formats.h"
#include "profile/runtime/dump/dump.h"
#include "profile/runtime/options/outputs.h"
#include "profile/runtime/options/values.h"

#include <errno.h>
#include <sys/stat.h>

void add_output(const char **list, const char *argument)
{
    const char *value = pfa_trim(checked(strdup(argument)));
    struct pattern patterns[MOST_OUTPUTS];
    if (strcmp(value, "-") == 0 || strcasecmp(value, "stdout") == 0)
        value = "/dev/stdout";
    *list = *list ? new_text("%s,%s", *list, value) : value;
    if (pfa_patterns_split(value, patterns) == 0 || pfa_patterns_split(*list, patterns) == 0)
        GIVE_UP("bad --output \"", argument, "\": expected ",
                pfa_settings[SETTING_OUTPUT].accepted);
}

/* Returns 0 or an errno. */
static int write_format(const struct profalloc_snapshot *snapshot, format_function *format,
                        int descriptor)
{
    static char buffer[64 * KIB];
    struct arena scratch = { 0 };
    struct writer out = pfa_writer_to_descriptor(descriptor, buffer, sizeof buffer);
    format(&out, snapshot, &scratch);
    int error = scratch.has_failed ? ENOMEM : pfa_writer_flush(&out);
    pfa_arena_free(&scratch);
    return error;
}

/* A reader such as head may leave when it has seen enough. */
static void check_written(int error, const char *what)
{
    if (error != 0 && error != EPIPE)
        GIVE_UP("cannot write ", what, ": ", strerror(error));
}

void print_format(const struct profalloc_snapshot *snapshot, format_function *format,
                  int descriptor)
{
    check_written(write_format(snapshot, format, descriptor), "the report");
}

static struct report_source short_report_source;

static void format_short_report(struct writer *out, const struct profalloc_snapshot *snapshot,
                                struct arena *scratch)
{
    pfa_write_short_report(out, snapshot, scratch, short_report_source);
}

void print_short_report(const struct profalloc_snapshot *snapshot, const char *source)
{
    static const enum report_subject subjects[] = { [SOURCE_PROCESS] = REPORT_OF_PROCESS,
                                                    [SOURCE_CORE] = REPORT_OF_CORE,
                                                    [SOURCE_SAVED] = REPORT_OF_FILE };
    short_report_source = (struct report_source){ subjects[source_kind_of(source)], source };
    print_format(snapshot, format_short_report, STDOUT_FILENO);
}

static void protect_inputs(const char *path, const char *const *inputs)
{
    struct stat output, input;
    for (; *inputs && stat(path, &output) == 0 && S_ISREG(output.st_mode); inputs++) {
        if (stat(*inputs, &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino)
            GIVE_UP("-o would replace ", *inputs, ", which is being read: give another name");
    }
}

static void write_file(const struct profalloc_snapshot *snapshot, format_function *format,
                       const char *path)
{
    struct destination destination;
    int error = pfa_destination_open(&destination, path);
    if (error == 0)
        error = pfa_destination_close(&destination,
                                      write_format(snapshot, format, destination.descriptor));
    check_written(error, path);
}

void write_outputs(const struct profalloc_snapshot *snapshot, const char *list,
                   const char *const *inputs)
{
    static char anchored[VALUE_CAPACITY], paths[MOST_OUTPUTS][PATH_MAX];
    struct pattern patterns[MOST_OUTPUTS];
    int process_id = (int)snapshot->process_id;
    if (!pfa_patterns_anchor(list, process_id, getenv("HOME"), anchored, sizeof anchored))
        GIVE_UP("cannot make a full path of ", list, ": ", strerror(errno));
    size_t count = pfa_patterns_split(anchored, patterns);
    for (size_t i = 0; i < count; i++) {
        if (!pfa_pattern_expand(&patterns[i], process_id, 1, paths[i], PATH_MAX))
            check_written(ENAMETOOLONG, list);
        protect_inputs(paths[i], inputs);
    }
    for (size_t i = 0; i < count; i++) {
        if (patterns[i].is_stderr)
            print_format(snapshot, function_of_format(patterns[i].format), STDERR_FILENO);
        else
            write_file(snapshot, function_of_format(patterns[i].format), paths[i]);
        if (!patterns[i].is_device)
            TELL("wrote ", paths[i]);
    }
}
