/* A user's service, which holds memory in its own code and in a library of its own. With IS_LIBRARY
 * defined, this is that library. */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MIB = 1 << 20 };

extern void *volatile sessions;
void open_sessions(void);

#ifdef IS_LIBRARY
void *volatile sessions;

static void grow_session_table(void)
{
    sessions = calloc(24, MIB);
}

void open_sessions(void)
{
    grow_session_table();
}
#else
static char *volatile catalog;

static void load_catalog(void)
{
    catalog = malloc(48 * (size_t)MIB);
    if (catalog)
        memset(catalog, 1, 48 * (size_t)MIB);
}

int main(int count, char **arguments)
{
    (void)arguments;
    load_catalog();
    open_sessions();
    if (count > 1)
        pause();
    return 0;
}
#endif
