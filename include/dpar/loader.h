/* Batches from the caller's arrays, shuffled by a seed and made ready while earlier steps run. */
#ifndef DPAR_LOADER_H
#define DPAR_LOADER_H

#include <dpar/parallel.h>

DP_BEGIN_DECLARATIONS

typedef struct dp_loader dp_loader;

/* Where the data set stays, and so where its batches are. Their contents are the same. */
typedef enum dp_residence {
    DP_RESIDENCE_HOST = 0,   /* batches are host tensors, pinned if a GPU is listed */
    DP_RESIDENCE_DEVICE = 1, /* it is copied to the first listed device, or that is an error */
    /* There if all the devices are GPUs and it takes at most half of one; otherwise the host. */
    DP_RESIDENCE_DEVICE_IF_FITS = 2
} dp_residence;

typedef struct dp_loader_options {
    uint64_t size;
    int64_t batch_rows; /* over all parts; default 32 */
    uint64_t seed;      /* with the epoch and the number of rows, it alone decides the order */
    int32_t in_order;   /* do not shuffle */
    int32_t drop_last;  /* leave out an epoch's last batch if it is short */
    int32_t part;       /* which consecutive, balanced part of each batch this process gets */
    int32_t part_count; /* default 1 */
    int64_t residence;  /* a dp_residence */
} dp_loader_options;
#define DP_LOADER_OPTIONS(...) DP_OPTIONS(dp_loader_options, __VA_ARGS__)

/* `arrays` are host tensors of any types and shapes, with the same number of rows. They may be
 * destroyed at once, but their contents must not change while the loader lives, and wrapped memory
 * must outlive it. `parallel` only tells the devices, and is not kept. */
DP_API dp_status dp_loader_create(dp_parallel *parallel, dp_tensor *const *arrays,
                                  int32_t array_count, const dp_loader_options *options,
                                  dp_loader **loader);
DP_API void dp_loader_destroy(dp_loader *loader);

/* The pointers are the loader's. They, and the tensors' contents, last until its next batch; steps
 * queued by then are safe. Do not destroy the tensors. */
typedef struct dp_batch {
    uint64_t size;
    dp_tensor *const *tensors; /* one for each array */
    const int64_t *indices;    /* on the host: where each of their rows is in the arrays */
    int64_t rows;              /* in this part, which may have none if there are several */
    int64_t total_rows;        /* in all parts */
    int64_t epoch;             /* from 0 */
    int64_t ends_epoch;        /* whether it is the epoch's last */
} dp_batch;

/* Fills `batch`, which the caller initialised with DP_SIZED. The epochs never run out. */
DP_API dp_status dp_loader_next(dp_loader *loader, dp_batch *batch);

typedef struct dp_loader_info {
    uint64_t size;
    int64_t rows;    /* in each array */
    int64_t batches; /* in an epoch */
    int64_t epoch;   /* of the next batch, which is also the number of whole epochs handed out */
    int64_t row;     /* how many of that epoch's rows, over all parts, come before the next batch */
    dp_device device; /* where the batches are */
} dp_loader_info;

/* Fills `info`, which the caller initialised with DP_SIZED. */
DP_API dp_status dp_get_loader_info(dp_loader *loader, dp_loader_info *info);

/* Makes the next batch start after `row` rows of `epoch`, or start the following epoch if no batch
 * is left in that one. */
DP_API dp_status dp_loader_seek(dp_loader *loader, int64_t epoch, int64_t row);

DP_END_DECLARATIONS

#endif
