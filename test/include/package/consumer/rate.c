/* Prints the rate in force. */
#include <inttypes.h>
#include <profalloc.h>
#include <stdio.h>

int main(void)
{
    printf("%" PRIu64, profalloc_get_sample_rate());
    return 0;
}
