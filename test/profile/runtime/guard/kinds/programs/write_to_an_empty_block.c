#include "mistakes.h"

int main(void)
{
    char *block = unseen(malloc((size_t)unseen(NULL)));
    block[1] = 1;
    free(unseen(block));
    puts("intact");
}
