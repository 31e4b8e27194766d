# What keeps programs working from one release to the next.

dpar_add_suite(struct_sizes SOURCES struct_sizes.c)

# The list of structs that start with their size comes from the headers, so that a new one does not
# compile until struct_uses.c has a call for it.
file(GLOB headers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/include/dpar/*.h")
list(FILTER headers EXCLUDE REGEX "/onnx\\.h$") # tests/onnx has its structs
dpar_find_in_headers(entries "struct dp_[a-z0-9_]+ {\n +uint64_t size" ${headers})
list(TRANSFORM entries REPLACE "struct (dp_[a-z0-9_]+) .*" " X(\\1)")
list(JOIN entries "" entries)
file(CONFIGURE OUTPUT sized_structs.h CONTENT "#define FOR_EACH_SIZED_STRUCT(X)${entries}\n")

dpar_add_suite(every_struct SOURCES every_struct.c struct_uses.c PLACEMENTS cpu
    LIBRARIES dpar_serving_support)
target_include_directories(test_every_struct SYSTEM PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")

add_test(NAME headers.cpu COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/compile-headers"
    "${CMAKE_C_COMPILER}" "${PROJECT_SOURCE_DIR}/include")
set_tests_properties(headers.cpu PROPERTIES LABELS cpu)

# Programs written against a release's headers. They must build and pass unchanged.
function(add_release_program source)
    cmake_path(GET source STEM name)
    add_executable(user_${name} "${source}")
    dpar_configure_target(user_${name})
    set_target_properties(user_${name} PROPERTIES
        RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests/bin" CXX_STANDARD 17 CXX_EXTENSIONS OFF)
    target_link_libraries(user_${name} PRIVATE dpar::dpar Threads::Threads m)
    add_test(NAME user_${name}.cpu COMMAND user_${name} ${ARGN})
    set_tests_properties(user_${name}.cpu PROPERTIES LABELS cpu TIMEOUT 300)
endfunction()

add_release_program(release_0_1/two_towers.c)
add_release_program(release_0_1/fine_tune.c
    "${PROJECT_SOURCE_DIR}/tests/fixtures/checkpoints/torch_pretrained.safetensors")

if(CMAKE_CXX_COMPILER)
    add_release_program(release_0_1/service.cpp)
else()
    dpar_add_skipped_test(user_service.cpu cpu "needs a C++ compiler")
endif()

add_release_program(release_0_2/transformer.c)
add_release_program(release_0_2/conv_net.c "${CMAKE_CURRENT_BINARY_DIR}/pretrained.safetensors")
add_release_program(release_0_2/recurrent.c)

if(TARGET dpar_onnx)
    set(case "${PROJECT_SOURCE_DIR}/tests/fixtures/onnx/cnn")
    add_release_program(release_0_2/onnx_model.c
        "${case}.train.onnx" "${case}.safetensors" "${CMAKE_CURRENT_BINARY_DIR}/trained.onnx")
    target_link_libraries(user_onnx_model PRIVATE dpar::onnx)
else()
    dpar_add_skipped_test(user_onnx_model.cpu cpu "needs protobuf-c and ONNX's onnx.proto")
endif()
