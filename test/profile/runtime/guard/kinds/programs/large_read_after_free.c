#include "mistakes.h"

int main(void)
{
    char *text = new_text(100000), *stale = unseen(text);
    memcpy(stale + 90000, text, 7);
    free(text);
    puts(stale + 90000);
}
