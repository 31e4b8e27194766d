# The tests. Each file in suites/ and units/ is a program, and each folder that has a CMakeLists.txt
# is added. support/DparSuites.cmake says how a suite is registered.

include(support/DparSuites.cmake)

# Tests in C++ are skipped where there is no compiler for it.
include(CheckLanguage)
check_language(CXX)
if(CMAKE_CXX_COMPILER)
    enable_language(CXX)
endif()

file(GLOB support_sources CONFIGURE_DEPENDS support/*.c)
add_library(dpar_test_support STATIC ${support_sources})
dpar_configure_target(dpar_test_support)
target_include_directories(dpar_test_support PUBLIC
    "${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(dpar_test_support PRIVATE
    DP_WITH_CUDA=${DPAR_WITH_CUDA} DP_WITH_CUDNN=${DPAR_WITH_CUDNN}
    DPAR_FIXTURES="${CMAKE_CURRENT_SOURCE_DIR}/fixtures")
target_link_libraries(dpar_test_support PUBLIC PkgConfig::DPAR_CHECK Threads::Threads m)

file(GLOB suites CONFIGURE_DEPENDS suites/*.c)
foreach(source IN LISTS suites)
    cmake_path(GET source STEM name)
    dpar_add_suite(${name} SOURCES "${source}")
endforeach()

file(GLOB units CONFIGURE_DEPENDS units/*.c)
foreach(source IN LISTS units)
    cmake_path(GET source STEM name)
    dpar_add_suite(unit_${name} PRIVATE_API SOURCES "${source}")
endforeach()

# So that a run which passes is not taken to show that the kernels compile.
if(DPAR_LEFT_OUT AND NOT DPAR_WITH_CUDA)
    dpar_add_skipped_test(cuda_build "cpu;gpu"
        "the build left out ${DPAR_LEFT_OUT}. DPAR_CMAKE_ARGS=-DDPAR_GPUS=ALL compiles it.")
endif()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(list_file IN LISTS folders)
    cmake_path(GET list_file PARENT_PATH folder)
    add_subdirectory("${folder}")
endforeach()

file(WRITE "${PROJECT_BINARY_DIR}/CTestCustom.cmake"
    "set(CTEST_CUSTOM_POST_TEST [[\"${CMAKE_COMMAND}\" \"-DBINARY_DIR=${PROJECT_BINARY_DIR}\" "
    "-P \"${CMAKE_CURRENT_SOURCE_DIR}/support/ReportSkips.cmake\"]])\n")
