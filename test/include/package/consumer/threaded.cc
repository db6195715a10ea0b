// A user's C++ program: a second thread holds memory, and the first prints the profile.
#include <profalloc.h>
#include <thread>

static char *volatile held;

static void hold_memory()
{
    held = new char[123456];
}

int main()
{
    std::thread(hold_memory).join();
    profalloc_print_profile(100);
    profalloc_print_threads(0);
    return 0;
}
