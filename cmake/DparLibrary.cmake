# The library: `dpar` (shared, dpar::dpar) and `dpar_static` (dpar::static), from the same objects.

file(GLOB_RECURSE dpar_sources CONFIGURE_DEPENDS
    "${PROJECT_SOURCE_DIR}/runtime/*.c" "${PROJECT_SOURCE_DIR}/kernels/cpu/*.c")
list(FILTER dpar_sources EXCLUDE REGEX "/runtime/(cluster|onnx|onnx/operators)/[^/]*$")
if(DPAR_WITH_CUDA)
    file(GLOB_RECURSE dpar_cuda_kernels CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/kernels/cuda/*.cu")
    list(APPEND dpar_sources ${dpar_cuda_kernels})
else()
    list(FILTER dpar_sources EXCLUDE REGEX "/runtime/cuda/[^/]*$")
endif()

# What code that includes the private headers needs: the library itself, and tests of its parts.
add_library(dpar_private INTERFACE)
target_include_directories(dpar_private INTERFACE
    "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(dpar_private INTERFACE
    DP_WITH_CUDA=${DPAR_WITH_CUDA} DP_WITH_NCCL=${DPAR_WITH_NCCL} DP_WITH_CUDNN=${DPAR_WITH_CUDNN})

set(dpar_dependencies Threads::Threads PkgConfig::DPAR_JANSSON m ${CMAKE_DL_LIBS})
if(DPAR_WITH_CUDA)
    # The kernels' host code is C++, and a C program's linker does not bring that runtime.
    list(APPEND dpar_dependencies CUDA::cudart CUDA::cublasLt stdc++)
endif()
if(DPAR_WITH_NCCL)
    list(APPEND dpar_dependencies dpar_nccl)
endif()
if(DPAR_WITH_CUDNN)
    list(APPEND dpar_dependencies dpar_cudnn)
endif()

add_library(dpar_objects OBJECT ${dpar_sources})
dpar_configure_target(dpar_objects)
set_target_properties(dpar_objects PROPERTIES
    POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden)
target_link_libraries(dpar_objects PRIVATE dpar_private ${dpar_dependencies})
# CPU and GPU replicas must update their weights to the same bits, so neither fuses a multiply-add
# unasked, and both flush subnormal numbers to zero.
target_compile_options(dpar_objects PRIVATE
    "$<$<COMPILE_LANGUAGE:C>:-ffp-contract=off;-fno-math-errno;-fno-trapping-math>"
    "$<$<COMPILE_LANGUAGE:CUDA>:-fmad=false;-ftz=true>")
# For `omp simd` alone, which needs no runtime.
target_compile_options(dpar_objects PRIVATE "$<$<COMPILE_LANGUAGE:C>:-fopenmp-simd>")
if(DPAR_WITH_CUDA)
    list(TRANSFORM DPAR_CUDA_REAL APPEND "," OUTPUT_VARIABLE dpar_real)
    list(TRANSFORM DPAR_CUDA_VIRTUAL APPEND "," OUTPUT_VARIABLE dpar_virtual)
    string(REPLACE ";" "" dpar_real "${dpar_real}")
    string(REPLACE ";" "" dpar_virtual "${dpar_virtual}")
    set_source_files_properties("${PROJECT_SOURCE_DIR}/runtime/cuda/discovery.c" PROPERTIES
        COMPILE_DEFINITIONS "DP_MACHINE_CODE_LEVELS=${dpar_real}0;DP_PTX_LEVELS=${dpar_virtual}0")
endif()

add_library(dpar SHARED $<TARGET_OBJECTS:dpar_objects>)
add_library(dpar_static STATIC $<TARGET_OBJECTS:dpar_objects>)
add_library(dpar::dpar ALIAS dpar)
add_library(dpar::static ALIAS dpar_static)
foreach(library dpar dpar_static)
    dpar_configure_target(${library})
    set_target_properties(${library} PROPERTIES OUTPUT_NAME dpar)
    target_include_directories(${library} PUBLIC
        "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>")
    # Once installed, dpar::static finds these anew: see dparStaticDependencies.cmake.in.
    foreach(dependency IN LISTS dpar_dependencies)
        target_link_libraries(${library} PRIVATE "$<BUILD_INTERFACE:${dependency}>")
    endforeach()
endforeach()
set_target_properties(dpar_static PROPERTIES EXPORT_NAME static)

file(GLOB dpar_headers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/include/dpar/*.h")
list(FILTER dpar_headers EXCLUDE REGEX "/(mpi|onnx)\\.h$")
dpar_configure_shared_library(dpar ${dpar_headers})
