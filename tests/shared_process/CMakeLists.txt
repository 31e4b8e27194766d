# Runs many suites in a few processes. A process pays a second or two for its CUDA context and for
# loading NCCL, and the driver serves one at a time, which is far more than most suites take.
#
# Each suite is linked again as a module. The tests `shared.gpu` and `shared.multi_gpu` exist only
# under `ctest -C Shared`, and PLACEMENT.txt names the tests that each stands in for.

if(NOT DPAR_WITH_CUDA OR DPAR_SANITIZE)
    return()
endif()

add_executable(shared_process shared_process.c)
dpar_configure_target(shared_process)
set_target_properties(shared_process PROPERTIES
    ENABLE_EXPORTS ON RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")

# The static libraries behind `check` may not be position-independent, so this program holds them
# for the modules, along with whatever else the support library needs. Linking dpar here puts
# CUDA in the global scope, where the virtual GPUs look for it.
get_target_property(support_needs dpar_test_support INTERFACE_LINK_LIBRARIES)
target_link_libraries(shared_process PRIVATE dpar ${support_needs} ${CMAKE_DL_LIBS})
target_link_options(shared_process PRIVATE LINKER:--no-as-needed LINKER:--undefined=srunner_run_all)
set_target_properties(dpar_test_support dpar_fault_support PROPERTIES POSITION_INDEPENDENT_CODE ON)

file(GLOB sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/tests/suites/*.c")
list(APPEND sources changing_load host_memory failed_replicas)
set(gpu_suites "")
set(multi_gpu_suites "")
foreach(source IN LISTS sources)
    cmake_path(GET source STEM name)
    set(placements gpu multi_gpu)
    set(changes_process "")
    if(IS_ABSOLUTE "${source}")
        dpar_read_placements("${source}" placements)
        list(REMOVE_ITEM placements cpu)
        file(STRINGS "${source}" changes_process REGEX "setenv\\(|fork\\(")
    endif()
    if(changes_process OR NOT placements)
        continue()
    endif()
    foreach(placement IN LISTS placements)
        list(APPEND ${placement}_suites ${name})
    endforeach()

    target_compile_options(test_${name} PRIVATE -fPIC)
    get_target_property(libraries test_${name} LINK_LIBRARIES)
    list(REMOVE_ITEM libraries dpar_test_support dpar_fault_support)
    add_library(shared_${name} MODULE $<TARGET_OBJECTS:test_${name}>)
    set_target_properties(shared_${name} PROPERTIES PREFIX "" OUTPUT_NAME ${name}
        LINKER_LANGUAGE C LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
    target_link_libraries(shared_${name} PRIVATE
        $<TARGET_FILE:dpar_fault_support> $<TARGET_FILE:dpar_test_support> ${libraries})
    target_link_options(shared_${name} PRIVATE LINKER:--undefined=main LINKER:-Bsymbolic
        $<TARGET_PROPERTY:test_${name},LINK_OPTIONS>)
    add_dependencies(shared_${name} test_${name} dpar_fault_support)
    add_dependencies(shared_process shared_${name})
endforeach()

foreach(placement gpu multi_gpu)
    # The fault suites wait for deadlines, so they start first.
    list(REVERSE ${placement}_suites)
    add_test(NAME shared.${placement} CONFIGURATIONS Shared
        COMMAND shared_process ${placement} ${${placement}_suites})
    set_tests_properties(shared.${placement} PROPERTIES LABELS ${placement} COST 1000)
    list(JOIN ${placement}_suites "|" names)
    file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/${placement}.txt" "^(${names})[.]${placement}$\n")
endforeach()
