#include "mistakes.h"

int main(void)
{
    char *text = new_text(48), *stale = unseen(text);
    free(text);
    text = realloc(stale, 96);
    puts(text);
    free(text);
}
