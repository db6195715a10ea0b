#include "mistakes.h"

int main(void)
{
    static char *kept;
    kept = new_text(10);
    kept[10] = 1;
    puts(unseen(kept));
}
