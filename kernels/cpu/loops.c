#include "kernels/cpu/loops.h"

#if defined(__x86_64__)
#include <xmmintrin.h>
#endif

/* The moments of a weight with no gradient decay into subnormal numbers and stay there, and each
 * operation on one costs Intel's cores over a hundred cycles. So kernels treat them as zero, as our
 * GPU kernels do. The caller's own operations keep the usual mode. */
static void run_flushing(dp_range_body body, const void *args, int64_t begin, int64_t end) {
#if defined(__x86_64__)
    const unsigned flush_results_and_operands = 0x8040;
    unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | flush_results_and_operands);
    body(args, begin, end);
    _mm_setcsr(mode);
#elif defined(__aarch64__)
    const uint64_t flush_to_zero = UINT64_C(1) << 24;
    uint64_t mode = 0;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    __asm__ volatile("msr fpcr, %0" : : "r"(mode | flush_to_zero));
    body(args, begin, end);
    __asm__ volatile("msr fpcr, %0" : : "r"(mode));
#else
    body(args, begin, end);
#endif
}

void dp_share_loop(const dp_queue *queue, int64_t count, int64_t grain, dp_range_body body,
                   const void *args) {
    int64_t parts = dp_min(queue->processors, count / grain);
    if (parts <= 1) {
        run_flushing(body, args, 0, count);
        return;
    }
    /* The team keeps its size even for few parts: a team that shrinks ends its spare threads. */
#pragma omp parallel for schedule(static, 1) num_threads(queue->processors)
    for (int64_t part = 0; part < parts; part++) {
        run_flushing(body, args, count * part / parts, count * (part + 1) / parts);
    }
}
