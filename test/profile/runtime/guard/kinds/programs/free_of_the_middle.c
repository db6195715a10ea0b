#include "mistakes.h"

int main(void)
{
    char *text = new_text(48);
    free(unseen(text + 16));
    puts(text);
    free(text);
}
