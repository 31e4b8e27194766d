# The libraries that `./run bench --link` preloads, and their tests. dpar-bench brings them along.

if(DPAR_WITH_TESTS)
    dpar_add_suite(echo_cluster SOURCES test_echo.c echo.c)
endif()
if(NOT DPAR_WITH_NCCL OR DPAR_SANITIZE)
    return()
endif()

add_library(modelled_link_host OBJECT
    link/collectives.c link/communicator.c link/groups.c link/refusals.c link/settings.c)
add_library(modelled_link_device OBJECT link/device.cu)
add_library(modelled_link MODULE)
add_library(call_counter MODULE call_counter.c)
foreach(target modelled_link_host modelled_link_device modelled_link call_counter)
    dpar_configure_target(${target})
    set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON
        LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
    target_include_directories(${target} PRIVATE "${PROJECT_SOURCE_DIR}")
    target_include_directories(${target} SYSTEM PRIVATE
        ${CUDAToolkit_INCLUDE_DIRS} "${DPAR_NCCL_INCLUDE_DIR}")
endforeach()
set_target_properties(modelled_link_host modelled_link_device PROPERTIES
    C_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)

# It has a CUDA runtime of its own, as NCCL does, so that PyTorch keeps the one that it came with.
set_target_properties(modelled_link PROPERTIES CUDA_RUNTIME_LIBRARY Static)
target_link_libraries(modelled_link PRIVATE
    modelled_link_host modelled_link_device Threads::Threads)
target_link_options(modelled_link PRIVATE LINKER:--no-undefined,--exclude-libs=ALL)
target_link_libraries(call_counter PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(dpar-bench modelled_link call_counter)

if(DPAR_WITH_TESTS)
    include(../../virtual_gpus/DparVirtualGpus.cmake)
    if(DPAR_WITH_VIRTUAL_GPUS)
        add_dependencies(dpar-bench virtual_gpus)
    endif()
    dpar_add_suite(modelled_link_calls SOURCES link/test_calls.c
        LIBRARIES modelled_link_host CUDA::toolkit)
    dpar_add_suite(modelled_link_kernel SOURCES link/test_kernel.c
        LIBRARIES modelled_link_host modelled_link_device CUDA::cudart)
    foreach(target test_modelled_link_calls test_modelled_link_kernel)
        target_include_directories(${target} SYSTEM PRIVATE "${DPAR_NCCL_INCLUDE_DIR}")
    endforeach()
    add_test(NAME modelled_link.imports COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/link/check-imports"
        $<TARGET_FILE:dpar> $<TARGET_FILE:modelled_link>)
    set_tests_properties(modelled_link.imports PROPERTIES LABELS cpu)
endif()
