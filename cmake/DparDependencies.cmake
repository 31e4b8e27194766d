# Finds what the library stands on. Sets DPAR_WITH_CUDA, _NCCL, _CUDNN and _TESTS to 1 or 0.

set(THREADS_PREFER_PTHREAD_FLAG ON)
find_package(Threads REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(DPAR_JANSSON REQUIRED IMPORTED_TARGET jansson>=2.13)
if(DPAR_BUILD_EXAMPLES)
    pkg_check_modules(DPAR_TEXT REQUIRED IMPORTED_TARGET uchardet libutf8proc)
endif()

set(DPAR_WITH_CUDA 0)
set(DPAR_WITH_NCCL 0)
set(DPAR_WITH_CUDNN 0)
set(DPAR_WITH_TESTS 0)

# Stops if the caller demanded an optional part that is missing, and otherwise says so.
function(dpar_report_missing option reason)
    if(${option} STREQUAL "AUTO")
        message(STATUS "dpar: ${reason}; building without it")
    else()
        message(FATAL_ERROR "${option} is ${${option}}, but ${reason}")
    endif()
endfunction()

if(DPAR_BUILD_TESTS)
    pkg_check_modules(DPAR_CHECK QUIET IMPORTED_TARGET check>=0.15)
    if(DPAR_CHECK_FOUND)
        set(DPAR_WITH_TESTS 1)
    else()
        dpar_report_missing(DPAR_BUILD_TESTS "`check` 0.15, which the tests need, was not found")
    endif()
endif()

if(NOT DPAR_GPUS MATCHES "^(ALL|PRESENT)$")
    message(FATAL_ERROR "DPAR_GPUS is `${DPAR_GPUS}`, but must be ALL or PRESENT")
endif()
set(DPAR_LEFT_OUT "")
if(DPAR_CUDA)
    if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
        find_program(DPAR_NVCC nvcc HINTS ENV CUDA_HOME ENV CUDA_PATH PATHS /usr/local/cuda
                     PATH_SUFFIXES bin)
        if(DPAR_NVCC)
            set(CMAKE_CUDA_COMPILER "${DPAR_NVCC}" CACHE FILEPATH "CUDA compiler")
        endif()
    endif()
    if(CMAKE_CUDA_COMPILER OR DEFINED ENV{CUDACXX})
        include(DparCudaArchitectures)
    else()
        dpar_report_missing(DPAR_CUDA "the CUDA compiler was not found")
    endif()
endif()

if(DPAR_WITH_CUDA AND DPAR_NCCL)
    find_path(DPAR_NCCL_INCLUDE_DIR nccl.h HINTS ENV NCCL_ROOT ${CUDAToolkit_INCLUDE_DIRS}
              PATH_SUFFIXES include)
    find_library(DPAR_NCCL_LIBRARY nccl HINTS ENV NCCL_ROOT ${CUDAToolkit_LIBRARY_DIR}
                 PATH_SUFFIXES lib)
    if(DPAR_NCCL_INCLUDE_DIR AND DPAR_NCCL_LIBRARY)
        set(DPAR_WITH_NCCL 1)
        add_library(dpar_nccl UNKNOWN IMPORTED)
        set_target_properties(dpar_nccl PROPERTIES
            IMPORTED_LOCATION "${DPAR_NCCL_LIBRARY}"
            INTERFACE_INCLUDE_DIRECTORIES "${DPAR_NCCL_INCLUDE_DIR}")
    else()
        dpar_report_missing(DPAR_NCCL "NCCL was not found (set NCCL_ROOT)")
    endif()
endif()

if(DPAR_WITH_CUDA AND DPAR_CUDNN)
    # The header of the graph API is new in cuDNN 9, so an older release is not found.
    find_path(DPAR_CUDNN_INCLUDE_DIR cudnn_graph.h HINTS ENV CUDNN_ROOT ${CUDAToolkit_INCLUDE_DIRS}
              PATH_SUFFIXES include)
    find_library(DPAR_CUDNN_LIBRARY NAMES cudnn libcudnn.so.9
                 HINTS ENV CUDNN_ROOT ${CUDAToolkit_LIBRARY_DIR} PATH_SUFFIXES lib)
    if(DPAR_CUDNN_INCLUDE_DIR AND DPAR_CUDNN_LIBRARY)
        set(DPAR_WITH_CUDNN 1)
        add_library(dpar_cudnn UNKNOWN IMPORTED)
        set_target_properties(dpar_cudnn PROPERTIES
            IMPORTED_LOCATION "${DPAR_CUDNN_LIBRARY}"
            INTERFACE_INCLUDE_DIRECTORIES "${DPAR_CUDNN_INCLUDE_DIR}")
    else()
        dpar_report_missing(DPAR_CUDNN "cuDNN 9 was not found (set CUDNN_ROOT)")
    endif()
endif()

set(DPAR_NVIDIA_LIBRARIES "")
if(DPAR_WITH_CUDA)
    list(APPEND DPAR_NVIDIA_LIBRARIES "${CUDA_cudart_LIBRARY}" "${CUDA_cublasLt_LIBRARY}")
endif()
foreach(part NCCL CUDNN)
    if(DPAR_WITH_${part})
        list(APPEND DPAR_NVIDIA_LIBRARIES "${DPAR_${part}_LIBRARY}")
    endif()
endforeach()
include(DparLibraryFolders)
dpar_loader_folders(DPAR_NVIDIA_RUN_PATH ${DPAR_NVIDIA_LIBRARIES})
