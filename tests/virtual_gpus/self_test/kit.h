/* What the virtual GPUs' own tests share. */
#ifndef DP_TESTS_VIRTUAL_GPUS_KIT_H
#define DP_TESTS_VIRTUAL_GPUS_KIT_H

#include "tests/support/support.h"
#include "tests/virtual_gpus/self_test/kernels.h"
#include "tests/virtual_gpus/virtual_gpus.h"

#define KIT_BYTES 1024

/* Both CUDA's and NCCL's calls return 0 for success. */
#define SUCCEEDS(call) ASSERT_EQUAL(call, 0)

/* The call must fail, and be reported as a violation with these words. */
#define VIOLATES(call, words)                                                                      \
    do {                                                                                           \
        vgpu_find()->expect_violation();                                                           \
        const int result_ = (int)(call);                                                           \
        ASSERT_CONTAINS(vgpu_find()->take_violation(), words);                                     \
        ASSERT(result_ != 0);                                                                      \
        (void)cudaGetLastError();                                                                  \
    } while (0)

typedef struct kit {
    float *memory; /* KIT_BYTES of zeros */
    cudaStream_t stream;
    cudaEvent_t event;
} kit;

/* Each leaves `device` current. */
kit make_kit(int device);
void free_kit(kit tools, int device);

void set_first(kit tools, float value);
float first_of(kit tools);

#endif
