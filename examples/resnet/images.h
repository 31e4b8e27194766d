/* Images of bytes, which stay in their file, and their labels. */
#ifndef EXAMPLES_RESNET_IMAGES_H
#define EXAMPLES_RESNET_IMAGES_H

#include "examples/train/files/bytes.h"

#include <dpar/dpar.h>

#include <limits.h>

typedef struct image_set {
    char path[PATH_MAX];
    file_bytes file;
    dp_shape shape;    /* [rows, 1 or 3, height, width] */
    dp_tensor *pixels; /* DP_U8, over the file */
    dp_tensor *labels; /* DP_I32, or NULL if there are none */
    int64_t classes;   /* one more than the largest label */
} image_set;

/* `source` is IMAGES.npy, IMAGES.npy,LABELS.npy, or a folder of IDX files, whose test set is read
 * if `for_test`. Rows after `most_rows` are left out, unless that is 0. `set` starts as all zeros;
 * call images_close also after a failure. */
bool images_open(const char *source, bool for_test, int64_t most_rows, image_set *set);
void images_close(image_set *set);

#endif
