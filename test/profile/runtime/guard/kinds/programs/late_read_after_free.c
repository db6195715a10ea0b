#include "mistakes.h"

int main(void)
{
    char *text = new_text(48), *stale = unseen(text);
    free(text);
    for (int i = 0; i < 3000; i++)
        free(new_text(48));
    puts(stale);
}
