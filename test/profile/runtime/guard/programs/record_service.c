/* record_service SIZE N   One allocation in 200 is a record of that size, and one record in N is
 *                         read after its free. Runs until it is ended.
 * record_service heap     Builds a known heap with a leak, for its profile to be compared. */
#include "test/profile/runtime/guard/kinds/programs/mistakes.h"

#define APART __attribute__((noinline))

static APART void handle_request(void)
{
    free(unseen(new_text(48)));
}

static APART void handle_record(size_t size, int is_faulty)
{
    char *record = memset(unseen(malloc(size)), 1, size), *stale = unseen(record);
    free(unseen(record));
    if (is_faulty)
        (void)*(volatile char *)(stale + 8);
}

struct node {
    struct node *next;
};

static APART struct node *make_list(size_t size, int count)
{
    struct node *list = NULL;
    for (int i = 0; i < count; i++) {
        struct node *node = (struct node *)unseen(realloc(malloc(8), size));
        node->next = list;
        list = node;
    }
    return list;
}

static struct node *volatile lists[3];

int main(int count, char **arguments)
{
    if (count == 3) {
        size_t size = strtoul(arguments[1], NULL, 10);
        unsigned long period = 200 * strtoul(arguments[2], NULL, 10);
        for (unsigned long i = 1;; i++) {
            if (i % 200 == 0)
                handle_record(size, i % period == 0);
            else
                handle_request();
        }
    }
    lists[0] = make_list(300, 500);
    lists[1] = make_list(100000, 20);
    lists[2] = make_list(40, 30);
    lists[2] = make_list(3000000, 1);
    handle_record(5000000, 0);
}
