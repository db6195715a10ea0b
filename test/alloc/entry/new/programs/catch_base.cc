// Catches new's failure without naming bad_alloc, so a static runtime leaves that class out.
#include <cstdint>
#include <cstdio>
#include <exception>

int main()
{
    volatile std::size_t impossible = SIZE_MAX / 8;
    try {
        std::printf("%p\n", operator new(impossible));
    } catch (const std::exception &error) {
        std::puts(error.what());
    }
    return 0;
}
