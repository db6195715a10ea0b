#include "mistakes.h"

int main(void)
{
    char *text = new_text(48);
    text[48] = 'x';
    printf("%c\n", unseen(text)[48]);
    free(text);
}
