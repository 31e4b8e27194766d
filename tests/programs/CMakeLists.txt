# The programs, run as a user runs them. Other folders can link dpar_test_commands to do the same.

if(NOT DPAR_BUILD_EXAMPLES)
    return()
endif()

add_library(dpar_test_commands STATIC command.c idx_fixture.c json_lines.c trainer_fixture.c)
dpar_configure_target(dpar_test_commands)
target_link_libraries(dpar_test_commands
    PUBLIC dpar_test_support PkgConfig::DPAR_JANSSON)
target_compile_definitions(dpar_test_commands PRIVATE
    PROGRAM_FOLDER="$<TARGET_FILE_DIR:dpar-bench>" SOURCE_FOLDER="${PROJECT_SOURCE_DIR}")
add_dependencies(dpar_test_commands quickstart dpar-devices dpar-serve dpar-train dpar-bench)
add_dependencies(dpar_test_commands dpar-cnn dpar-conv-policy dpar-lm dpar-resnet)

file(GLOB program_suites CONFIGURE_DEPENDS suites/*.c)
foreach(source IN LISTS program_suites)
    cmake_path(GET source STEM name)
    dpar_add_suite(program_${name} SOURCES "${source}" LIBRARIES dpar_test_commands LABELS programs)
endforeach()
dpar_add_program(dpar-transformer-outputs transformer_outputs.c)
target_link_libraries(dpar-transformer-outputs PRIVATE dpar_lm_folders)
add_dependencies(test_program_lm dpar-transformer-outputs)
add_dependencies(test_program_models dpar-custom-op dpar-encoder-decoder)

# The trainers with a copy of the library whose devices can be made to fail.
foreach(program train lm)
    set(target breakable-${program})
    add_executable(${target} "${PROJECT_SOURCE_DIR}/examples/${program}/main.c" breakdown_setting.c
        ../faults/support/breakdown.c)
    dpar_configure_target(${target})
    set_target_properties(${target} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
    target_link_libraries(${target} PRIVATE dpar_objects dpar_private dpar_${program}_parts)
    target_link_options(${target} PRIVATE LINKER:--wrap=dp_program_run,--wrap=dp_call_collective)
    add_dependencies(test_program_recovery ${target})
endforeach()
target_compile_definitions(test_program_recovery PRIVATE
    BREAKABLE_TRAINER="$<TARGET_FILE:breakable-train>" BREAKABLE_LM="$<TARGET_FILE:breakable-lm>")

# Open MPI's own threads are not built for ThreadSanitizer. cluster.cpu reports the skip.
if(TARGET dpar_mpi AND NOT DPAR_SANITIZE MATCHES "thread")
    dpar_add_suite(program_cluster SOURCES cluster.c LIBRARIES dpar_test_commands
        LABELS programs cluster ENVIRONMENT "MPIEXEC=${MPIEXEC_EXECUTABLE}")
endif()

# A sanitizer's shadow memory does not fit under the limit that this suite sets.
if(NOT DPAR_SANITIZE)
    dpar_add_suite(program_memory SOURCES memory.c LIBRARIES dpar_test_commands LABELS programs)
endif()

# Ten epochs under a sanitizer would take most of CI's time, and show nothing new.
if(NOT DPAR_SANITIZE)
    add_test(NAME program_fashion_mnist.cpu
        COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/fashion-mnist" $<TARGET_FILE:dpar-train> cpu,cpu)
    set_tests_properties(program_fashion_mnist.cpu PROPERTIES
        LABELS "cpu;programs" SKIP_RETURN_CODE 77 TIMEOUT 600)
endif()

# A cycle may go one way by an include and come back by a symbol, so one check needs to see both.
file(GLOB_RECURSE library_files RELATIVE "${PROJECT_SOURCE_DIR}" CONFIGURE_DEPENDS
    "${PROJECT_SOURCE_DIR}/runtime/*" "${PROJECT_SOURCE_DIR}/kernels/*")
list(FILTER library_files INCLUDE REGEX "\\.(c|h|cu|cuh)$")
add_test(NAME layers.cpu COMMAND_EXPAND_LISTS
    COMMAND "${PROJECT_SOURCE_DIR}/.ci/check-layers" "$<TARGET_OBJECTS:dpar_objects>"
        ${library_files}
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}")
set_tests_properties(layers.cpu PROPERTIES LABELS cpu)
