#include "mistakes.h"

int main(void)
{
    char *text = new_text(8 << 20), *stale = unseen(text);
    free(text);
    stale[5 << 20] = 1;
    puts(unseen(stale));
}
