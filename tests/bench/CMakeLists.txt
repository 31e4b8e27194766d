# The benchmark reads Fashion-MNIST as dpar-train does.
if(NOT DPAR_BUILD_EXAMPLES)
    return()
endif()

file(GLOB bench_sources CONFIGURE_DEPENDS *.c)
list(APPEND bench_sources scaling/echo.c scaling/preloads.c)
dpar_add_program(dpar-bench ${bench_sources})
target_link_libraries(dpar-bench PRIVATE dpar_train_parts dpar_program_onnx Threads::Threads
                      ${CMAKE_DL_LIBS})

add_subdirectory(scaling)

dpar_add_program(dpar-deep-modules parts/deep_modules.c)

# It calls kernels, which only the static library offers.
if(DPAR_WITH_CUDA)
    add_executable(dpar-bandwidth parts/bandwidth.c "${PROJECT_SOURCE_DIR}/examples/common/program.c")
    dpar_configure_target(dpar-bandwidth)
    target_link_libraries(dpar-bandwidth PRIVATE dpar_static dpar_private)
endif()
