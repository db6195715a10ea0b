#include "mistakes.h"

int main(void)
{
    char *text = new_text(48);
    volatile char past = text[48];
    (void)past;
    puts(text);
    free(text);
}
