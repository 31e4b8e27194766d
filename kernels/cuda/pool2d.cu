// Pooling's forward pass. A thread takes a pack of channels at one output.
#include "kernels/cuda/pool2d.cuh"

#include <algorithm>

namespace {

// A window's maxima so far. It works on whole words, so bf16 values are compared in pairs.
template <typename Pack> class leaders {
    static constexpr bool paired = Pack::type == DP_BF16;
    static constexpr uint32_t element_bits = paired ? 0xFFFFU : ~0U;
    static constexpr uint32_t sign_bit = paired ? 0x8000U : 0x80000000U;

  public:
    // A negative scale reverses a channel's order, and zero makes all its values equal.
    __device__ explicit leaders(const dp_channel_map *maps) {
#pragma unroll
        for (int i = 0; i < Pack::width; i++) {
            const float scale = maps != nullptr ? maps[i].scale : 1;
            flips_[word_of(i)] |= scale < 0 ? sign_bit << shift_of(i) : 0;
            ordered_[word_of(i)] |= scale != 0 ? element_bits << shift_of(i) : 0;
        }
    }

    // Of equal values the first wins, and of NaNs the last.
    __device__ __forceinline__ void challenge(const Pack &x, int tap, bool is_first) {
#pragma unroll
        for (int i = 0; i < Pack::word_count; i++) {
            const uint32_t key = x.words[i] ^ flips_[i];
            const uint32_t wins = is_first ? ~0U : beats(key, keys_[i], ordered_[i]);
            keys_[i] = (key & wins) | (keys_[i] & ~wins);
            taps_[i] = (tap * 0x10001U & wins) | (taps_[i] & ~wins);
        }
    }

    __device__ __forceinline__ Pack values() const {
        Pack chosen;
#pragma unroll
        for (int i = 0; i < Pack::word_count; i++) {
            chosen.words[i] = keys_[i] ^ flips_[i];
        }
        return chosen;
    }

    __device__ __forceinline__ uint32_t tap(int i) const {
        return taps_[word_of(i)] >> shift_of(i) & 0xFFFFU;
    }

  private:
    static __device__ int word_of(int i) {
        return paired ? i / 2 : i;
    }

    static __device__ int shift_of(int i) {
        return paired ? i % 2 * 16 : 0;
    }

    static __device__ __forceinline__ uint32_t beats(uint32_t key, uint32_t best,
                                                     uint32_t ordered) {
        if constexpr (paired) {
            const __nv_bfloat162 keys = pair_of(key);
            return (__hgt2_mask(keys, pair_of(best)) & ordered) | __hneu2_mask(keys, keys);
        } else {
            const float value = __uint_as_float(key);
            return isnan(value) ? ~0U : value > __uint_as_float(best) ? ordered : 0;
        }
    }

    static __device__ __forceinline__ __nv_bfloat162 pair_of(uint32_t word) {
        __nv_bfloat162_raw pair;
        memcpy(&pair, &word, sizeof pair);
        return pair;
    }

    uint32_t flips_[Pack::word_count] = {};
    uint32_t ordered_[Pack::word_count] = {};
    uint32_t keys_[Pack::word_count] = {};
    uint32_t taps_[Pack::word_count] = {};
};

template <typename Pack>
__device__ __forceinline__ void store_maxima(const dp_pool2d_args &args, const dp_channel_map *maps,
                                             const leaders<Pack> &best, int64_t index) {
    const Pack chosen = best.values();
    float y[Pack::width];
    uint32_t taps[Pack::width];
#pragma unroll
    for (int i = 0; i < Pack::width; i++) {
        y[i] = maps != nullptr ? dp_normalize(maps[i], chosen[i]) : chosen[i];
        const bool passes = !args.relu || dp_passes_relu(y[i]);
        y[i] = passes ? y[i] : 0;
        taps[i] = passes ? best.tap(i) : DP_NO_WINNER;
    }
    Pack::of(y).store(args.y, index);
    if (args.winners != nullptr && dp_winner_bytes(args.window) == 1) {
        dp_winners<uint8_t, Pack::width>::store(taps, args.winners, index);
    } else if (args.winners != nullptr) {
        dp_winners<uint16_t, Pack::width>::store(taps, args.winners, index);
    }
    if (args.chosen != nullptr) {
        chosen.store(args.chosen, index);
    }
}

// Loads `Side` × `Side` taps at once: a whole window, unless that is 1. Those past the window's
// edge repeat the last inside it, which changes nothing.
template <typename Pack, int Side>
__global__ void take_maxima(const __grid_constant__ dp_pool2d_args args, const dp_places outputs) {
    const dp_window &window = args.window;
    const int64_t index = dp_flat_index();
    const dp_place at = outputs.of(index);
    const dp_reach down = dp_reach_of(window.down, at.row, false);
    const dp_reach across = dp_reach_of(window.across, at.column, false);
    dp_await_inputs();
    if (index >= outputs.count) {
        return;
    }
    const dp_channel_map *maps = args.maps != nullptr ? args.maps + at.pack * Pack::width : nullptr;
    const dp_patch<Pack> x(args.x, window.down.in, window.across.in, outputs.packs,
                           {at.image, down.begin, across.begin, at.pack});
    leaders<Pack> best(maps);
    const int rows = down.end - down.begin;
    const int columns = across.end - across.begin;
    const int first_tap = dp_tap_at(window, down, across, down.begin, across.begin);
    for (int top = 0; top < (Side > 1 ? 1 : rows); top++) {
        for (int left = 0; left < (Side > 1 ? 1 : columns); left++) {
            Pack loaded[Side * Side];
            int taps[Side * Side];
#pragma unroll
            for (int i = 0; i < Side * Side; i++) {
                const int row = min(top + i / Side, rows - 1);
                const int column = min(left + i % Side, columns - 1);
                loaded[i] = Pack::load(x.address(row, column), 0);
                taps[i] = first_tap + row * window.across.taps + column;
            }
#pragma unroll
            for (int i = 0; i < Side * Side; i++) {
                best.challenge(loaded[i], taps[i], i == 0 && top == 0 && left == 0);
            }
        }
    }
    store_maxima(args, maps, best, index);
}

// The threads along y share out a window, so that a few large ones still fill the GPU.
template <typename Pack>
__global__ void take_means(const __grid_constant__ dp_pool2d_args args, const dp_places outputs) {
    __shared__ float shared[Pack::width][dp_block_threads];
    const dp_window &window = args.window;
    const int64_t index = dp_flat_index();
    const dp_place at = outputs.of(index);
    const dp_reach down = dp_reach_of(window.down, at.row, args.exclude_padding);
    const dp_reach across = dp_reach_of(window.across, at.column, args.exclude_padding);
    const dp_patch<Pack> x(args.x, window.down.in, window.across.in, outputs.packs,
                           {at.image, down.begin, across.begin, at.pack});
    const unsigned columns = across.end - across.begin;
    const unsigned taps = index < outputs.count ? (down.end - down.begin) * columns : 0;
    dp_await_inputs();
    float sums[Pack::width] = {};
#pragma unroll 4
    for (unsigned tap = threadIdx.y; tap < taps; tap += blockDim.y) {
        const Pack values = Pack::load(x.address(tap / columns, tap % columns), 0);
#pragma unroll
        for (int i = 0; i < Pack::width; i++) {
            sums[i] += values[i];
        }
    }
#pragma unroll
    for (int i = 0; i < Pack::width; i++) {
        shared[i][threadIdx.y * blockDim.x + threadIdx.x] = sums[i];
    }
    __syncthreads();
    if (threadIdx.y > 0 || index >= outputs.count) {
        return;
    }
#pragma unroll
    for (int i = 0; i < Pack::width; i++) {
#pragma unroll 1
        for (unsigned lane = 1; lane < blockDim.y; lane++) {
            sums[i] += shared[i][lane * blockDim.x + threadIdx.x];
        }
        sums[i] /= dp_pool_divisor(down, across);
    }
    Pack::of(sums).store(args.y, index);
}

dp_grid grid_for_means(const dp_queue *queue, const dp_pool2d_args &args,
                       const dp_places &outputs) {
    constexpr int most_lanes = 64;
    constexpr int64_t filling_threads = 1024; // on a multiprocessor
    int lanes = 1;
    while (lanes < most_lanes && 8 * lanes <= dp_window_taps(args.window) &&
           outputs.count * lanes < filling_threads * queue->processors) {
        lanes *= 2;
    }
    dp_grid grid = outputs.grid(dp_block_threads / lanes);
    grid.threads.y = static_cast<unsigned>(lanes);
    return grid;
}

} // namespace

dp_status dp_cuda_pool2d_forward(const dp_queue *queue, const dp_pool2d_args *args) {
    return dp_with_pool_pack(*args, [&](auto pack) {
        using Pack = decltype(pack);
        const dp_places outputs(args->images, args->window.down.out, args->window.across.out,
                                args->channels / Pack::width);
        if (args->average) {
            return dp_launch(queue, take_means<Pack>, grid_for_means(queue, *args, outputs), *args,
                             outputs);
        }
        auto *kernel = take_maxima<Pack, 1>;
        if constexpr (Pack::width > 1) {
            const int side = std::max(args->window.down.taps, args->window.across.taps);
            kernel = side == 2 ? take_maxima<Pack, 2> : side == 3 ? take_maxima<Pack, 3> : kernel;
        }
        return dp_launch(queue, kernel, outputs.grid(), *args, outputs);
    });
}
