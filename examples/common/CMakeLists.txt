# What the example programs and the benchmark share. They include it as "examples/common/NAME.h".

add_library(dpar_program_common STATIC
    cnn.c convnet.c device_text.c flags.c mlp.c program.c random.c recovery.c resnet.c schedule.c
    scores.c training.c training_options.c transformer.c)
dpar_configure_target(dpar_program_common)
target_include_directories(dpar_program_common PUBLIC "${PROJECT_SOURCE_DIR}")
target_link_libraries(dpar_program_common PUBLIC dpar::dpar m)

# dpar_add_program(NAME SOURCE...) builds bin/NAME.
function(dpar_add_program name)
    add_executable(${name} ${ARGN})
    dpar_configure_target(${name})
    target_link_libraries(${name} PRIVATE dpar_program_common)
endfunction()

# For the code that includes onnx_library.h.
add_library(dpar_program_onnx INTERFACE)
if(TARGET dpar_onnx)
    target_compile_definitions(dpar_program_onnx INTERFACE PROGRAMS_WITH_ONNX)
    target_link_libraries(dpar_program_onnx INTERFACE dpar_onnx)
endif()
