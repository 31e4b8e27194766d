#include "examples/common/program.h"
#include "examples/common/training.h"
#include "examples/resnet/commands.h"
#include "examples/resnet/model.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* The magic, the version and the length take 10 bytes, and the text is padded to 128 in all. */
static void write_npy_header(FILE *file, int64_t rows, int64_t columns) {
    enum { TEXT_BYTES = 118 };
    char text[TEXT_BYTES];
    snprintf(text, sizeof text,
             "{'descr': '<f4', 'fortran_order': False, 'shape': (%" PRId64 ", %" PRId64 "), }",
             rows, columns);
    fprintf(file, "\x93NUMPY%c%c%c%c%-*s\n", 1, 0, TEXT_BYTES, 0, TEXT_BYTES - 1, text);
}

static bool write_rows(dp_parallel *parallel, dp_loader *loader, int64_t rows, FILE *file) {
    dp_batch batch = DP_SIZED(dp_batch);
    dp_tensor *logits = NULL;
    bool running = true;
    while (running && !batch.ends_epoch) {
        running = succeeded(dp_loader_next(loader, &batch)) &&
                  succeeded(dp_forward(parallel, batch.tensors, &logits));
        if (running && batch.indices[0] == 0) {
            write_npy_header(file, rows, dp_tensor_shape(logits).dims[1]);
        }
        if (running) {
            fwrite(dp_tensor_data(logits), 1, dp_tensor_bytes(logits), file);
        }
    }
    dp_tensor_destroy(logits);
    return running;
}

static bool write_file(const char *path, dp_parallel *parallel, dp_loader *loader, int64_t rows) {
    FILE *file = fopen(path, "wb");
    if (!file) {
        return FAIL("%s: %s", path, strerror(errno));
    }
    bool complete = write_rows(parallel, loader, rows, file);
    bool write_failed = ferror(file);
    if (fclose(file) != 0 || write_failed) {
        return FAIL("%s: %s", path, strerror(errno));
    }
    return complete;
}

bool write_logits(const settings *given, const image_set *images) {
    training model = {0};
    dp_loader *loader = NULL;
    bool written = create_model(given, images, 0, &model.module) &&
                   succeeded(dp_parallel_create(model.module,
                                                DP_PARALLEL_OPTIONS(.devices = given->devices,
                                                                    .precision = given->precision),
                                                &model.parallel)) &&
                   succeeded(dp_set_mode(model.parallel, DP_MODE_EVAL)) &&
                   succeeded(dp_loader_create(
                       model.parallel, &images->pixels, 1,
                       DP_LOADER_OPTIONS(.batch_rows = given->batch, .in_order = 1), &loader)) &&
                   write_file(given->logits, model.parallel, loader, images->shape.dims[0]);
    dp_loader_destroy(loader);
    training_destroy(&model);
    return written;
}
