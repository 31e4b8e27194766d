# dpar_configure_shared_library(TARGET HEADER...) gives a public shared library its SONAME, and
# exports only the functions that the headers mark DP_API. Hidden visibility alone is not enough:
# GCC exports a function that has target_clones regardless.

function(dpar_configure_shared_library target)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
    set(names "")
    foreach(header IN LISTS ARGN)
        file(READ "${header}" text)
        string(REGEX MATCHALL "\nDP_API [^(]*" declarations "${text}")
        list(TRANSFORM declarations REPLACE "^.*[ *\n]" "")
        list(APPEND names ${declarations})
    endforeach()
    set(exports "${PROJECT_BINARY_DIR}/${target}.map")
    # A CMake list is already separated as the linker wants.
    file(CONFIGURE OUTPUT "${exports}" CONTENT "{ global: ${names}; local: *; };\n")

    set_target_properties(${target} PROPERTIES
        VERSION ${PROJECT_VERSION} SOVERSION ${dpar_soversion} LINK_DEPENDS "${exports}")
    target_link_options(${target} PRIVATE "LINKER:--version-script=${exports}")
    # Clang leaves the sanitizers' own symbols for the program to define.
    if(NOT DPAR_SANITIZE)
        target_link_options(${target} PRIVATE LINKER:--no-undefined)
    endif()
endfunction()
