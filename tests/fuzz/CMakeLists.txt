# Each NAME.c here is a libFuzzer target that starts from the files in seeds/NAME. With Clang and
# -DDPAR_SANITIZE=address,undefined,fuzzer-no-link, the target `fuzzers` builds them as
# tests/bin/fuzz_NAME, and `ctest -L fuzz` gives each a short seeded run. Other builds only compile
# them.

if(NOT DPAR_BUILD_EXAMPLES)
    return()
endif()

add_custom_target(fuzzers)
file(GLOB fuzz_sources CONFIGURE_DEPENDS *.c)
if(NOT TARGET dpar_onnx)
    list(FILTER fuzz_sources EXCLUDE REGEX "/onnx\\.c$")
endif()
foreach(source IN LISTS fuzz_sources)
    cmake_path(GET source STEM name)
    set(target fuzz_${name})
    if(DPAR_SANITIZE MATCHES "fuzzer-no-link")
        add_executable(${target} "${source}")
        set_target_properties(${target} PROPERTIES
            RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin")
        target_link_options(${target} PRIVATE -fsanitize=fuzzer)
        add_dependencies(fuzzers ${target})

        set(corpus "${CMAKE_CURRENT_BINARY_DIR}/corpus/${name}")
        file(MAKE_DIRECTORY "${corpus}")
        add_test(NAME ${target}
            COMMAND ${target} -seed=1 -runs=50000 -max_total_time=20 -close_fd_mask=2 "${corpus}"
                    "${CMAKE_CURRENT_SOURCE_DIR}/seeds/${name}")
        set_tests_properties(${target} PROPERTIES LABELS fuzz TIMEOUT 300)
    else()
        add_library(${target} OBJECT "${source}")
    endif()
    dpar_configure_target(${target})
    if(name STREQUAL "onnx")
        target_link_libraries(${target} PRIVATE dpar_onnx dpar_onnx_proto dpar_private)
    else()
        target_link_libraries(${target} PRIVATE dpar_static dpar_private dpar_train_parts)
    endif()
endforeach()
