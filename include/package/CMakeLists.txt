# For FetchContent and add_subdirectory. The Makefile builds the library, and the installed
# package's own file defines profalloc::profalloc and profalloc::static.
cmake_minimum_required(VERSION 3.13...3.25)

file(STRINGS ../profalloc.h version REGEX "^#define PROFALLOC_VERSION_")
string(REGEX MATCHALL "[0-9]+" version "${version}")
list(JOIN version . version)
project(profalloc VERSION ${version} LANGUAGES C)

set(PROFALLOC_SAMPLE_RATE "" CACHE STRING "The library's own sample rate in bytes, such as 512k")

if(CMAKE_GENERATOR STREQUAL "Unix Makefiles")
    set(make "$(MAKE)") # shares the jobs of the make that runs it
else()
    find_program(PROFALLOC_MAKE NAMES gmake make NO_CMAKE_FIND_ROOT_PATH)
    if(NOT PROFALLOC_MAKE)
        message(FATAL_ERROR "profalloc needs GNU make to build")
    endif()
    cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
    set(make "${PROFALLOC_MAKE}" -j${cores})
endif()

list(JOIN CMAKE_C_COMPILER_LAUNCHER " " compiler)
string(APPEND compiler " '${CMAKE_C_COMPILER}' ${CMAKE_C_COMPILER_ARG1}")
if(CMAKE_C_COMPILER_TARGET AND CMAKE_C_COMPILE_OPTIONS_TARGET)
    string(APPEND compiler " ${CMAKE_C_COMPILE_OPTIONS_TARGET}${CMAKE_C_COMPILER_TARGET}")
endif()
if(CMAKE_SYSROOT)
    string(APPEND compiler " '--sysroot=${CMAKE_SYSROOT}'")
endif()

set(run_make "${CMAKE_CURRENT_SOURCE_DIR}/build_in.sh" "${PROJECT_BINARY_DIR}/tree" "${compiler}"
    "${CMAKE_C_FLAGS} " ${make} "AR='${CMAKE_AR}'" "PROFALLOC_SAMPLE_RATE=${PROFALLOC_SAMPLE_RATE}")
set(built "${PROJECT_BINARY_DIR}/tree/build")
set(libdir "${PROJECT_BINARY_DIR}/lib")
set(MAJOR ${PROJECT_VERSION_MAJOR})
set(SHARED_FILE libprofalloc.so.${MAJOR})

# It runs in every build, since only the Makefile knows the sources.
add_custom_target(profalloc_libraries
    COMMAND ${run_make} build/libprofalloc.so build/libprofalloc.a
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${built}/${SHARED_FILE}"
        "${built}/libprofalloc.a" "${libdir}"
    BYPRODUCTS "${libdir}/${SHARED_FILE}" "${libdir}/libprofalloc.a"
    COMMENT "Making profalloc"
    VERBATIM)

# On request only. The command finds the library beside itself.
set(bindir "${CMAKE_BINARY_DIR}/bin")
add_custom_target(profalloc_command
    COMMAND ${run_make} build/profalloc
    COMMAND "${CMAKE_COMMAND}" -E make_directory "${bindir}"
    COMMAND "${CMAKE_COMMAND}" -E create_symlink "${built}/profalloc" "${bindir}/profalloc"
    COMMENT "Making the profalloc command"
    VERBATIM)
add_dependencies(profalloc_command profalloc_libraries)

configure_file(../profalloc.h include/profalloc.h COPYONLY)
set(INCLUDEDIR_FROM_LIBDIR ../include)
configure_file(profalloc-config.cmake.in lib/cmake/profalloc/profalloc-config.cmake @ONLY)
include("${libdir}/cmake/profalloc/profalloc-config.cmake")
foreach(target profalloc::profalloc profalloc::static)
    set_target_properties(${target} PROPERTIES IMPORTED_GLOBAL TRUE)
    add_dependencies(${target} profalloc_libraries)
endforeach()

# An installed program that links profalloc::profalloc needs the library too.
include(GNUInstallDirs)
install(FILES "${libdir}/${SHARED_FILE}" DESTINATION "${CMAKE_INSTALL_LIBDIR}" OPTIONAL)
