/* Placements: cpu */
/* Which GPUs the build chooses. CMake runs the real script, with stand-ins for NVIDIA's tools. */
#include "tests/programs/command.h"

#include <unistd.h>

#define COMMON "for 75-real;80-real;90;100-real;120-real\n"

/* Enabling a language needs a project and a real compiler, so those commands do nothing here. */
static const char preamble[] = "cmake_minimum_required(VERSION 3.22)\n"
                               "macro(enable_language)\nendmacro()\n"
                               "macro(find_package)\nendmacro()\n"
                               "set(CMAKE_CUDA_COMPILER nvcc)\n"
                               "set(CMAKE_CUDA_COMPILER_VERSION 13.0)\n"
                               "include(DparCudaArchitectures)\n";

static const char *choice(const char *nvidia_smi, const char *options) {
    return SUCCEEDS("mkdir -p tools; echo '%s' >choose.cmake; "
                    "printf '#!/bin/sh\\n%%s\\n' '%s' >tools/nvidia-smi; "
                    "printf '#!/bin/sh\\necho sm_75 sm_86 sm_90 sm_120\\n' >tools/nvcc; "
                    "chmod +x tools/*; CUDAARCHS= PATH=$PWD/tools:$PATH cmake "
                    "-DCMAKE_MODULE_PATH=\"$SOURCE/cmake\" -DDPAR_CUDA=AUTO %s -P choose.cmake",
                    preamble, nvidia_smi, options)
        .output;
}

TEST(the_present_cards_are_built_for_once_each) {
    ASSERT_CONTAINS(choice("echo 9.0; echo 12.0; echo 9.0", "-DDPAR_GPUS=PRESENT"),
                    "for 90-real;120-real\n");
}

TEST(all_means_the_common_cards_whatever_is_present) {
    ASSERT_CONTAINS(choice("echo 9.0", "-DDPAR_GPUS=ALL"), COMMON);
    ASSERT_CONTAINS(choice("exit 9", "-DDPAR_GPUS=ALL"), COMMON);
}

TEST(a_card_that_cannot_be_named_gets_the_common_code) {
    ASSERT_CONTAINS(choice("echo [N/A]", "-DDPAR_GPUS=PRESENT"), COMMON);
    ASSERT_CONTAINS(choice("echo 9.0; echo 14.0", "-DDPAR_GPUS=PRESENT"), COMMON);
}

TEST_IF(without_a_card_cuda_is_left_out, access("/dev/nvidiactl", F_OK) != 0) {
    ASSERT_CONTAINS(choice("exit 9", "-DDPAR_GPUS=PRESENT"), "building without CUDA");
}

TEST(what_the_caller_asks_for_is_built_without_a_card) {
    ASSERT_CONTAINS(choice("exit 9", "-DDPAR_GPUS=PRESENT -DDPAR_CUDA=ON"), COMMON);
    ASSERT_CONTAINS(choice("exit 9", "-DDPAR_GPUS=PRESENT -DCMAKE_CUDA_ARCHITECTURES=86"),
                    "for 86\n");
}
