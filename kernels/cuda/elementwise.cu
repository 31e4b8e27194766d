// One kernel interprets every formula, so none has to be compiled at run time. A thread takes eight
// elements, which spreads the cost of decoding. Its latest value stays in registers, and those that
// are needed later wait in slots of shared memory.
#include "runtime/backend/kernels/elementwise.h"

#include "kernels/cuda/activation.cuh"
#include "kernels/cuda/dropout.cuh"

#include <algorithm>

namespace {

constexpr int threads = 128;
#if __CUDA_ARCH__ >= 800
constexpr int most_resident_blocks = 10;
#else
constexpr int most_resident_blocks = 8; // Turing holds 1,024 threads
#endif
constexpr int8_t no_slot = -1;

// How the operands are reached: each is one run of memory; or an octet never crosses the end of the
// last dimension, along which each operand is a run or a repeat; or in any other way.
enum class reach { dense, by_runs, by_elements };
constexpr int most_run_dimensions = 4;

struct schedule {
    int8_t slots[DP_FORMULA_VALUES];   // where each value waits
    uint8_t stores[DP_FORMULA_VALUES]; // a bit for each output that gets it
};

__device__ __forceinline__ float4 *slot_at(int slot) {
    extern __shared__ float4 slots[];
    return &slots[2 * threads * slot + threadIdx.x];
}

__device__ __forceinline__ void keep(int slot, const dp_octet &value) {
    if (slot != no_slot) {
        slot_at(slot)[0] = {value.at[0], value.at[1], value.at[2], value.at[3]};
        slot_at(slot)[threads] = {value.at[4], value.at[5], value.at[6], value.at[7]};
    }
}

__device__ __forceinline__ dp_octet recall(int slot) {
    const float4 low = slot_at(slot)[0];
    const float4 high = slot_at(slot)[threads];
    return {{low.x, low.y, low.z, low.w, high.x, high.y, high.z, high.w}};
}

// Where an element lies, and how many from it on are in the same run of the last dimension.
struct place {
    int64_t offset;
    int64_t run;
};

template <typename Index>
__device__ __forceinline__ place locate_as(const dp_elementwise_args &args,
                                           const dp_strided_array &array, Index element) {
    place found = {0, args.count - static_cast<int64_t>(element)};
    for (int i = args.rank - 1; i > 0; i--) {
        const Index size = static_cast<Index>(args.sizes[i]);
        const Index outer = element / size;
        const auto index = static_cast<int64_t>(element - outer * size);
        found.offset += index * array.strides[i];
        found.run = i == args.rank - 1 ? args.sizes[i] - index : found.run;
        element = outer;
    }
    found.offset += static_cast<int64_t>(element) * array.strides[0];
    return found;
}

// Division is several times faster in 32 bits.
__device__ __noinline__ place locate(const dp_elementwise_args &args, const dp_strided_array &array,
                                     int64_t element) {
    return args.count <= UINT32_MAX ? locate_as(args, array, static_cast<uint32_t>(element))
                                    : locate_as(args, array, element);
}

// Calls `visit` with each lane and its offset.
template <typename Visit>
__device__ __forceinline__ void each_element(const dp_elementwise_args &args,
                                             const dp_strided_array &array, int64_t first,
                                             int lanes, place at, Visit visit) {
    DP_EACH_LANE (lane) {
        if (lane < lanes) {
            at = at.run > 0 ? at : locate(args, array, first + lane);
            visit(lane, at.offset);
            at = {at.offset + array.strides[args.rank - 1], at.run - 1};
        }
    }
}

__device__ __forceinline__ bool is_run(const dp_elementwise_args &args,
                                       const dp_strided_array &array, place at, int lanes) {
    return array.strides[args.rank - 1] == 1 && at.run >= lanes;
}

// This thread's octet.
template <reach How> struct cursor {
    int64_t first;
    int lanes;
    uint32_t indices[most_run_dimensions]; // for reach::by_runs

    __device__ __forceinline__ explicit cursor(const dp_elementwise_args &args)
        : first((int64_t{blockIdx.x} * threads + threadIdx.x) * dp_octet_width),
          lanes(dp_lanes_before(args.count, first)), indices{} {
        auto rest = static_cast<uint32_t>(first);
#pragma unroll
        for (int i = most_run_dimensions - 1; i > 0; i--) {
            if (How == reach::by_runs && i < args.rank) {
                const auto size = static_cast<uint32_t>(args.sizes[i]);
                indices[i] = rest % size;
                rest /= size;
            }
        }
        indices[0] = rest;
    }

    __device__ __forceinline__ place in(const dp_elementwise_args &args,
                                        const dp_strided_array &array) const {
        if constexpr (How == reach::by_runs) {
            uint32_t offset = 0;
#pragma unroll
            for (int i = 0; i < most_run_dimensions; i++) {
                offset += indices[i] * static_cast<uint32_t>(array.strides[i]);
            }
            return {offset, lanes};
        }
        return How == reach::dense ? place{first, lanes} : locate(args, array, first);
    }
};

template <reach How>
__device__ __forceinline__ dp_octet load(const dp_elementwise_args &args,
                                         const dp_strided_array &array, const cursor<How> &own) {
    const place at = own.in(args, array);
    if (How == reach::dense || is_run(args, array, at, own.lanes)) {
        return array.type == DP_F32
                   ? dp_load_octet<float>(array.data, at.offset, own.lanes)
                   : dp_load_octet<__nv_bfloat16>(array.data, at.offset, own.lanes);
    }
    if constexpr (How == reach::by_runs) {
        const float one = dp_load(array.data, array.type, at.offset);
        return {{one, one, one, one, one, one, one, one}};
    }
    dp_octet value = {};
    each_element(args, array, own.first, own.lanes, at, [&](int lane, int64_t offset) {
        value.at[lane] = dp_load(array.data, array.type, offset);
    });
    return value;
}

template <reach How>
__device__ __forceinline__ void store(const dp_elementwise_args &args,
                                      const dp_strided_array &array, const cursor<How> &own,
                                      const dp_octet &value) {
    const place at = own.in(args, array);
    if (How == reach::by_elements && !is_run(args, array, at, own.lanes)) {
        each_element(args, array, own.first, own.lanes, at, [&](int lane, int64_t offset) {
            dp_store(array.data, array.type, offset, value.at[lane]);
        });
    } else if (array.type == DP_F32) {
        dp_store_octet<float>(array.data, at.offset, value, own.lanes);
    } else {
        dp_store_octet<__nv_bfloat16>(array.data, at.offset, value, own.lanes);
    }
}

// `latest` comes as the last source, and leaves as the result.
template <bool Quick, bool Full>
__device__ __forceinline__ void execute(const dp_instruction &instruction, int64_t first,
                                        const dp_octet &other, dp_octet &latest) {
    switch (instruction.opcode) {
    case DP_OPCODE_CONSTANT:
        DP_EACH_LANE (lane) {
            latest.at[lane] = instruction.constant;
        }
        break;
    case DP_OPCODE_COPY:
        break;
    case DP_OPCODE_ADD:
        DP_EACH_LANE (lane) {
            latest.at[lane] += other.at[lane];
        }
        break;
    case DP_OPCODE_MULTIPLY:
        DP_EACH_LANE (lane) {
            latest.at[lane] *= other.at[lane];
        }
        break;
    case DP_OPCODE_ACTIVATE:
        dp_activate_all<Quick>(instruction.function, latest.at);
        break;
    case DP_OPCODE_ACTIVATION_GRADIENT:
        dp_differentiate_all<Quick>(instruction.function, other.at, latest.at);
        break;
    case DP_OPCODE_UNARY:
        if constexpr (Full) {
            DP_EACH_LANE (lane) {
                latest.at[lane] = dp_unary(instruction.unary, latest.at[lane]);
            }
        }
        break;
    case DP_OPCODE_BINARY:
        if constexpr (Full) {
            DP_EACH_LANE (lane) {
                latest.at[lane] = dp_binary(instruction.binary, other.at[lane], latest.at[lane]);
            }
        }
        break;
    case DP_OPCODE_DROPOUT:
        if (Full && instruction.dropout.channels > 0) {
            dp_keep_only(dp_kept_channels(instruction.dropout, first), instruction.dropout.scale,
                         latest);
        } else {
            dp_drop(instruction.dropout, first, latest);
        }
        break;
    }
}

// The value that is in registers when instruction k starts.
__host__ __device__ int latest_before(const dp_formula &formula, int k) {
    return k > 0 ? DP_FORMULA_INPUTS + k - 1 : formula.input_count - 1;
}

// The later inputs are on their way to the cache while the first is waited for.
__device__ __forceinline__ void prefetch_inputs(const dp_elementwise_args &args, int64_t first) {
    for (int i = 1; i < args.formula.input_count; i++) {
        const dp_strided_array &array = args.inputs[i];
        const char *address =
            static_cast<const char *>(array.data) + first * (array.type == DP_F32 ? 4 : 2);
        asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
    }
}

// Only a `Full` kernel has the functions of functions.h and dropout with the channels last, whose
// registers would slow the rest.
template <reach How, bool Quick, bool Full>
__global__ void __launch_bounds__(threads,
                                  How == reach::by_elements || Full ? 8 : most_resident_blocks)
    interpret(const __grid_constant__ dp_elementwise_args args,
              const __grid_constant__ schedule plan) {
    const dp_formula &formula = args.formula;
    const cursor<How> own(args);
    dp_await_inputs();
    if (own.lanes == 0) {
        return;
    }
    if constexpr (How == reach::dense) {
        prefetch_inputs(args, own.first);
    }
    dp_octet latest = {};
#pragma unroll 1
    for (int i = 0; i < formula.input_count; i++) {
        latest = load(args, args.inputs[i], own);
        keep(plan.slots[i], latest);
    }
#pragma unroll 1
    for (int k = 0; k < formula.instruction_count; k++) {
        const dp_instruction &instruction = formula.instructions[k];
        const int sources = dp_source_count(instruction.opcode);
        dp_octet other = latest;
        if (sources == 2 && instruction.sources[0] != latest_before(formula, k)) {
            other = recall(plan.slots[instruction.sources[0]]);
        }
        if (sources > 0 && instruction.sources[sources - 1] != latest_before(formula, k)) {
            latest = recall(plan.slots[instruction.sources[sources - 1]]);
        }
        execute<Quick, Full>(instruction, own.first, other, latest);
        keep(plan.slots[DP_FORMULA_INPUTS + k], latest);
#pragma unroll 1
        for (unsigned stores = plan.stores[DP_FORMULA_INPUTS + k]; stores != 0;
             stores &= stores - 1) {
            store(args, args.outputs[__ffs(static_cast<int>(stores)) - 1], own, latest);
        }
    }
}

// A value gets a slot from when it is made until its last use from there. Returns how many slots.
int assign_slots(const dp_formula &formula, schedule &plan) {
    int last_recall[DP_FORMULA_VALUES];
    std::fill_n(last_recall, DP_FORMULA_VALUES, -1);
    for (int k = 0; k < formula.instruction_count; k++) {
        const dp_instruction &instruction = formula.instructions[k];
        for (int i = 0; i < dp_source_count(instruction.opcode); i++) {
            if (instruction.sources[i] != latest_before(formula, k)) {
                last_recall[instruction.sources[i]] = k;
            }
        }
    }
    int busy_until[DP_FORMULA_VALUES];
    int count = 0;
    for (int value = 0; value < DP_FORMULA_VALUES; value++) {
        int slot = 0;
        while (slot < count && busy_until[slot] > value - DP_FORMULA_INPUTS) {
            slot++;
        }
        plan.slots[value] = last_recall[value] >= 0 ? static_cast<int8_t>(slot) : no_slot;
        if (last_recall[value] >= 0) {
            busy_until[slot] = last_recall[value];
            count = std::max(count, slot + 1);
        }
    }
    return count;
}

reach reach_of(const dp_elementwise_args &args, const dp_strided_array &array, bool may_repeat) {
    const int64_t stride = array.strides[args.rank - 1];
    if (args.rank == 1 && stride == 1) {
        return reach::dense;
    }
    int64_t extent = 0;
    for (int i = 0; i < args.rank; i++) {
        extent += (args.sizes[i] - 1) * array.strides[i];
    }
    const bool in_runs = (args.rank == 1 || args.sizes[args.rank - 1] % dp_octet_width == 0) &&
                         (stride == 1 || (stride == 0 && may_repeat));
    return in_runs && args.rank <= most_run_dimensions && std::max(extent, args.count) <= INT32_MAX
               ? reach::by_runs
               : reach::by_elements;
}

bool needs_full_kernel(const dp_formula &formula) {
    return std::any_of(formula.instructions, formula.instructions + formula.instruction_count,
                       [](const dp_instruction &instruction) {
                           return instruction.opcode == DP_OPCODE_UNARY ||
                                  instruction.opcode == DP_OPCODE_BINARY ||
                                  (instruction.opcode == DP_OPCODE_DROPOUT &&
                                   instruction.dropout.channels > 0);
                       });
}

template <bool Quick, bool Full = false> auto kernel_for(reach how) {
    if (how == reach::dense) {
        return interpret<reach::dense, Quick, Full>;
    }
    return how == reach::by_runs ? interpret<reach::by_runs, Quick, Full>
                                 : interpret<reach::by_elements, false, Full>;
}

} // namespace

dp_status dp_cuda_elementwise(const dp_queue *queue, const dp_elementwise_args *args) {
    const dp_formula &formula = args->formula;
    schedule plan = {};
    reach how = reach::dense;
    bool quick = true;
    for (int i = 0; i < formula.input_count; i++) {
        how = std::max(how, reach_of(*args, args->inputs[i], true));
    }
    for (int i = 0; i < formula.output_count; i++) {
        plan.stores[formula.outputs[i]] |= 1U << i;
        how = std::max(how, reach_of(*args, args->outputs[i], false));
        quick = quick && args->outputs[i].type == DP_BF16;
    }
    const size_t shared_bytes =
        static_cast<size_t>(assign_slots(formula, plan)) * threads * sizeof(dp_octet);
    const dim3 blocks(static_cast<unsigned>(dp_blocks_for(dp_octets(args->count), threads)));
    const auto plain = quick ? kernel_for<true>(how) : kernel_for<false>(how);
    return dp_launch(queue, needs_full_kernel(formula) ? kernel_for<false, true>(how) : plain,
                     {blocks, dim3(threads), shared_bytes}, *args, plan);
}
