/* Where the writes of a report end. A packet socket shows each write as one message. */
#include "profile/support/writer.h"
#include "test/support/support.h"

#include <limits.h>
#include <sys/socket.h>
#include <unistd.h>

enum { REPEATS = 8 };

static void check_writes(const char *piece, const char *ending)
{
    static char buffer[32 * KIB], message[sizeof buffer];
    int sockets[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET, 0, sockets), 0);
    struct whole_lines lines;
    pfa_start_whole_lines(&lines, sockets[0], buffer, sizeof buffer);
    for (int i = 0; i < REPEATS; i++)
        write_text(&lines.out, piece);
    pfa_flush_whole_lines(&lines);
    close(sockets[0]);

    size_t total = 0;
    for (ssize_t size; (size = read(sockets[1], message, sizeof message)) > 0;) {
        assert_in_range(size, strlen(ending), PIPE_BUF);
        assert_memory_equal(message + size - strlen(ending), ending, strlen(ending));
        for (ssize_t i = 0; i < size; i++)
            assert_int_equal(message[i], piece[total++ % strlen(piece)]);
    }
    assert_int_equal(total, REPEATS * strlen(piece));
    close(sockets[1]);
}

static void a_site_stays_with_its_stack(void **state)
{
    check_writes(formatted("%0900d\n%0900d\n%0900d\n\n", 1, 2, 3), "3\n\n");
}

static void a_long_paragraph_is_split_between_lines(void **state)
{
    check_writes(formatted("%03000d\n", 1), "1\n");
}

static void a_line_too_long_for_one_write_loses_nothing(void **state)
{
    check_writes(formatted("%05000d\n", 1), "");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_site_stays_with_its_stack),
        cmocka_unit_test(a_long_paragraph_is_split_between_lines),
        cmocka_unit_test(a_line_too_long_for_one_write_loses_nothing),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
