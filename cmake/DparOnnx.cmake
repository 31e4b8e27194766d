# `dpar_onnx` (also dpar::onnx), a library of its own so that the core never links protobuf-c.

if(NOT DPAR_ONNX)
    return()
endif()
pkg_check_modules(DPAR_PROTOBUF_C QUIET IMPORTED_TARGET libprotobuf-c>=1.3)
find_program(DPAR_PROTOC_C protoc-c)
find_file(DPAR_ONNX_PROTO NAMES onnx/onnx.proto onnx/onnx-ml.proto DOC "ONNX's onnx.proto")
if(NOT DPAR_PROTOBUF_C_FOUND OR NOT DPAR_PROTOC_C OR NOT DPAR_ONNX_PROTO)
    dpar_report_missing(DPAR_ONNX "protobuf-c, protoc-c or onnx.proto was not found")
    return()
endif()

# Made when CMake runs, so that the lint has the header without a build. It is made aside and
# copied, so that an unchanged file is not compiled again.
set(dpar_proto_folder "${PROJECT_BINARY_DIR}/generated")
configure_file("${DPAR_ONNX_PROTO}" "${dpar_proto_folder}/draft/onnx.proto" COPYONLY)
execute_process(COMMAND "${DPAR_PROTOC_C}" --c_out=. onnx.proto
    WORKING_DIRECTORY "${dpar_proto_folder}/draft" COMMAND_ERROR_IS_FATAL ANY)
foreach(file onnx.pb-c.c onnx.pb-c.h)
    file(COPY_FILE "${dpar_proto_folder}/draft/${file}" "${dpar_proto_folder}/${file}"
        ONLY_IF_DIFFERENT)
endforeach()

add_library(dpar_onnx_proto STATIC "${dpar_proto_folder}/onnx.pb-c.c")
set_target_properties(dpar_onnx_proto PROPERTIES
    POSITION_INDEPENDENT_CODE ON C_VISIBILITY_PRESET hidden)
target_include_directories(dpar_onnx_proto SYSTEM PUBLIC "${dpar_proto_folder}")
target_link_libraries(dpar_onnx_proto PUBLIC PkgConfig::DPAR_PROTOBUF_C)

# libdpar exports none of its helpers for memory and files, so they are compiled again.
file(GLOB_RECURSE dpar_onnx_sources CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/runtime/onnx/*.c")
foreach(helper base/memory base/sized io/file io/printable io/replace)
    list(APPEND dpar_onnx_sources "${PROJECT_SOURCE_DIR}/runtime/${helper}.c")
endforeach()

add_library(dpar_onnx SHARED ${dpar_onnx_sources})
add_library(dpar::onnx ALIAS dpar_onnx)
dpar_configure_target(dpar_onnx)
dpar_configure_shared_library(dpar_onnx "${PROJECT_SOURCE_DIR}/include/dpar/onnx.h")
set_target_properties(dpar_onnx PROPERTIES C_VISIBILITY_PRESET hidden EXPORT_NAME onnx)
target_link_libraries(dpar_onnx PUBLIC dpar
    PRIVATE "$<BUILD_INTERFACE:dpar_onnx_proto>" dpar_private m)
