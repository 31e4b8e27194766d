# dpar_find_in_headers(RESULT REGEX HEADER...) lists every match, and has CMake run again when one of
# the headers changes.
function(dpar_find_in_headers result regex)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})
    set(matches "")
    foreach(header IN LISTS ARGN)
        file(READ "${header}" text)
        string(REGEX MATCHALL "${regex}" found "${text}")
        list(APPEND matches ${found})
    endforeach()
    set(${result} "${matches}" PARENT_SCOPE)
endfunction()

# dpar_configure_shared_library(TARGET HEADER...) gives a public shared library its SONAME, and
# exports only the functions that the headers mark DP_API. Hidden visibility alone is not enough:
# GCC exports a function that has target_clones regardless.
function(dpar_configure_shared_library target)
    dpar_find_in_headers(names "\nDP_API [^(]*" ${ARGN})
    list(TRANSFORM names REPLACE "^.*[ *\n]" "")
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
