/* Prints the library's clock, with the plugin that its argument names in the vDSO's place. */
#include "alloc/base/kernel.h"

#include <dlfcn.h>
#include <stdio.h>
#include <sys/auxv.h>

static Dl_info vdso;

unsigned long getauxval(unsigned long type)
{
    return type == AT_SYSINFO_EHDR ? (uintptr_t)vdso.dli_fbase : 0;
}

int main(int count, char **arguments)
{
    return !dladdr(dlsym(dlopen(arguments[1], RTLD_NOW), VDSO_CLOCK_NAME), &vdso) ||
           printf("%llu", (unsigned long long)pfa_read_clock(CLOCK_MONOTONIC)) < 0;
}
