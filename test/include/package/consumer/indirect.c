/* Allocates only through libc, so it names nothing that the library defines. */
#include <stdio.h>

int main(void)
{
    char *text;
    return asprintf(&text, "%123455s", "") < 0;
}
