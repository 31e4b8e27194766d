// What softmax and cross-entropy share. Their octets are aligned in memory, not in the row, so rows
// of any length are read at full speed. An array's memory is padded to a whole octet.
#ifndef DP_KERNELS_CUDA_SOFTMAX_CUH
#define DP_KERNELS_CUDA_SOFTMAX_CUH

#include "kernels/cuda/rows.cuh"

// A thread loads this many octets together.
constexpr int dp_turn_octets = 4;

template <typename T> struct dp_turn { dp_packed<T> of[dp_turn_octets]; };

inline dp_grid dp_softmax_grid(int64_t rows, int64_t columns) {
    const int64_t octets = dp_octets(columns) + (columns % dp_octet_width > 1 ? 1 : 0);
    return dp_row_grid(rows, dp_blocks_for(octets, dp_turn_octets));
}

// This thread's share of its team's row, which is empty if there is no such row. Places are counted
// from the octet that the row starts in.
struct dp_row_share {
    int64_t row;
    int64_t origin;
    int begin;
    int64_t end;

    __device__ __forceinline__ dp_row_share(int64_t rows, int64_t columns, int64_t padding = 0)
        : row(dp_row_team::first_row()), origin(row * (columns + padding) & -dp_octet_width),
          begin(static_cast<int>(row * (columns + padding) - origin)),
          end(row < rows ? begin + columns : 0) {
    }

    __device__ __forceinline__ static int64_t head() {
        return int64_t{threadIdx.x} * dp_octet_width;
    }

    __device__ __forceinline__ static int stride() {
        return static_cast<int>(blockDim.x) * dp_octet_width;
    }

    // Calls `visit` with the number and the place of each of a turn's octets that touch the row.
    template <typename Visit>
    __device__ __forceinline__ void each_octet(int64_t turn, Visit visit) const {
#pragma unroll
        for (int i = 0; i < dp_turn_octets; i++) {
            if (turn + i * stride() < end) {
                visit(i, turn + i * stride());
            }
        }
    }

    // Calls `visit` with the place of each turn after the head.
    template <typename Visit> __device__ __forceinline__ void each_later(Visit visit) const {
#pragma unroll 1
        for (int64_t turn = head() + dp_turn_octets * stride(); turn < end;
             turn += dp_turn_octets * stride()) {
            visit(turn);
        }
    }

    template <typename T>
    __device__ __forceinline__ dp_turn<T> load(const void *array, int64_t turn) const {
        dp_turn<T> loaded = {};
        each_octet(turn, [&](int i, int64_t place) {
            loaded.of[i] = *reinterpret_cast<const dp_packed<T> *>(static_cast<const T *>(array) +
                                                                   origin + place);
        });
        return loaded;
    }

    __device__ __forceinline__ bool is_edge(int64_t place) const {
        return place < begin || place + dp_octet_width > end;
    }

    // Lanes outside the row become `outside`.
    template <typename T>
    __device__ __forceinline__ dp_octet widen(const dp_packed<T> &packed, int64_t place,
                                              float outside) const {
        dp_octet octet = dp_widen(packed);
        if (is_edge(place)) {
            const int low = dp_lanes_before(begin, place);
            const int high = dp_lanes_before(end, place);
            DP_EACH_LANE (lane) {
                octet.at[lane] = lane >= low && lane < high ? octet.at[lane] : outside;
            }
        }
        return octet;
    }

    template <typename T>
    __device__ __forceinline__ void store(void *array, int64_t place, const dp_octet &octet) const {
        if (is_edge(place)) {
            dp_store_octet<T>(array, origin + place, octet, dp_lanes_before(end, place),
                              dp_lanes_before(begin, place));
        } else {
            *reinterpret_cast<dp_packed<T> *>(static_cast<T *>(array) + origin + place) =
                dp_pack<T>(octet);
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
                                                           const dp_turn<T> &head) {
    // Not -INFINITY, whose distance from itself is NaN.
    dp_softmax_scale own = {-3.4028235e38F, 0};
    const auto add = [&](int64_t turn, const dp_turn<T> &loaded) {
        share.each_octet(turn, [&](int i, int64_t place) {
            const dp_octet octet = share.widen(loaded.of[i], place, -INFINITY);
            float largest = own.largest;
            DP_EACH_LANE (lane) {
                largest = fmaxf(largest, octet.at[lane]);
            }
            own = {largest, own.sum * __expf(own.largest - largest)};
            DP_EACH_LANE (lane) {
                own.sum += __expf(octet.at[lane] - largest);
            }
        });
    };
    add(dp_row_share::head(), head);
    share.each_later([&](int64_t turn) { add(turn, share.load<T>(x, turn)); });
    const float largest = team.largest(own.largest);
    return {largest, team.sum(own.sum * __expf(own.largest - largest)).x};
}

#endif
