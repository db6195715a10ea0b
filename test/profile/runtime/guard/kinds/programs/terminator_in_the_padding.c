#include "mistakes.h"

int main(void)
{
    char *text = unseen(calloc(6, 1));
    strcpy(text, unseen("intact")); /* NOLINT(clang-analyzer-security.*) */
    puts(text);
    free(text);
}
