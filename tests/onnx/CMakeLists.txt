# dpar_onnx, where it was built.

if(NOT TARGET dpar_onnx)
    dpar_add_skipped_test(onnx.cpu cpu "needs protobuf-c and ONNX's onnx.proto")
    return()
endif()

add_library(dpar_onnx_support STATIC support/imports.c support/script.c)
dpar_configure_target(dpar_onnx_support)
target_compile_definitions(dpar_onnx_support PUBLIC
    ONNX_FIXTURES="${PROJECT_SOURCE_DIR}/tests/fixtures/onnx")
target_link_libraries(dpar_onnx_support PUBLIC dpar_test_support dpar_onnx dpar_onnx_proto)

foreach(name exports files graphs ramps saving)
    dpar_add_suite(onnx_${name} SOURCES ${name}.c LIBRARIES dpar_onnx_support)
endforeach()

if(DPAR_BUILD_EXAMPLES)
    dpar_add_suite(onnx_programs SOURCES programs.c LIBRARIES dpar_onnx_support dpar_test_commands
        LABELS programs)
    dpar_add_suite(onnx_plans SOURCES plans.c LIBRARIES dpar_onnx_support dpar_program_common)
endif()

find_path(DPAR_ONNX_NODE_TESTS test_relu/model.onnx PATHS /usr/share/libonnx-testdata/data/node
    DOC "The folder of ONNX's node tests")
if(DPAR_ONNX_NODE_TESTS)
    dpar_add_suite(onnx_nodes SOURCES nodes.c LIBRARIES dpar_onnx_support)
    target_compile_definitions(test_onnx_nodes PRIVATE
        NODE_TESTS="${DPAR_ONNX_NODE_TESTS}" MANUAL_PAGE="${PROJECT_SOURCE_DIR}/docs/onnx.md")
else()
    dpar_add_skipped_test(onnx_nodes.cpu cpu "needs libonnx-testdata")
endif()
