// The main loop of a product. One thread copies boxes of both operands into a ring of stages in
// shared memory, and two warpgroups multiply them, each into 64 rows of the tile.
#ifndef DP_KERNELS_CUDA_HOPPER_PIPELINE_CUH
#define DP_KERNELS_CUDA_HOPPER_PIPELINE_CUH

#include "kernels/cuda/hopper/patches.cuh"

namespace dp_hopper {

// They are the block's first warps.
constexpr int multiplying_warps = 2 * group_warps;
constexpr int warp_rows = tile_rows / multiplying_warps;

DP_INLINE corner warp_part_of(const tiling &tiles, int patch, int warp) {
    const corner tile = tile_of(tiles, patch);
    return {tile.row + warp * warp_rows, tile.column};
}

// The block's shared memory holds the ring, a slab of `SlabBytes` for each multiplying warp, the
// barriers and the drawn patches. Each thread has its own pipeline, which follows the ring through
// all the block's tiles.
template <int Width, int SlabBytes, summed WayA, summed WayB> class pipeline {
    static constexpr int a_boxes = tile_rows / box_side;
    static constexpr int b_boxes = Width / box_side;
    static constexpr int stage_bytes = (a_boxes + b_boxes) * box_bytes;
    static constexpr int slabs_bytes = multiplying_warps * SlabBytes;
    static constexpr int stages = (224 * 1024 - slabs_bytes) / stage_bytes;
    static constexpr int barriers_start = stages * stage_bytes + slabs_bytes;
    static constexpr int patches_start =
        barriers_start + 2 * (stages + multiplying_warps) * barrier_bytes;
    static_assert(stages + 4 <= patch_walk::slots);

  public:
    static constexpr int shared_bytes = patches_start + patch_walk::ring_bytes;

    // Every thread of the block makes one. `readers` of its warps will release each stage.
    DP_INLINE pipeline(const product &work, int readers)
        : work_(work), first_tile_(tile_of(work.tiles, first_patch())) {
        // Keeps these divisions ahead of the wait for inputs, where they cost nothing.
        asm volatile("" ::"r"(first_tile_.row), "r"(first_tile_.column));
        // One thread, since barriers are made one at a time, and slowly at an address per lane.
        if (warp_index() == 0 && is_elected()) {
            prefetch_map(work_.a);
            prefetch_map(work_.b);
#pragma unroll
            for (int stage = 0; stage < stages; stage++) {
                barrier_create(filled(stage), 1);
                barrier_create(released(stage), readers * cluster_blocks);
            }
#pragma unroll
            for (int warp = 0; warp < multiplying_warps; warp++) {
                barrier_create(slab_filled(warp), 1);
                barrier_create(slab_drained(warp), 1);
            }
            walk().clear_ring();
        }
        barriers_publish();
    }

    DP_INLINE patch_walk walk() const {
        return {work_, shared_base() + patches_start};
    }

    DP_INLINE uint32_t slab(int warp) const {
        return shared_base() + stages * stage_bytes + warp * SlabBytes;
    }

    DP_INLINE uint32_t slab_filled(int warp) const {
        return filled(2 * stages + warp);
    }

    DP_INLINE uint32_t slab_drained(int warp) const {
        return slab_filled(multiplying_warps + warp);
    }

    // The loading thread's whole job.
    DP_INLINE void load_all_tiles() {
        const tiling &tiles = work_.tiles;
        for (patch_walk on = walk(); on.next_to_load();) {
            const int patch = on.patch();
            const corner tile = patch == first_patch() ? first_tile_ : tile_of(tiles, patch);
            for (int box = 0; box < tiles.depth_boxes; box++) {
                barrier_wait(released(stage_), parity_ ^ 1);
                barrier_expect(filled(stage_), stage_bytes);
                load_stage(tile, box * box_side);
                advance();
            }
        }
        // The block must live until its neighbour has stopped arriving at its barriers.
        for (int stage = 0; stage < stages; stage++) {
            barrier_wait(released(stage_), parity_ ^ 1);
            advance();
        }
    }

    // Computes this warp's rows of the next tile. Calls `meanwhile` with the number of each box of
    // depth, while the tensor cores work on it.
    template <typename Work>
    DP_INLINE void multiply_tile(int warp, float (&sums)[Width / 2], Work meanwhile) {
        const int depth_boxes = work_.tiles.depth_boxes;
        int previous = 0;
#pragma unroll 1
        for (int box = 0; box < depth_boxes; box++) {
            barrier_wait(filled(stage_), parity_);
            open_batch();
#pragma unroll
            for (int step = 0; step < box_side / step_depth; step++) {
                start_step<Width, WayA, WayB>(
                    sums, describe<WayA>(a() + warp / group_warps * box_bytes, step),
                    describe<WayB>(b(), step), step > 0 ? 1 : box);
            }
            close_batch();
            await_batches<1>();
            if (box > 0) {
                release(previous);
            }
            meanwhile(box);
            previous = stage_;
            advance();
        }
        await_batches<0>();
        pin(sums);
        release(previous);
    }

    // Lets a warp that does not multiply see each stage of the next tile's first operand.
    template <typename Reader> DP_INLINE void read_tile(Reader read) {
        for (int box = 0; box < work_.tiles.depth_boxes; box++) {
            barrier_wait(filled(stage_), parity_);
            read(a());
            __syncwarp();
            release(stage_);
            advance();
        }
    }

  private:
    DP_INLINE uint32_t filled(int stage) const {
        return shared_base() + barriers_start + stage * barrier_bytes;
    }

    DP_INLINE uint32_t released(int stage) const {
        return filled(stages + stage);
    }

    DP_INLINE uint32_t a() const {
        return shared_base() + stage_ * stage_bytes;
    }

    DP_INLINE uint32_t b() const {
        return a() + a_boxes * box_bytes;
    }

    DP_INLINE void advance() {
        stage_++;
        if (stage_ == stages) {
            stage_ = 0;
            parity_ ^= 1;
        }
    }

    // Every block of the cluster writes to this block's stage, so each is told.
    DP_INLINE void release(int stage) const {
        if (lane_index() < cluster_blocks) {
            barrier_arrive_at(released(stage), lane_index());
        }
    }

    template <summed Way> static DP_INLINE corner box_corner(int across, int depth) {
        return Way == summed::along_rows ? corner{across, depth} : corner{depth, across};
    }

    // The cluster's blocks take turns to load a box of the second operand for both.
    DP_INLINE void load_stage(corner tile, int depth) const {
#pragma unroll
        for (int box = 0; box < a_boxes; box++) {
            const corner at = box_corner<WayA>(tile.row + box * box_side, depth);
            load_box(a() + box * box_bytes, work_.a, at.row, at.column, filled(stage_));
        }
        for (int box = cluster_rank(); box < b_boxes; box += cluster_blocks) {
            const corner at = box_corner<WayB>(tile.column + box * box_side, depth);
            multicast_box(b() + box * box_bytes, work_.b, at.row, at.column, filled(stage_),
                          (1 << cluster_blocks) - 1);
        }
    }

    const product &work_;
    corner first_tile_;
    int stage_ = 0;
    uint32_t parity_ = 0;
};

} // namespace dp_hopper

#endif
