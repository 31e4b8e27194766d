/* Steps from the loader, with the data set on the host: in memory, or in a mapped file. Its rows
 * are copies of the workload's batch. Making it and setting up the loader are not timed. */
#include "examples/common/program.h"
#include "tests/bench/job.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* In memory, as many rows as Fashion-MNIST at the small workload's batch: no cache holds them. */
enum { BATCHES_IN_MEMORY = 234, BATCHES_IN_FILE = 32 };

/* Enough that the batches which the loader makes ready between rounds count for little. */
enum { FEWEST_FROM_MEMORY = 8192, FEWEST_FROM_FILE = 16 };

static dp_shape repeated(const dp_tensor *batch, int64_t times) {
    dp_shape shape = dp_tensor_shape(batch);
    shape.dims[0] *= times;
    return shape;
}

static bool repeat_in_memory(const dp_tensor *batch, int64_t times, dp_tensor **array) {
    const size_t bytes = dp_tensor_bytes(batch);
    bool filled = succeeded(
        dp_tensor_create(dp_cpu(), dp_tensor_dtype(batch), repeated(batch, times), array));
    for (int64_t i = 0; filled && i < times; i++) {
        filled = succeeded(
            dp_tensor_read(batch, (char *)dp_tensor_data(*array) + (size_t)i * bytes, bytes));
    }
    return filled;
}

static void unmap(void *file) {
    const mapped_file *mapped = file;
    munmap(mapped->data, mapped->bytes);
    fclose(mapped->stream);
}

/* /tmp is often in memory. The file has no name, so it goes when it is closed. */
static FILE *open_temporary_file(void) {
    const char *folder = getenv("TMPDIR");
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/dpar-bench-XXXXXX", folder && *folder ? folder : "/var/tmp");
    int descriptor = mkstemp(path);
    FILE *stream = descriptor >= 0 && unlink(path) == 0 ? fdopen(descriptor, "w+b") : NULL;
    if (!stream) {
        complain("%s: %s", path, strerror(errno));
    }
    return stream;
}

static bool write_and_map(const dp_tensor *batch, mapped_file *file) {
    for (int i = 0; i < BATCHES_IN_FILE; i++) {
        fwrite(dp_tensor_data(batch), 1, dp_tensor_bytes(batch), file->stream);
    }
    const int descriptor = fileno(file->stream);
    if (fflush(file->stream) != 0 || ferror(file->stream) || fsync(descriptor) != 0) {
        return FAIL("cannot write the data set to a temporary file: %s", strerror(errno));
    }
    (void)posix_fadvise(descriptor, 0, 0, POSIX_FADV_DONTNEED);
    file->bytes = BATCHES_IN_FILE * dp_tensor_bytes(batch);
    file->data = mmap(NULL, file->bytes, PROT_READ, MAP_SHARED, descriptor, 0);
    return file->data != MAP_FAILED || FAIL("cannot map the data set: %s", strerror(errno));
}

static bool repeat_in_file(const dp_tensor *batch, mapped_file *file, dp_tensor **array) {
    dp_tensor *on_host = NULL;
    file->stream = open_temporary_file();
    bool mapped = file->stream && repeat_in_memory(batch, 1, &on_host) &&
                  write_and_map(on_host, file) &&
                  succeeded(dp_tensor_adopt(dp_cpu(), dp_tensor_dtype(batch),
                                            repeated(batch, BATCHES_IN_FILE), file->data, unmap,
                                            file, array));
    if (!mapped && file->stream) {
        fclose(file->stream);
    }
    dp_tensor_destroy(on_host);
    return mapped;
}

static bool is_mapped(const bench_job *job) {
    return job->definition->route == &mapped_route;
}

static bool open_loader(bench_job *job) {
    dp_tensor *arrays[2] = {NULL, NULL};
    const int64_t batches = is_mapped(job) ? BATCHES_IN_FILE : BATCHES_IN_MEMORY;
    bool opened =
        (is_mapped(job) ? repeat_in_file(job->features, &job->file, &arrays[0])
                        : repeat_in_memory(job->features, batches, &arrays[0])) &&
        repeat_in_memory(job->labels, batches, &arrays[1]) &&
        succeeded(dp_loader_create(job->model.parallel, arrays, 2,
                                   DP_LOADER_OPTIONS(.batch_rows = job->rows), &job->loader));
    dp_tensor_destroy(arrays[0]);
    dp_tensor_destroy(arrays[1]);
    return opened;
}

/* A file larger than memory has lost a row's pages before its next use. This one is made to. */
static void evict_rows(const mapped_file *file, const dp_batch *batch) {
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t row_bytes = dp_tensor_bytes(batch->tensors[0]) / (size_t)batch->rows;
    for (int64_t i = 0; i < batch->rows; i++) {
        const size_t start = (size_t)batch->indices[i] * row_bytes;
        const size_t first = start / page * page;
        const size_t bytes = (start + row_bytes - first + page - 1) / page * page;
        (void)madvise(file->data + first, bytes, MADV_DONTNEED);
        (void)posix_fadvise(fileno(file->stream), (off_t)first, (off_t)bytes, POSIX_FADV_DONTNEED);
    }
}

static bool step(bench_job *job) {
    dp_batch batch = DP_SIZED(dp_batch);
    bool queued =
        succeeded(dp_loader_next(job->loader, &batch)) &&
        succeeded(dp_train_step(job->model.trainer, &batch.tensors[0], &batch.tensors[1]));
    if (queued && is_mapped(job)) {
        evict_rows(&job->file, &batch);
    }
    return queued;
}

static bool time_enough_steps(bench_job *job, int64_t steps, double *seconds) {
    const int64_t fewest = is_mapped(job) ? FEWEST_FROM_FILE : FEWEST_FROM_MEMORY;
    if (dp_tensor_device(job->features).kind == DP_DEVICE_CUDA && steps < fewest) {
        steps = fewest;
    }
    const double start = seconds_now();
    bool running = true;
    for (int64_t i = 0; running && i < steps; i++) {
        running = step(job);
    }
    running = running && succeeded(dp_synchronize(job->model.parallel));
    *seconds = (seconds_now() - start) / (double)steps;
    return running;
}

const bench_route host_route = {.open = open_loader, .step = step, .time = time_enough_steps};
const bench_route mapped_route = {.open = open_loader, .step = step, .time = time_enough_steps};
