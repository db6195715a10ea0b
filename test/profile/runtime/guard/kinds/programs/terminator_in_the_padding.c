#include "mistakes.h"

int main(void)
{
    char *text = unseen(calloc(6, 1));
    strcpy(text, unseen("intact"));
    puts(text);
    free(text);
}
