/* A C program that loads each named plugin with RTLD_LOCAL, and then runs each one's main. */
#include <dlfcn.h>
#include <stdio.h>

int main(int count, char **arguments)
{
    for (int i = 1; i < count; i++) {
        if (!dlopen(arguments[i], RTLD_NOW | RTLD_LOCAL)) {
            puts(dlerror());
            return 1;
        }
    }
    int status = 0;
    for (int i = 1; i < count && status == 0; i++) {
        int (*plugin_main)(int, char **) = dlsym(dlopen(arguments[i], RTLD_NOW), "main");
        status = plugin_main(1, arguments + i);
    }
    return status;
}
