#include "mistakes.h"

int main()
{
    delete unseen(new char[48]);
    puts("intact");
}
