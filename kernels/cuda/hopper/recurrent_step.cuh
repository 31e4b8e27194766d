// One step of a recurrent layer. A tile is 64 lines of the weights by some rows of the batch, and
// each block of a cluster takes a slice of its sums. In a block, one warpgroup multiplies while the
// other warps load what the cells need. Each block then finishes some of the tile's rows.
//
// Two blocks fit a multiprocessor, so the next step's weights arrive while this one runs.
#ifndef DP_KERNELS_CUDA_HOPPER_RECURRENT_STEP_CUH
#define DP_KERNELS_CUDA_HOPPER_RECURRENT_STEP_CUH

#include "kernels/cuda/hopper/wgmma.cuh"
#include "kernels/cuda/unit_work.cuh"

namespace dp_hopper {

constexpr int multiplying_threads = group_warps * warp_threads;
constexpr int cell_threads = 2 * multiplying_threads;
constexpr int step_threads = multiplying_threads + cell_threads;
constexpr int least_cells = 2; // of a thread
constexpr int most_cells = 4;
constexpr int step_row_unit = 16;
constexpr int most_step_rows = 96;

// The slices' sums take the ring's place, as [rows, lines]. The padding avoids bank conflicts.
constexpr int sums_row_bytes = (box_side + 4) * sizeof(float);

// Forward's lines are a unit's gates, side by side. Backward has one line for each unit.
template <bool Backward> struct step_shape {
    static constexpr int unit_lines = Backward ? 1 : DP_CELL_SLOTS;
    static constexpr int units = box_side / unit_lines; // of a tile
    static constexpr int pass_rows = cell_threads / units;
    static constexpr int most_slices = Backward ? 8 : 4;
    static constexpr summed way = Backward ? summed::down_columns : summed::along_rows;
};

// The grid is [slices, tiles of units, tiles of rows].
struct step_tiling {
    int rows; // of a tile
    int slices;
    int own_rows;    // that a block finishes
    int slice_boxes; // of terms; the last slice may have fewer
    int stages;

    __host__ __device__ int stage_bytes() const {
        return box_bytes + rows * box_row_bytes;
    }

