// Hopper's barriers and asynchronous copies. Shared memory is named by its 32-bit address.
#ifndef DP_KERNELS_CUDA_HOPPER_INSTRUCTIONS_CUH
#define DP_KERNELS_CUDA_HOPPER_INSTRUCTIONS_CUH

#include <cuda.h>
#include <cuda_runtime.h>
#include <stdint.h>

#define DP_INLINE __device__ __forceinline__

namespace dp_hopper {

constexpr int warp_threads = 32;
constexpr int group_warps = 4;
constexpr int barrier_bytes = 8;

// The shuffle tells the compiler that the whole warp agrees.
DP_INLINE int warp_index() {
    return __shfl_sync(~0U, static_cast<int>(threadIdx.x) / warp_threads, 0);
}

DP_INLINE int lane_index() {
    return static_cast<int>(threadIdx.x) % warp_threads;
}

// True in one lane of a converged warp, the same each time.
DP_INLINE bool is_elected() {
    uint32_t elected;
    asm volatile("{ .reg .pred p; elect.sync _|p, 0xffffffff; selp.u32 %0, 1, 0, p; }"
                 : "=r"(elected));
    return elected != 0;
}

// The block's dynamic shared memory, aligned as swizzled boxes need.
DP_INLINE uint32_t shared_base() {
    extern __shared__ __align__(1024) unsigned char hopper_shared[];
    return static_cast<uint32_t>(__cvta_generic_to_shared(hopper_shared));
}

DP_INLINE void barrier_create(uint32_t barrier, int arrivals) {
    asm volatile("mbarrier.init.shared::cta.b64 [%0], %1;" ::"r"(barrier), "r"(arrivals)
                 : "memory");
}

// The barrier of all the cluster's threads. One that `Publishes` lets those that wait see its
// stores.
template <bool Publishes> DP_INLINE void sync_cluster() {
    if constexpr (Publishes) {
        asm volatile("barrier.cluster.arrive.release;" ::: "memory");
    } else {
        asm volatile("barrier.cluster.arrive.relaxed;" ::: "memory");
    }
    asm volatile("barrier.cluster.wait;" ::: "memory");
}

DP_INLINE void fence_new_barriers() {
    asm volatile("fence.mbarrier_init.release.cluster;" ::: "memory");
}

// Makes new barriers visible to the whole cluster. Every thread calls it.
DP_INLINE void barriers_publish() {
    fence_new_barriers();
    __syncthreads();
    sync_cluster<false>();
}

DP_INLINE void barrier_arrive(uint32_t barrier) {
    asm volatile("mbarrier.arrive.shared::cta.b64 _, [%0];" ::"r"(barrier) : "memory");
}

// Arrives once for the warp, when all its lanes have got here.
DP_INLINE void warp_arrive(uint32_t barrier) {
    __syncwarp();
    if (lane_index() == 0) {
        barrier_arrive(barrier);
    }
}

// Arrives at the same barrier of the cluster's block `rank`.
DP_INLINE void barrier_arrive_at(uint32_t barrier, int rank) {
    asm volatile("{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1;"
                 "  mbarrier.arrive.shared::cluster.b64 _, [remote]; }" ::"r"(barrier),
                 "r"(rank)
                 : "memory");
}

// Stores a word in the cluster's block `rank`, for threads there that poll it with posted_word.
DP_INLINE void post_word_at(uint32_t place, int rank, uint32_t word) {
    asm volatile("{ .reg .b32 remote; mapa.shared::cluster.u32 remote, %0, %1;"
                 "  st.relaxed.cluster.shared::cluster.u32 [remote], %2; }" ::"r"(place),
                 "r"(rank), "r"(word)
                 : "memory");
}

DP_INLINE uint32_t posted_word(uint32_t place) {
    uint32_t word;
    asm volatile("ld.relaxed.cluster.shared::cta.u32 %0, [%1];"
                 : "=r"(word)
                 : "r"(place)
                 : "memory");
    return word;
}

DP_INLINE void fence_cluster() {
    asm volatile("fence.acq_rel.cluster;" ::: "memory");
}

// Loads from the shared memory of the cluster's block `rank` if `wanted`, and otherwise gives
// zeros. A branch would make such loads take turns.
template <int Count>
DP_INLINE void load_floats_at(uint32_t from, int rank, bool wanted, float (&values)[Count]) {
    for (float &value : values) {
        value = 0;
    }
    if constexpr (Count == 1) {
        asm volatile("{ .reg .pred p; .reg .b32 remote; setp.ne.b32 p, %3, 0;"
                     "  @p mapa.shared::cluster.u32 remote, %1, %2;"
                     "  @p ld.shared::cluster.f32 %0, [remote]; }"
                     : "+f"(values[0])
                     : "r"(from), "r"(rank), "r"(int{wanted})
                     : "memory");
    } else {
        static_assert(Count == 4);
        asm volatile("{ .reg .pred p; .reg .b32 remote; setp.ne.b32 p, %6, 0;"
                     "  @p mapa.shared::cluster.u32 remote, %4, %5;"
                     "  @p ld.shared::cluster.v4.f32 {%0, %1, %2, %3}, [remote]; }"
                     : "+f"(values[0]), "+f"(values[1]), "+f"(values[2]), "+f"(values[3])
                     : "r"(from), "r"(rank), "r"(int{wanted})
                     : "memory");
    }
}

// Arrives, and holds the barrier until copies have delivered `bytes`.
DP_INLINE void barrier_expect(uint32_t barrier, int bytes) {
    asm volatile("mbarrier.arrive.expect_tx.shared::cta.b64 _, [%0], %1;" ::"r"(barrier), "r"(bytes)
                 : "memory");
}

// Waits for the end of the phase with this parity. A new barrier has just ended an odd one.
DP_INLINE void barrier_wait(uint32_t barrier, uint32_t parity) {
    uint32_t ended;
    do {
        asm volatile("{ .reg .pred p; mbarrier.try_wait.parity.shared::cta.b64 p, [%1], %2;"
                     "  selp.u32 %0, 1, 0, p; }"
                     : "=r"(ended)
                     : "r"(barrier), "r"(parity)
                     : "memory");
    } while (ended == 0);
}

// A thread's place in a ring of stages.
struct ring_cursor {
    int stage = 0;
    uint32_t parity = 0;

