#include "mistakes.h"

int main(void)
{
    char *text = new_text(10);
    volatile char past = text[10];
    (void)past;
    puts(text);
    free(text);
}
