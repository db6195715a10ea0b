#include "mistakes.h"

int main(void)
{
    char *text = new_text(100000);
    text[100000] = 1;
    puts(unseen(text));
    free(text);
}