    DP_INLINE void advance(int stages) {
        stage = stage + 1 < stages ? stage + 1 : 0;
        parity ^= stage == 0 ? 1 : 0;
    }
};

// Counts an arrival in a word that starts at 0. The last of `arrivals` gets true, and resets it.
DP_INLINE bool arrives_last(uint32_t counter, uint32_t arrivals) {
    uint32_t before;
    asm volatile("atom.acq_rel.cta.shared.inc.u32 %0, [%1], %2;"
                 : "=r"(before)
                 : "r"(counter), "r"(arrivals - 1)
                 : "memory");
    return before == arrivals - 1;
}

DP_INLINE void prefetch_map(const CUtensorMap &map) {
    asm volatile("prefetch.tensormap [%0];" ::"l"(&map) : "memory");
}

// What lies outside the matrix arrives as zeros, and counts towards the barrier's bytes.
DP_INLINE void load_box(uint32_t to, const CUtensorMap &map, int row, int column,
                        uint32_t barrier) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3}], [%4];" ::"r"(to),
                 "l"(&map), "r"(column), "r"(row), "r"(barrier)
                 : "memory");
}

// The same for a map of four dimensions, of which x is the innermost.
DP_INLINE void load_array_box(uint32_t to, const CUtensorMap &map, int4 at, uint32_t barrier) {
    asm volatile("cp.async.bulk.tensor.4d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1, {%2, %3, %4, %5}], [%6];" ::"r"(to),
                 "l"(&map), "r"(at.x), "r"(at.y), "r"(at.z), "r"(at.w), "r"(barrier)
                 : "memory");
}

// Delivers the box to the same place and barrier in each block whose bit is set in `ranks`.
DP_INLINE void multicast_box(uint32_t to, const CUtensorMap &map, int row, int column,
                             uint32_t barrier, uint16_t ranks) {
    asm volatile("cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes"
                 ".multicast::cluster [%0], [%1, {%2, %3}], [%4], %5;" ::"r"(to),
                 "l"(&map), "r"(column), "r"(row), "r"(barrier), "h"(ranks)
                 : "memory");
}

DP_INLINE void load_bytes(uint32_t to, const void *from, int bytes, uint32_t barrier) {
    asm volatile("cp.async.bulk.shared::cluster.global.mbarrier::complete_tx::bytes"
                 " [%0], [%1], %2, [%3];" ::"r"(to),
                 "l"(from), "r"(bytes), "r"(barrier)
                 : "memory");
}

DP_INLINE void copy_16_bytes(uint32_t to, const void *from) {
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(to), "l"(from) : "memory");
}

// Waits for this thread's calls of copy_16_bytes.
DP_INLINE void await_small_copies() {
    asm volatile("cp.async.wait_all;" ::: "memory");
}

DP_INLINE void copy_4_bytes(uint32_t to, const void *from) {
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(to), "l"(from) : "memory");
}

// Makes a batch of this thread's small copies since the last.
DP_INLINE void close_small_copies() {
    asm volatile("cp.async.commit_group;" ::: "memory");
}

template <int Batches> DP_INLINE void await_small_copies_but() {
    asm volatile("cp.async.wait_group %0;" ::"n"(Batches) : "memory");
}

// Barrier 0 is that of __syncthreads.
template <int Threads> DP_INLINE void sync_threads(int barrier) {
    asm volatile("bar.sync %0, %1;" ::"r"(barrier), "n"(Threads) : "memory");
}

