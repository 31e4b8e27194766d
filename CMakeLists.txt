cmake_minimum_required(VERSION 3.22)
project(dpar VERSION 0.1.0 LANGUAGES C
        DESCRIPTION "Data-parallel training and inference for C programs")

list(APPEND CMAKE_MODULE_PATH "${PROJECT_SOURCE_DIR}/cmake")

set(DPAR_CUDA AUTO CACHE STRING "Build the CUDA back end: AUTO, ON or OFF")
set(DPAR_NCCL AUTO CACHE STRING "Reduce across GPUs with NCCL: AUTO, ON or OFF")
set(DPAR_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
option(DPAR_WERROR "Treat compiler warnings as errors" OFF)
option(DPAR_BUILD_EXAMPLES "Build the example programs" ${PROJECT_IS_TOP_LEVEL})
option(DPAR_BUILD_TESTS "Build the tests and benchmarks" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL)
    if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
        set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
    endif()
    set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
    set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")
    set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
    set(CMAKE_ARCHIVE_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/lib")
endif()

include(DparDependencies)
include(DparCompileOptions)
include(DparLibrary)

if(DPAR_BUILD_EXAMPLES)
    add_subdirectory(examples)
endif()
if(DPAR_BUILD_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
