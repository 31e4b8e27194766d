// A recurrent unit's work at one step, in either direction, for the kernels that end in the cell.
#ifndef DP_KERNELS_CUDA_UNIT_WORK_CUH
#define DP_KERNELS_CUDA_UNIT_WORK_CUH

#include "kernels/cuda/activation.cuh"
#include "kernels/cuda/elements.cuh"

#include "runtime/backend/kernels/cell.h"

#include <type_traits>

template <bool Backward> struct dp_unit_work {
    std::conditional_t<Backward, dp_unit_record, dp_unit_inputs> loaded;

    __device__ __forceinline__ void load(const dp_recurrence_args *args, dp_unit at) {
        if constexpr (Backward) {
            dp_load_record(args, at, &loaded);
        } else {
            dp_load_unit(args, at, &loaded);
        }
    }

    // Forward has a sum for each gate, and backward only one.
    __device__ __forceinline__ void finish(const dp_recurrence_args *args, dp_unit at,
                                           const float *sums) const {
        if constexpr (Backward) {
            float dgates[DP_CELL_SLOTS];
            dp_reverse_unit(args, at, &loaded, sums[0], dgates);
        } else {
            dp_advance_unit(args, at, &loaded, sums);
        }
    }
};

#endif
