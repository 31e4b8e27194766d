# The public headers as a C++ program sees them, where there is a C++ compiler.

if(NOT CMAKE_CXX_COMPILER)
    dpar_add_skipped_test(cplusplus.cpu cpu "needs a C++ compiler")
    return()
endif()

dpar_add_suite(cplusplus SOURCES cplusplus.c fit_line.cpp PLACEMENTS cpu)
set_target_properties(test_cplusplus PROPERTIES CXX_STANDARD 20 CXX_EXTENSIONS OFF)

# Leaving options out is the point of the option macros, so that one warning is off.
set_source_files_properties(fit_line.cpp PROPERTIES COMPILE_OPTIONS -Wno-missing-field-initializers)