DP_INLINE void prefetch_to_l2(const void *address) {
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
}

// Lets the copy engine see what this warp wrote to shared memory.
DP_INLINE void publish_to_copies() {
    asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    __syncwarp();
}

// What lies outside the matrix is dropped.
DP_INLINE void store_box(const CUtensorMap &map, int row, int column, uint32_t from) {
    asm volatile("cp.async.bulk.tensor.2d.global.shared::cta.bulk_group [%0, {%1, %2}], [%3];"
                 "cp.async.bulk.commit_group;" ::"l"(&map),
                 "r"(column), "r"(row), "r"(from)
                 : "memory");
}

// Waits until this thread's stores have read their boxes.
DP_INLINE void await_stores() {
    asm volatile("cp.async.bulk.wait_group.read 0;" ::: "memory");
}

// For data that is touched once, and so has no use for L1.
DP_INLINE float4 load_streaming(const float *from) {
    float4 value;
    asm volatile("ld.global.L1::no_allocate.v4.f32 {%0, %1, %2, %3}, [%4];"
                 : "=f"(value.x), "=f"(value.y), "=f"(value.z), "=f"(value.w)
                 : "l"(from)
                 : "memory");
    return value;
}

DP_INLINE void store_streaming(float *to, float4 value) {
    asm volatile("st.global.L1::no_allocate.v4.f32 [%0], {%1, %2, %3, %4};" ::"l"(to), "f"(value.x),
                 "f"(value.y), "f"(value.z), "f"(value.w)
                 : "memory");
}

DP_INLINE uint32_t load_shared_byte(uint32_t from) {
    uint32_t value;
    asm volatile("ld.shared.u8 %0, [%1];" : "=r"(value) : "r"(from) : "memory");
    return value;
}

DP_INLINE float2 load_shared_float2(uint32_t from) {
    float2 value;
    asm volatile("ld.shared.v2.f32 {%0, %1}, [%2];"
                 : "=f"(value.x), "=f"(value.y)
                 : "r"(from)
                 : "memory");
    return value;
}

DP_INLINE void load_shared_words(uint32_t from, uint32_t (&words)[4]) {
    asm volatile("ld.shared.v4.b32 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(from)
                 : "memory");
}

DP_INLINE float4 load_shared_float4(uint32_t from) {
    uint32_t words[4];
    load_shared_words(from, words);
    return {__uint_as_float(words[0]), __uint_as_float(words[1]), __uint_as_float(words[2]),
            __uint_as_float(words[3])};
}

DP_INLINE void store_shared_float(uint32_t to, float value) {
    asm volatile("st.shared.f32 [%0], %1;" ::"r"(to), "f"(value) : "memory");
}

DP_INLINE void store_shared_float2(uint32_t to, float first, float second) {
    asm volatile("st.shared.v2.f32 [%0], {%1, %2};" ::"r"(to), "f"(first), "f"(second) : "memory");
}

// These two move a 16×16 bf16 square between shared memory and the layout of a product's sums.
// Lane i names the 8 elements at row i % 16, column i / 16 * 8.
DP_INLINE void load_square(uint32_t from, uint32_t (&pairs)[4]) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(pairs[0]), "=r"(pairs[1]), "=r"(pairs[2]), "=r"(pairs[3])
                 : "r"(from)
                 : "memory");
}

DP_INLINE void store_square(uint32_t to, const uint32_t (&pairs)[4]) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(to),
                 "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])
                 : "memory");
}

// Stores the square's transpose. Lane i names the 8 elements at row i % 8 + i / 16 * 8 of that,
// from column i / 8 % 2 * 8.
DP_INLINE void store_turned_square(uint32_t to, const uint32_t (&pairs)[4]) {
    asm volatile("stmatrix.sync.aligned.m8n8.x4.trans.shared.b16 [%0], {%1, %2, %3, %4};" ::"r"(to),
                 "r"(pairs[0]), "r"(pairs[1]), "r"(pairs[2]), "r"(pairs[3])
                 : "memory");
}

DP_INLINE uint32_t round_pair(float first, float second) {
    uint32_t pair;
    asm("cvt.rn.bf16x2.f32 %0, %1, %2;" : "=r"(pair) : "f"(second), "f"(first));
    return pair;
}

DP_INLINE float quick_exp2(float x) {
    asm("ex2.approx.ftz.f32 %0, %0;" : "+f"(x));
    return x;
}

DP_INLINE float2 widen_pair(uint32_t pair) {
    return {__uint_as_float(pair << 16), __uint_as_float(pair & 0xffff0000U)};
}

// A whole warpgroup gives up registers, or takes those that another gave up, to have `Count` each.
template <int Count> DP_INLINE void shrink_registers() {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;" ::"n"(Count));
}

template <int Count> DP_INLINE void grow_registers() {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 %0;" ::"n"(Count));
}

} // namespace dp_hopper

#endif
