#include "mistakes.h"

#include <vector>

int main()
{
    std::vector<int> numbers{ 7 };
    const char *first = unseen(numbers.data());
    numbers.push_back(8);
    printf("%d\n", *reinterpret_cast<const int *>(first));
}
