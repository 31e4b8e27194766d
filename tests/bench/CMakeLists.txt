# The benchmark reads Fashion-MNIST as dpar-train does.
if(NOT DPAR_BUILD_EXAMPLES)
    return()
endif()

file(GLOB bench_sources CONFIGURE_DEPENDS *.c)
dpar_add_program(dpar-bench ${bench_sources})
target_link_libraries(dpar-bench PRIVATE dpar_train_parts Threads::Threads)

list(FILTER bench_sources EXCLUDE REGEX "/main\\.c$")
dpar_add_program(dpar-timeline scaling/timeline.c ${bench_sources})
target_link_libraries(dpar-timeline PRIVATE dpar_train_parts Threads::Threads)
