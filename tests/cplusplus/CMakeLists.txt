# The public headers as a C++ program sees them, where there is a C++ compiler.

if(NOT CMAKE_CXX_COMPILER)
    dpar_add_skipped_test(cplusplus.cpu cpu "needs a C++ compiler")
    return()
endif()

dpar_add_suite(cplusplus SOURCES cplusplus.c fit_line.cpp PLACEMENTS cpu)
set_target_properties(test_cplusplus PROPERTIES CXX_STANDARD 20 CXX_EXTENSIONS OFF)

add_test(NAME cplusplus_quickstart.cpu COMMAND "${CMAKE_CXX_COMPILER}" -x c++ -std=c++20 -Wall -Wextra
    -Werror -fsyntax-only "-I${PROJECT_SOURCE_DIR}/include"
    "${PROJECT_SOURCE_DIR}/examples/quickstart.c")
set_tests_properties(cplusplus_quickstart.cpu PROPERTIES LABELS cpu)
