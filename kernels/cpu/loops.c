#include "kernels/cpu/loops.h"

#include "runtime/base/team.h"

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

typedef struct shared_loop {
    dp_range_body body;
    const void *args;
    int64_t count;
    int64_t parts;
} shared_loop;

static void run_part(const void *context, int32_t part) {
    const shared_loop *loop = context;
    run_flushing(loop->body, loop->args, loop->count * part / loop->parts,
                 loop->count * (part + 1) / loop->parts);
}

void dp_share_loop(const dp_queue *queue, int64_t count, int64_t grain, dp_range_body body,
                   const void *args) {
    int64_t parts = count / grain > 1 ? dp_min(dp_team_width(queue->processors), count / grain) : 1;
    if (parts <= 1) {
        run_flushing(body, args, 0, count);
        return;
    }
    const shared_loop loop = {body, args, count, parts};
    dp_team_run(queue->processors, (int32_t)parts, run_part, &loop);
}
