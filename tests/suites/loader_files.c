/* Placements: cpu gpu */
/* A loader over a mapped file. */
#include "tests/support/support.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

/* Rows start inside pages, and take more than one piece of advice. */
enum { ROW_BYTES = 3 * 224 * 224, BATCH = 16, BATCHES = 40 };

static int64_t memory_bytes(void) {
    return (int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
}

/* The order depends only on the seed and the number of rows, so a small array tells which rows to
 * write. The rest of the file is a hole. Each of those rows starts and ends with its index. */
static void mark_rows_to_come(rig run, int file, int64_t rows, const dp_loader_options *options) {
    dp_loader *guide =
        loader_for(run, TENSORS(zeros_on(dp_cpu(), DP_U8, DP_SHAPE(rows))), 1, options);
    for (int step = 0; step < BATCHES; step++) {
        const int64_t *indices = next_batch(guide).indices;
        for (const int64_t *row = indices; row < indices + BATCH; row++) {
            ASSERT_EQUAL(pwrite(file, row, 8, *row * ROW_BYTES), 8);
            ASSERT_EQUAL(pwrite(file, row, 8, (*row + 1) * ROW_BYTES - 8), 8);
        }
    }
}

TEST(a_file_larger_than_memory_is_shuffled) {
    const int64_t rows = (memory_bytes() + memory_bytes() / 2) / ROW_BYTES;
    const size_t bytes = (size_t)rows * ROW_BYTES;
    const int file = open(temporary_path("images"), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    ASSERT(file >= 0 && ftruncate(file, (off_t)bytes) == 0);
    const rig run = start(mlp(), 1);
    const dp_loader_options options = DP_INIT(dp_loader_options, .batch_rows = BATCH, .seed = 7);
    mark_rows_to_come(run, file, rows, &options);

    void *data = mmap(NULL, bytes, PROT_READ, MAP_SHARED, file, 0);
    ASSERT(data != MAP_FAILED);
    dp_tensor *images = NULL;
    ASSERT_OK(dp_tensor_wrap(dp_cpu(), DP_U8, DP_SHAPE(rows, 3, 224, 224), data, &images));
    dp_loader *loader = loader_for(run, TENSORS(OWN(images)), 1, &options);
    int64_t furthest = 0;
    for (int step = 0; step < BATCHES; step++) {
        const dp_batch next = next_batch(loader);
        const int64_t *words = dp_tensor_data(next.tensors[0]);
        for (int64_t i = 0; i < BATCH; i++) {
            ASSERT_EQUAL(words[i * ROW_BYTES / 8], next.indices[i]);
            ASSERT_EQUAL(words[(i + 1) * ROW_BYTES / 8 - 1], next.indices[i]);
            furthest = next.indices[i] > furthest ? next.indices[i] : furthest;
        }
    }
    ASSERT(furthest * ROW_BYTES > memory_bytes());
    release(loader);
    ASSERT(munmap(data, bytes) == 0 && close(file) == 0);
}
