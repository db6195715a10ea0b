/* Puts a message together and writes it. */
#include "profile/support/writer.h"

/* Most lines fit, and then reach a shared stderr in one piece. */
enum { LINE_CAPACITY = 512, DELETE = 0x7f };

void pfa_complain(int descriptor, const char *const *pieces)
{
    char buffer[LINE_CAPACITY];
    struct writer out = pfa_writer_to_descriptor(descriptor, buffer, sizeof buffer);
    write_text(&out, "profalloc: ");
    for (; *pieces; pieces++) {
        for (const char *next = *pieces; *next; next++) {
            if ((unsigned char)*next < ' ' || *next == DELETE)
                write_char(&out, '?');
            else
                write_char(&out, *next);
        }
    }
    write_char(&out, '\n');
    pfa_writer_flush(&out);
}
