#include "mistakes.h"

int main(void)
{
    char *text = unseen(realloc(new_text(64), 32));
    text[40] = 1;
    puts(unseen(text));
    free(text);
}
