# Enables CUDA and settles which GPUs to build for: the caller's CMAKE_CUDA_ARCHITECTURES or
# CUDAARCHS, else those that DPAR_GPUS means. Sets DPAR_CUDA_REAL and DPAR_CUDA_VIRTUAL to the
# capabilities that get machine code and PTX, so that the library can tell which cards it runs on.
# DPAR_LEFT_OUT says what DPAR_GPUS=PRESENT has left out, if anything.

include(DparPresentGpus)

set(dpar_architectures "${CMAKE_CUDA_ARCHITECTURES}")
if(NOT dpar_architectures)
    set(dpar_architectures "$ENV{CUDAARCHS}")
endif()
if(NOT DEFINED DPAR_CUDA_ARCHITECTURES)
    # enable_language fills CMAKE_CUDA_ARCHITECTURES in, so the caller's wish is noted first.
    set(DPAR_CUDA_ARCHITECTURES "${dpar_architectures}" CACHE STRING
        "GPUs to build for, in the form of CMAKE_CUDA_ARCHITECTURES; empty for the common ones")
elseif(NOT "${CMAKE_CUDA_ARCHITECTURES}" STREQUAL "${DPAR_SEEN_CUDA_ARCHITECTURES}"
       AND DEFINED DPAR_SEEN_CUDA_ARCHITECTURES)
    set_property(CACHE DPAR_CUDA_ARCHITECTURES PROPERTY VALUE "${CMAKE_CUDA_ARCHITECTURES}")
endif()

set(dpar_present UNKNOWN)
if(DPAR_GPUS STREQUAL "PRESENT" AND NOT DPAR_CUDA_ARCHITECTURES)
    dpar_find_present_gpus(dpar_present)
endif()
if(dpar_present STREQUAL "NONE" AND DPAR_CUDA STREQUAL "AUTO")
    set(DPAR_SEEN_CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}" CACHE INTERNAL "")
    set(DPAR_LEFT_OUT "all CUDA code, as this machine has no GPU")
    message(STATUS "dpar: this machine has no GPU; building without CUDA")
    return()
endif()

set(CMAKE_CUDA_RUNTIME_LIBRARY Shared)
enable_language(CXX)
enable_language(CUDA)
set(DPAR_SEEN_CUDA_ARCHITECTURES "${CMAKE_CUDA_ARCHITECTURES}" CACHE INTERNAL "")

if(CMAKE_CUDA_COMPILER_VERSION VERSION_LESS 12.0)
    dpar_report_missing(DPAR_CUDA "CUDA ${CMAKE_CUDA_COMPILER_VERSION} is older than 12.0")
    return()
endif()
find_package(CUDAToolkit REQUIRED)
set(DPAR_WITH_CUDA 1)

set(dpar_architectures "${DPAR_CUDA_ARCHITECTURES}")
if(dpar_present MATCHES "^[0-9]")
    # A card that is newer than the toolkit runs the common ones' PTX.
    dpar_compiler_knows("${dpar_present}" dpar_known)
    if(dpar_known)
        set(dpar_architectures "${dpar_present}")
        set(DPAR_LEFT_OUT "the code for GPUs other than this machine's")
    endif()
endif()
if(dpar_architectures STREQUAL "native")
    set(dpar_architectures "${CMAKE_CUDA_ARCHITECTURES_NATIVE}")
    if(NOT dpar_architectures MATCHES "^[0-9]")
        message(FATAL_ERROR "The CUDA architecture is `native`, but no GPU was found")
    endif()
elseif(dpar_architectures MATCHES "^(|all|all-major)$")
    # Machine code also runs on later cards of the same major version, and PTX on any later card.
    set(dpar_architectures 75-real 80-real 90)
    if(CMAKE_CUDA_COMPILER_VERSION VERSION_GREATER_EQUAL 12.8)
        list(APPEND dpar_architectures 100-real 120-real)
    endif()
endif()

set(DPAR_CUDA_REAL "")
set(DPAR_CUDA_VIRTUAL "")
set(DPAR_CUDA_CODE_FLAGS "")
foreach(entry IN LISTS dpar_architectures)
    if(NOT entry MATCHES "^([0-9]+)[af]?(-real|-virtual)?$")
        message(FATAL_ERROR "`${entry}` is not a CUDA architecture, such as 90 or 80-real")
    endif()
    set(level "${CMAKE_MATCH_1}")
    set(form "${CMAKE_MATCH_2}")
    if(NOT form STREQUAL "-virtual")
        list(APPEND DPAR_CUDA_REAL ${level})
        # Hopper's warpgroup products exist only in the sm_90a dialect.
        string(REGEX REPLACE "^90$" "90a" dialect ${level})
        list(APPEND DPAR_CUDA_CODE_FLAGS "-gencode=arch=compute_${dialect},code=sm_${dialect}")
    endif()
    if(NOT form STREQUAL "-real")
        list(APPEND DPAR_CUDA_VIRTUAL ${level})
        list(APPEND DPAR_CUDA_CODE_FLAGS "-gencode=arch=compute_${level},code=compute_${level}")
    endif()
endforeach()
message(STATUS "dpar: CUDA ${CUDAToolkit_VERSION} for ${dpar_architectures}")
