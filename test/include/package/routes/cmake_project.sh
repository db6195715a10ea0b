#!/bin/bash
# Builds the project that install_test.c builds with find_package, but with FetchContent.
# shellcheck source=test/include/package/routes/newcomer.sh
. "$(dirname "$0")/newcomer.sh"

url=$(publish)
cp -r test/include/package/consumer "$scratch/project"
cd "$scratch"
cat >project/fetch.cmake <<EOF
include(FetchContent)
FetchContent_Declare(profalloc GIT_REPOSITORY $url GIT_TAG main SOURCE_SUBDIR include/package)
FetchContent_MakeAvailable(profalloc)
EOF
sed -i 's/^find_package.*/include(fetch.cmake)/' project/CMakeLists.txt

# -O0 takes a third of the time. The other flags are a project's own, which would break the library.
CFLAGS='-O0 -g0 -std=c99 -Wpedantic -Werror' cmake -S project -B out -DCMAKE_BUILD_TYPE=Debug >log
cmake --build out --parallel 2 >log 2>errors || fail "$(cat errors)"
[ ! -s errors ] || fail "the build warns: $(cat errors)"

for kind in shared static; do
    expect "profalloc::$kind" "$(out/$kind 2>&1)" ' in hold_memory'
    expect "profalloc::$kind, without a call" \
        "$(PROFALLOC_OUTPUT=stderr out/indirect_$kind 2>&1)" '123456 byte'
done

cmake --build out --parallel 2 --target profalloc_command >log
expect "the command" "$(out/bin/profalloc run -- out/indirect_shared 2>&1)" '^ +121 KiB '

cmake --build out >log
! grep -E 'Building|Linking' log || fail "a second build is not idle"
cmake --install out --prefix installed >log
expect "an install has the library" "$(find installed -type f)" '/libprofalloc.so.1$'
