#include "mistakes.h"

int main(void)
{
    char *text = new_text(48), *stale = unseen(text);
    text = unseen(realloc(text, 49));
    puts(stale);
    free(text);
}
