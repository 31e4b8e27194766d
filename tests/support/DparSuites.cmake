# dpar_add_suite(NAME SOURCES file... [PLACEMENTS cpu|gpu|multi_gpu...] [PRIVATE_API]
#                [LIBRARIES target...] [LINK_OPTIONS flag...] [ENVIRONMENT VAR=value...]
#                [LABELS label...] [TIMEOUT seconds])
#
# Builds the target test_NAME, and registers it as NAME.PLACEMENT, labelled PLACEMENT, for each
# placement. Without PLACEMENTS, they are read from a line in the first source such as
#
#     /* Placements: cpu gpu */
#
# and without that, all three apply. PRIVATE_API links the static library and opens its private
# headers; such a suite runs on `cpu` alone unless it says otherwise.
function(dpar_add_suite name)
    cmake_parse_arguments(PARSE_ARGV 1 suite "PRIVATE_API" "TIMEOUT"
        "SOURCES;PLACEMENTS;LIBRARIES;LINK_OPTIONS;ENVIRONMENT;LABELS")
    set(target test_${name})
    set(dpar_libraries dpar)
    set(placements cpu gpu multi_gpu)
    if(suite_PRIVATE_API)
        set(dpar_libraries dpar_static dpar_private)
        set(placements cpu)
    endif()

    add_executable(${target} ${suite_SOURCES})
    dpar_configure_target(${target})
    set_target_properties(${target} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
    target_link_libraries(${target} PRIVATE dpar_test_support ${suite_LIBRARIES} ${dpar_libraries})
    target_link_options(${target} PRIVATE ${suite_LINK_OPTIONS})

    if(suite_PLACEMENTS)
        set(placements ${suite_PLACEMENTS})
    else()
        list(GET suite_SOURCES 0 first_source)
        dpar_read_placements("${first_source}" placements)
    endif()
    if(NOT suite_TIMEOUT)
        set(suite_TIMEOUT 300)
    endif()
    foreach(placement IN LISTS placements)
        set(labels ${placement} ${suite_LABELS})
        add_test(NAME ${name}.${placement} COMMAND ${target} ${placement})
        set_tests_properties(${name}.${placement} PROPERTIES
            LABELS "${labels}" ENVIRONMENT "${suite_ENVIRONMENT}"
            SKIP_RETURN_CODE 77 SKIP_REGULAR_EXPRESSION "Skipped: this needs"
            TIMEOUT ${suite_TIMEOUT})
    endforeach()
endfunction()

# Sets `result` to the placements that `source` declares, if it declares any.
function(dpar_read_placements source result)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
    file(STRINGS "${source}" line REGEX "^/\\* Placements:" LIMIT_COUNT 1)
    if(NOT line)
        return()
    endif()
    if(NOT line MATCHES "^/\\* Placements:(( (cpu|gpu|multi_gpu))+) \\*/$")
        message(FATAL_ERROR "${source}: `${line}` must list some of: cpu gpu multi_gpu")
    endif()
    separate_arguments(placements UNIX_COMMAND "${CMAKE_MATCH_1}")
    set(${result} ${placements} PARENT_SCOPE)
endfunction()

# Registers a test that cannot be built here, so that ctest lists it as skipped, with the reason.
function(dpar_add_skipped_test name label reason)
    add_test(NAME ${name} COMMAND "${CMAKE_COMMAND}" -E echo "Skipped: ${reason}")
    set_tests_properties(${name} PROPERTIES LABELS "${label}" SKIP_REGULAR_EXPRESSION "Skipped")
endfunction()
