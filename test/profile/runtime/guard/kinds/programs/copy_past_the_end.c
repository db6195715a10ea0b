#include "mistakes.h"

int main(void)
{
    char *text = new_text(100);
    memset(unseen(text + 7), 0, (size_t)unseen((void *)200));
    puts(text);
    free(text);
}
