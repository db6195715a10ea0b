#include "mistakes.h"

int main(void)
{
    char *text = new_text(48);
    volatile char before = text[-1];
    (void)before;
    puts(text);
    free(text);
}
