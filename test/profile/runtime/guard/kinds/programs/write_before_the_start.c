#include "mistakes.h"

int main(void)
{
    char *text = new_text(48);
    text[-1] = 1;
    puts(unseen(text));
    free(text);
}
