/* Which GPUs run which machine code. Both are given as compute capabilities: 86 for 8.6. */
#ifndef DP_CUDA_COMPATIBILITY_H
#define DP_CUDA_COMPATIBILITY_H

#include <stdbool.h>
#include <stdint.h>

/* Jetson Xavier, Orin, and Thor under both its numbers. */
static inline bool dp_is_tegra(int32_t capability) {
    return capability == 72 || capability == 87 || capability == 101 || capability == 110;
}

/* Code also runs on later cards of its major version, but not to or from Tegra. sm_90a code runs on
 * 9.0 alone, which is the only 9.x. */
static inline bool dp_machine_code_runs_on(int32_t level, int32_t capability) {
    return level == capability || (level / 10 == capability / 10 && level < capability &&
                                   !dp_is_tegra(level) && !dp_is_tegra(capability));
}

#endif
