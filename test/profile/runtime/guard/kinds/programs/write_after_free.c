#include "mistakes.h"

int main(void)
{
    char *text = new_text(48), *stale = unseen(text);
    free(text);
    stale[0] = 'I';
    puts(unseen(stale));
}
