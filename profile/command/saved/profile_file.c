/* Gets a file's bytes, as UTF-8. */
#include "profile/command/saved/profile_file.h"

#include "profile/command/command.h"

#include <errno.h>
#include <iconv.h>
#include <stdio.h>
#include <string.h>

#define FIRST_CAPACITY (64 * KIB)
#define SIZE_LIMIT (2048 * MIB)

struct contents {
    char *bytes; /* with room for a final zero */
    size_t size;
};

/* Returns 0 or an errno. */
static int read_all(FILE *file, bool wants_json, struct contents *contents)
{
    for (size_t capacity = FIRST_CAPACITY; capacity <= SIZE_LIMIT; capacity *= 2) {
        contents->bytes = checked(realloc(contents->bytes, capacity + 1));
        contents->size +=
            fread(contents->bytes + contents->size, 1, capacity - contents->size, file);
        if (ferror(file))
            return errno;
        /* The start of a large file that is no JSON is enough to say what it is. */
        if (feof(file) || (wants_json && !memchr(contents->bytes, '{', FIRST_CAPACITY)))
            return 0;
    }
    return EFBIG;
}

/* Windows PowerShell saves so. What cannot be converted is left out, and so reads as cut short. */
static int convert_utf16(struct contents *contents)
{
    if (contents->size < 2 || (memcmp(contents->bytes, "\xff\xfe", 2) != 0 &&
                               memcmp(contents->bytes, "\xfe\xff", 2) != 0))
        return 0;
    iconv_t converter = iconv_open("UTF-8", "UTF-16");
    if (converter == (iconv_t)-1)
        return errno;
    size_t room = contents->size / 2 * 3;
    char *converted = checked(malloc(room + 1)), *in = contents->bytes, *out = converted;
    iconv(converter, &in, &contents->size, &out, &room);
    iconv_close(converter);
    free(contents->bytes);
    *contents = (struct contents){ converted, (size_t)(out - converted) };
    return 0;
}

static char *read_utf8(const char *path, bool wants_json, size_t *size)
{
    FILE *file = strcmp(path, "-") == 0 ? stdin : fopen(path, "re");
    if (!file)
        return NULL;
    struct contents contents = { 0 };
    int error = read_all(file, wants_json, &contents);
    if (file != stdin)
        fclose(file);
    if (error != 0 || (error = convert_utf16(&contents)) != 0) {
        free(contents.bytes);
        errno = error;
        return NULL;
    }
    contents.bytes[ *size = contents.size] = '\0';
    return contents.bytes;
}

char *read_text_file(const char *path, size_t *size)
{
    return read_utf8(path, false, size);
}

const struct profalloc_snapshot *load_saved_profile(const char *path, struct arena *arena,
                                                    struct problem *problem)
{
    size_t size;
    char *text = read_utf8(path, true, &size);
    if (!text) {
        snprintf(problem->text, sizeof problem->text, "%s; give a readable .json profile%s",
                 strerror(errno), errno == EFBIG ? " of less than 2 GiB" : "");
        return NULL;
    }
    const struct profalloc_snapshot *snapshot = read_profile(text, size, arena, problem);
    free(text);
    return snapshot;
}
