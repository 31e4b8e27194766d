// Which patches a cluster works on. Alone on the GPU, the clusters take them in turn. Beside a
// collective some start late, and their share would be a second wave, so each draws its next patch
// from a counter when it is ready for one. A patch's result is the same whoever computes it.
#ifndef DP_KERNELS_CUDA_HOPPER_PATCHES_CUH
#define DP_KERNELS_CUDA_HOPPER_PATCHES_CUH

#include "kernels/cuda/hopper/product.cuh"

namespace dp_hopper {

// Every warp of the cluster walks over the same patches. The first block's loader draws them, and
// posts each in a ring of words in both blocks.
class patch_walk {
  public:
    // The loader leads by at most a patch for each stage, and no warp lags the products by over
    // two.
    static constexpr int slots = 16;
    static constexpr int ring_bytes = slots * sizeof(uint32_t);

    DP_INLINE patch_walk(const product &work, uint32_t ring) : work_(work), ring_(ring) {
    }

    // One thread of each block calls it, before the cluster first meets.
    DP_INLINE void clear_ring() const {
        if (draws()) {
#pragma unroll
            for (int slot = 0; slot < slots; slot++) {
                post_word_at(ring_ + slot * sizeof(uint32_t), cluster_rank(), 0);
            }
            fence_cluster();
        }
    }

    // For a whole warp. False once there are no more.
    DP_INLINE bool next() {
        return move_to(draws() ? __shfl_sync(~0U, await_post(), 0) : next_in_turn());
    }

    // The same for the loading thread.
    DP_INLINE bool next_to_load() {
        return move_to(!draws() ? next_in_turn() : cluster_rank() == 0 ? draw() : await_post());
    }

    DP_INLINE int patch() const {
        return patch_;
    }

    DP_INLINE bool is_first() const {
        return taken_ == 1;
    }

    // Once the walk has ended.
    DP_INLINE bool had_any() const {
        return taken_ > 1;
    }

  private:
    // A word's low bits tell it from the last lap's, and from a cleared one.
    static constexpr int lap_bits = 2;

    DP_INLINE bool draws() const {
        return work_.counter != nullptr;
    }

    DP_INLINE int next_in_turn() const {
        return first_patch() + static_cast<int>(taken_) * work_.tiles.clusters;
    }

    DP_INLINE bool move_to(int patch) {
        patch_ = patch;
        taken_++;
        return patch < work_.tiles.patches();
    }

    DP_INLINE uint32_t slot() const {
        return ring_ + taken_ % slots * sizeof(uint32_t);
    }

    DP_INLINE uint32_t lap() const {
        return 1 + taken_ / slots % 2;
    }

    // Each cluster draws one patch too many, and the last of those puts the counter back to zero.
    DP_INLINE int draw() const {
        const uint32_t patch =
            atomicInc(work_.counter, work_.tiles.patches() + work_.tiles.clusters - 1);
#pragma unroll
        for (int rank = 0; rank < cluster_blocks; rank++) {
            post_word_at(slot(), rank, patch << lap_bits | lap());
        }
        return static_cast<int>(patch);
    }

    DP_INLINE int await_post() const {
        constexpr unsigned pause_ns = 100; // leaves shared memory to the tensor cores
        uint32_t word = posted_word(slot());
        while (word % (1 << lap_bits) != lap()) {
            __nanosleep(pause_ns);
            word = posted_word(slot());
        }
        return static_cast<int>(word >> lap_bits);
    }

    const product &work_;
    uint32_t ring_;
    uint32_t taken_ = 0;
    int patch_ = 0;
};

} // namespace dp_hopper

#endif
