#!/bin/bash
# Compiles the allocator and a C++ program, and prints the checksums of the code.
set -euo pipefail

for source in "$SOURCE_TREE"/alloc/heap/*.c; do
    gcc -O2 -D_GNU_SOURCE -I"$SOURCE_TREE" -I"$SOURCE_TREE/include" -S "$source"
done
g++ -O1 -x c++ - -o program <<'END'
#include <iostream>
#include <regex>
int main() { std::cout << std::regex_replace("a1b22", std::regex("[0-9]+"), "<$&>") << '\n'; }
END
./program
sha256sum ./*.s program
