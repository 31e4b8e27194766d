if(NOT TARGET dpar_program_common)
    add_subdirectory("${PROJECT_SOURCE_DIR}/examples/common" common)
endif()

file(GLOB bench_sources CONFIGURE_DEPENDS *.c)
dpar_add_program(dpar-bench ${bench_sources})
target_link_libraries(dpar-bench PRIVATE Threads::Threads)

list(FILTER bench_sources EXCLUDE REGEX "/main\\.c$")
dpar_add_program(dpar-timeline scaling/timeline.c ${bench_sources})
target_link_libraries(dpar-timeline PRIVATE Threads::Threads)
