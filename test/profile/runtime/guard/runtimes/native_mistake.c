/* A library that reads a block after its free, under the name that each runtime calls. */
#include "test/profile/runtime/guard/kinds/programs/mistakes.h"

int read_after_free(void);
int Java_Host_mistake(void) __attribute__((alias("read_after_free")));
void *napi_register_module_v1(void *environment, void *exports);

int read_after_free(void)
{
    char *text = new_text(48), *stale = unseen(text);
    free(text);
    return *stale;
}

void *napi_register_module_v1(void *environment, void *exports)
{
    return read_after_free() == 'i' ? exports : NULL;
}
