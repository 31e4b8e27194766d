#include "runtime/io/gather.h"

#include "kernels/cpu/loops.h"

#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

/* Linux cuts one piece of advice down to the device's read-ahead, which is 128 KiB by default. */
#define ADVICE_BYTES (INT64_C(128) << 10)

#define CACHE_LINE 64

/* How far ahead of the copy the next rows are fetched. */
#define PREFETCH_BYTES INT64_C(4096)

static const char *row_at(const dp_pick_args *rows, int64_t i) {
    return (const char *)rows->from + rows->indices[i] * rows->row_bytes;
}

static void advise_range(const void *context, int64_t begin, int64_t end) {
    const dp_pick_args *rows = context;
    const uintptr_t page = (uintptr_t)sysconf(_SC_PAGESIZE);
    for (int64_t i = begin; i < end; i++) {
        const char *row = row_at(rows, i);
        const char *row_end = row + rows->row_bytes;
        for (const char *at = row - (uintptr_t)row % page; at < row_end;) {
            const int64_t bytes = dp_min(row_end - at, ADVICE_BYTES);
            /* It is only advice: where it is refused, the copy faults the pages in. */
            (void)madvise((void *)at, (size_t)bytes, MADV_WILLNEED);
            at += bytes;
        }
    }
}

#if defined(__SSE2__)
/* A long row is one stream, which memcpy copies faster. */
static bool can_stream(const dp_pick_args *rows) {
    return rows->row_bytes >= CACHE_LINE && rows->row_bytes <= 4 * PREFETCH_BYTES &&
           rows->row_bytes % (int64_t)sizeof(__m128i) == 0 &&
           (uintptr_t)rows->to % sizeof(__m128i) == 0;
}

/* The copy is bound by memory's latency. The hardware cannot foresee the next row, so this fetches
 * it, and the stores bypass the cache, which would first read every line that they replace. */
static void stream_range(const void *context, int64_t begin, int64_t end) {
    const dp_pick_args *rows = context;
    const int64_t bytes = rows->row_bytes;
    const int64_t lead = dp_divide_up(PREFETCH_BYTES, bytes);
    for (int64_t i = begin; i < end; i++) {
        const char *from = row_at(rows, i);
        const char *later = row_at(rows, dp_min(i + lead, end - 1));
        char *to = (char *)rows->to + i * bytes;
        for (int64_t at = 0; at < bytes; at += (int64_t)sizeof(__m128i)) {
            if (at % CACHE_LINE == 0 && at < PREFETCH_BYTES) {
                __builtin_prefetch(later + at, 0, 1);
            }
            _mm_stream_si128((void *)(to + at), _mm_loadu_si128((const void *)(from + at)));
        }
    }
    _mm_sfence();
}
#endif

void dp_gather_rows(const dp_queue *queue, const dp_pick_args *rows, bool reads_ahead) {
    if (rows->row_bytes == 0) {
        return;
    }
    const int64_t grain = dp_row_grain(dp_divide_up(rows->row_bytes, sizeof(float)));
    if (reads_ahead || rows->row_bytes >= ADVICE_BYTES) {
        dp_share_loop(queue, rows->rows, grain, advise_range, rows);
    }
#if defined(__SSE2__)
    if (can_stream(rows)) {
        dp_share_loop(queue, rows->rows, grain, stream_range, rows);
        return;
    }
#endif
    (void)dp_cpu_pick(queue, rows);
}

int64_t dp_storage_reads(void) {
    struct rusage usage = {0};
    (void)getrusage(RUSAGE_SELF, &usage);
    return usage.ru_inblock + usage.ru_majflt;
}
