# A user's project, which links each program against each installed target.
cmake_minimum_required(VERSION 3.13)
project(consumer C CXX)
find_package(profalloc 1.0 REQUIRED)
add_compile_definitions(_GNU_SOURCE)

add_executable(shared threaded.cc)
target_link_libraries(shared profalloc::profalloc -pthread)

add_executable(static threaded.c)
target_link_libraries(static profalloc::static -pthread -static)

add_executable(indirect_shared indirect.c)
target_link_libraries(indirect_shared profalloc::profalloc)
target_link_options(indirect_shared PRIVATE LINKER:--as-needed)

add_executable(indirect_static indirect.c)
target_link_libraries(indirect_static profalloc::static)
