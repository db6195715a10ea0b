/* A trivial process: prints its peak RSS in KiB. stdio makes its few allocations. */
#include <stdio.h>
#include <string.h>

int main(void)
{
    static const char label[] = "VmHWM:";
    char line[256];
    FILE *status = fopen("/proc/self/status", "r");
    while (status && fgets(line, sizeof line, status)) {
        if (strncmp(line, label, strlen(label)) == 0)
            return fputs(line + strlen(label), stdout) == EOF;
    }
    return 1;
}
