#include "mistakes.h"

int main(void)
{
    char *block = unseen(aligned_alloc(8192, 8192));
    block[8192] = 1;
    printf("%zu\n", (size_t)unseen(block) % 8192);
    free(block);
}
