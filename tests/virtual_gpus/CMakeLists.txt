# The preloaded library that shows several GPUs on top of one, and its own tests.

include(DparVirtualGpus.cmake)
if(NOT DPAR_WITH_VIRTUAL_GPUS)
    return()
endif()

file(GLOB sources CONFIGURE_DEPENDS library/*.c)
add_library(virtual_gpus MODULE ${sources})
dpar_configure_target(virtual_gpus)
set_target_properties(virtual_gpus PROPERTIES
    C_VISIBILITY_PRESET hidden LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_include_directories(virtual_gpus PRIVATE "${PROJECT_SOURCE_DIR}")
target_include_directories(virtual_gpus SYSTEM PRIVATE
    ${CUDAToolkit_INCLUDE_DIRS} "${DPAR_NCCL_INCLUDE_DIR}")
target_compile_definitions(virtual_gpus PRIVATE DP_WITH_CUDNN=${DPAR_WITH_CUDNN})
if(DPAR_WITH_CUDNN)
    target_include_directories(virtual_gpus SYSTEM PRIVATE "${DPAR_CUDNN_INCLUDE_DIR}")
endif()
target_link_libraries(virtual_gpus PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(virtual_gpus PRIVATE LINKER:--no-undefined)

file(GLOB sources CONFIGURE_DEPENDS self_test/*.c self_test/*.cu)
dpar_add_virtual_suite(virtual_gpus SOURCES ${sources} PLACEMENTS gpu
    LIBRARIES CUDA::cublasLt dpar_nccl
    ENVIRONMENT VGPU_COUNT=4 "VGPU_NAMES=,,,Small Card" VGPU_MEMORY_MIB=,,,8
                VGPU_CAPABILITIES=,,,75 VGPU_PCI_BUSES=,,,0b)
target_compile_definitions(test_virtual_gpus PRIVATE DP_WITH_CUDNN=${DPAR_WITH_CUDNN})
if(DPAR_WITH_CUDNN)
    target_link_libraries(test_virtual_gpus PRIVATE dpar_cudnn)
endif()

add_test(NAME virtual_gpus.imports COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/check-imports"
    $<TARGET_FILE:dpar> $<TARGET_FILE:virtual_gpus>)
set_tests_properties(virtual_gpus.imports PROPERTIES LABELS cpu)
