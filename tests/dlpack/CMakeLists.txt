# dpar/dlpack.h, where there is a DLPack header.

find_path(DPAR_DLPACK_INCLUDE_DIR dlpack/dlpack.h)
if(DPAR_DLPACK_INCLUDE_DIR)
    dpar_add_suite(dlpack SOURCES exchange.c)
    target_include_directories(test_dlpack SYSTEM PRIVATE "${DPAR_DLPACK_INCLUDE_DIR}")
else()
    dpar_add_skipped_test(dlpack.cpu cpu "needs dlpack/dlpack.h")
endif()

include(../virtual_gpus/DparVirtualGpus.cmake)
if(DPAR_DLPACK_INCLUDE_DIR AND DPAR_WITH_VIRTUAL_GPUS)
    dpar_add_virtual_suite(dlpack_managed SOURCES managed.c PLACEMENTS gpu ENVIRONMENT VGPU_COUNT=3)
    target_include_directories(test_dlpack_managed SYSTEM PRIVATE "${DPAR_DLPACK_INCLUDE_DIR}")
endif()

# Debian 12's header predates versioned arrays, but PyTorch's ATen/dlpack.h has them.
find_file(DPAR_DLPACK_VERSIONED_HEADER dlpack/dlpack.h DOC "A header of DLPack 1.0 or later")
set(version_line "")
if(EXISTS "${DPAR_DLPACK_VERSIONED_HEADER}")
    file(STRINGS "${DPAR_DLPACK_VERSIONED_HEADER}" version_line REGEX "define DLPACK_MAJOR_VERSION")
endif()
if(version_line)
    dpar_add_suite(dlpack_versioned SOURCES versioned.c)
    target_compile_options(test_dlpack_versioned PRIVATE "-include${DPAR_DLPACK_VERSIONED_HEADER}")
else()
    dpar_add_skipped_test(dlpack_versioned.cpu cpu
        "needs DLPack 1.0: set DPAR_DLPACK_VERSIONED_HEADER")
endif()