    __host__ __device__ int barriers_start() const {
        const int ring = stages * stage_bytes();
        const int sums = rows * sums_row_bytes;
        return ring > sums ? ring : sums;
    }
};

struct step_job {
    CUtensorMap weights;
    CUtensorMap states; // [steps, rows, terms]: h, or drecurrent
    dp_recurrence_args args;
    step_tiling tiles;
    int step;
    int boxes; // of terms
    bool weights_ready;
};

// A block's slice of both operands, on its way through the stages.
template <bool Backward> class step_ring {
  public:
    DP_INLINE explicit step_ring(const step_job &job)
        : job_(job), first_(static_cast<int>(blockIdx.x) * job.tiles.slice_boxes),
          boxes_(min(job.tiles.slice_boxes, job.boxes - first_)) {
    }

    // One thread calls these two, in this order.
    DP_INLINE void create() const {
        prefetch_map(job_.weights);
        prefetch_map(job_.states);
        for (int stage = 0; stage < job_.tiles.stages; stage++) {
            barrier_create(filled(stage), 1);
        }
        fence_new_barriers();
    }

    DP_INLINE void fill() const {
        const int count = min(boxes_, job_.tiles.stages);
        if (!job_.weights_ready) {
            dp_await_inputs();
        }
        for (int box = 0; box < count; box++) {
            load_weights(box, box);
        }
        dp_await_inputs();
        for (int box = 0; box < count; box++) {
            load_states(box, box);
        }
    }

    // The warpgroup's whole job. It ends with the sums in shared memory.
    template <int Rows> DP_INLINE void multiply(int warp) const {
        float sums[Rows / 2] = {};
        const int stages = job_.tiles.stages;
        ring_cursor cursor;
        int previous = 0;
#pragma unroll 1
        for (int box = 0; box < boxes_; box++) {
            barrier_wait(filled(cursor.stage), cursor.parity);
            pin(sums);
            open_batch();
#pragma unroll
            for (int step = 0; step < box_side / step_depth; step++) {
                start_narrow_step<shape::way>(
                    sums, describe<shape::way>(weights(cursor.stage), step),
                    describe<summed::along_rows>(weights(cursor.stage) + box_bytes, step));
            }
            close_batch();
            await_batches<1>();
            if (box > 0 && box - 1 + stages < boxes_) { // the stage before is free for a later box
                sync_threads<multiplying_threads>(1);
                if (warp == 0 && is_elected()) {
                    load_weights(box - 1 + stages, previous);
                    load_states(box - 1 + stages, previous);
                }
            }
            previous = cursor.stage;
            cursor.advance(stages);
        }
        await_batches<0>();
        pin(sums);
        sync_threads<multiplying_threads>(1); // no warp reads the ring any more
        const uint32_t own = shared_base() + lane_index() % 4 * 2 * sums_row_bytes +
                             (warp * 16 + lane_index() / 4) * sizeof(float);
#pragma unroll
        for (int i = 0; i < Rows / 2; i++) {
            store_shared_float(own + (i / 4 * 8 + i % 2) * sums_row_bytes + i / 2 % 2 * 32,
                               sums[i]);
        }
    }

  private:
    using shape = step_shape<Backward>;

    DP_INLINE uint32_t weights(int stage) const {
        return shared_base() + stage * job_.tiles.stage_bytes();
    }

    DP_INLINE uint32_t filled(int stage) const {
        return shared_base() + job_.tiles.barriers_start() + stage * barrier_bytes;
    }

    DP_INLINE void load_weights(int box, int stage) const {
        const int term = (first_ + box) * box_side;
        const int unit = static_cast<int>(blockIdx.y) * shape::units;
        barrier_expect(filled(stage), job_.tiles.stage_bytes());
        load_array_box(weights(stage), job_.weights,
                       Backward ? int4{unit, term, 0, 0} : int4{term, 0, unit, 0}, filled(stage));
    }

    DP_INLINE void load_states(int box, int stage) const {
        const int4 at = {(first_ + box) * box_side, static_cast<int>(blockIdx.z) * job_.tiles.rows,
                         job_.step + (Backward ? 1 : 0), 0};
        load_array_box(weights(stage) + box_bytes, job_.states, at, filled(stage));
    }

    const step_job &job_;
    int first_;
    int boxes_;
};

// The cells that one thread finishes: one unit, in `Passes` rows.
template <dp_cell Cell, bool Backward, int Passes> class step_cells {
    using shape = step_shape<Backward>;

  public:
    // It starts the loads.
    DP_INLINE explicit step_cells(const step_job &job) : job_(job) {
        const dp_recurrence_args &args = job.args;
        const int thread = static_cast<int>(threadIdx.x) - multiplying_threads;
        const int top = static_cast<int>(blockIdx.z) * job.tiles.rows;
        const int own_top = static_cast<int>(blockIdx.x) * job.tiles.own_rows;
        const int end = min(min(own_top + job.tiles.own_rows, job.tiles.rows),
                            static_cast<int>(args.rows) - top);
        const int row = own_top + thread / shape::units;
        const int unit = static_cast<int>(blockIdx.y) * shape::units + thread % shape::units;
        rows_left_ = unit < args.hidden ? end - row : 0;
        sums_ = shared_base() + row * sums_row_bytes +
                thread % shape::units * shape::unit_lines * sizeof(float);
        dp_await_inputs();
#pragma unroll
        for (int pass = 0; pass < Passes; pass++) {
            // One that does not exist loads another, since a branch would make the loads take
            // turns.
            const int own_row = exists(pass) ? top + row + pass * shape::pass_rows : top;
            places_[pass] = {Cell,
                             DP_BF16,
                             job.step,
                             own_row,
                             unit < args.hidden ? unit : 0,
                             dp_length_of(&args, own_row)};
        }
#pragma unroll
        for (int pass = 0; pass < Passes; pass++) {
            work_[pass].load(&args, places_[pass]);
        }
    }

    DP_INLINE void finish() const {
        float totals[Passes][shape::unit_lines] = {};
#pragma unroll
        for (int slice = 0; slice < shape::most_slices; slice++) {
#pragma unroll
            for (int pass = 0; pass < Passes; pass++) {
                float part[shape::unit_lines];
                load_floats_at(sums_ + pass * shape::pass_rows * sums_row_bytes, slice,
                               exists(pass) && slice < job_.tiles.slices, part);
#pragma unroll
                for (int i = 0; i < shape::unit_lines; i++) {
                    totals[pass][i] += part[i];
                }
            }
        }
#pragma unroll
        for (int pass = 0; pass < Passes; pass++) {
            if (exists(pass)) {
                work_[pass].finish(&job_.args, places_[pass], totals[pass]);
            }
        }
    }

  private:
    DP_INLINE bool exists(int pass) const {
        return pass * shape::pass_rows < rows_left_;
    }

    const step_job &job_;
    int rows_left_;
    uint32_t sums_;
    dp_unit places_[Passes];
    dp_unit_work<Backward> work_[Passes];
};

// The cluster's barrier costs more than a block's.
template <bool Publishes> DP_INLINE void await_sums(const step_tiling &tiles) {
    if (tiles.slices == 1) {
        sync_threads<step_threads>(2);
    } else {
        sync_cluster<Publishes>();
    }
}

template <dp_cell Cell, bool Backward, int Passes> DP_INLINE void run_cells(const step_job &job) {
    const step_cells<Cell, Backward, Passes> cells(job);
    await_sums<false>(job.tiles);
    cells.finish();
}

template <bool Backward>
DP_INLINE void run_product(const step_ring<Backward> &ring, int rows, int warp) {
    switch (rows) {
    case 16:
        return ring.template multiply<16>(warp);
    case 32:
        return ring.template multiply<32>(warp);
    case 48:
        return ring.template multiply<48>(warp);
    case 64:
        return ring.template multiply<64>(warp);
    case 80:
        return ring.template multiply<80>(warp);
    default:
        return ring.template multiply<most_step_rows>(warp);
    }
}

template <dp_cell Cell, bool Backward>
__global__ void __launch_bounds__(step_threads, 2)
    recurrent_step(const __grid_constant__ step_job job) {
#ifdef __CUDA_ARCH_FEAT_SM90_ALL
    const int warp = warp_index();
    if (warp < group_warps) {
        const step_ring<Backward> ring(job);
        if (warp == 0 && is_elected()) {
            ring.create();
        }
        sync_threads<multiplying_threads>(1);
        if (warp == 0 && is_elected()) {
            ring.fill();
        }
        __syncwarp();
        dp_await_inputs();
        run_product(ring, job.tiles.rows, warp);
        await_sums<true>(job.tiles);
    } else if (job.tiles.own_rows <= least_cells * step_shape<Backward>::pass_rows) {
        run_cells<Cell, Backward, least_cells>(job);
    } else if (job.tiles.own_rows <= 3 * step_shape<Backward>::pass_rows) {
        run_cells<Cell, Backward, 3>(job);
    } else {
        run_cells<Cell, Backward, most_cells>(job);
    }
    // A block must live until the others have read its sums.
    if (job.tiles.slices > 1) {
        sync_cluster<false>();
    }
#endif
}

} // namespace dp_hopper

#endif
