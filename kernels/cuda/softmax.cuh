// What softmax and cross-entropy share. Their octets are aligned in memory, not in the row, so rows
// of any length are read at full speed. An array's memory is padded to a whole octet.
#ifndef DP_KERNELS_CUDA_SOFTMAX_CUH
#define DP_KERNELS_CUDA_SOFTMAX_CUH

#include "kernels/cuda/rows.cuh"

inline dp_grid dp_softmax_grid(int64_t rows, int64_t columns) {
    return dp_row_grid(rows, dp_octets(columns) + (columns % dp_octet_width > 1 ? 1 : 0));
}

// This thread's share of its team's row, which is empty if there is no such row.
struct dp_row_share {
    int64_t row;
    int64_t begin; // of the row, in the array
    int64_t end;
    int64_t head; // the thread's first octet

    __device__ __forceinline__ dp_row_share(int64_t rows, int64_t columns)
        : row(dp_row_team::first_row()), begin(row * columns),
          end(row < rows ? begin + columns : 0),
          head((begin / dp_octet_width + threadIdx.x) * dp_octet_width) {
    }

    // Lanes outside the row read as `outside`.
    template <typename T>
    __device__ __forceinline__ dp_octet load(const void *array, int64_t first,
                                             float outside) const {
        dp_octet octet = {};
        if (first < end) {
            octet = dp_widen(
                *reinterpret_cast<const dp_packed<T> *>(static_cast<const T *>(array) + first));
        }
        if (first < begin || first + dp_octet_width > end) {
            const int low = dp_lanes_before(begin, first);
            const int high = dp_lanes_before(end, first);
            DP_EACH_LANE (lane) {
                octet.at[lane] = lane >= low && lane < high ? octet.at[lane] : outside;
            }
        }
        return octet;
    }

    template <typename T>
    __device__ __forceinline__ void store(void *array, int64_t first, const dp_octet &octet) const {
        dp_store_octet<T>(array, first, octet, dp_lanes_before(end, first),
                          dp_lanes_before(begin, first));
    }

    // Calls `visit` with where each of the thread's octets after the head starts.
    template <typename Visit> __device__ __forceinline__ void each_later(Visit visit) const {
        const int64_t stride = int64_t{blockDim.x} * dp_octet_width;
#pragma unroll 2
        for (int64_t first = head + stride; first < end; first += stride) {
            visit(first);
        }
    }
};

struct dp_softmax_scale {
    float largest;
    float sum; // of exp(x - largest)
};

// In one pass: the sum is rescaled whenever the largest value grows.
template <typename T>
__device__ __forceinline__ dp_softmax_scale dp_measure_row(dp_row_team &team,
                                                           const dp_row_share &share, const void *x,
                                                           const dp_octet &head) {
    // Not -INFINITY, whose distance from itself is NaN.
    dp_softmax_scale own = {-3.4028235e38F, 0};
    const auto add = [&](const dp_octet &octet) {
        float largest = own.largest;
        DP_EACH_LANE (lane) {
            largest = fmaxf(largest, octet.at[lane]);
        }
        own = {largest, own.sum * __expf(own.largest - largest)};
        DP_EACH_LANE (lane) {
            own.sum += __expf(octet.at[lane] - largest);
        }
    };
    add(head);
    share.each_later([&](int64_t first) { add(share.load<T>(x, first, -INFINITY)); });
    const float largest = team.largest(own.largest);
    return {largest, team.sum(own.sum * __expf(own.largest - largest)).x};
}

#endif
