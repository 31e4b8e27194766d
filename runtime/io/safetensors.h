/* The safetensors format: eight bytes of length, a JSON header, and the tensors' bytes end to end.
 */
#ifndef DP_IO_SAFETENSORS_H
#define DP_IO_SAFETENSORS_H

#include "runtime/base/shape.h"
#include "runtime/io/file.h"

#include <dpar/checkpoint.h>
#include <jansson.h>

_Static_assert(__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__, "numbers are stored as they lie");

#define DP_LENGTH_BYTES 8
#define DP_MAX_HEADER_BYTES 100000000 /* the limit of the format's own library */
#define DP_METADATA_KEY "__metadata__"

/* The types that can be read. The format's others are only passed over. */
typedef enum dp_stored_kind {
    DP_STORED_F32,
    DP_STORED_F64,
    DP_STORED_I64,
    DP_STORED_F16,
    DP_STORED_BF16,
    DP_STORED_I32,
    DP_STORED_BYTE, /* U8 and BOOL, which no parameter takes */
    DP_STORED_OTHER
} dp_stored_kind;

typedef struct dp_stored_type {
    const char *name;
    int32_t bits;
    dp_stored_kind kind;
} dp_stored_type;

typedef struct dp_stored_tensor {
    const char *name;
    const dp_stored_type *type;
    dp_shape shape; /* of rank -1 if it has more dimensions than ours can */
    const struct dp_safetensors *file;
    int64_t offset; /* in the file */
    int64_t bytes;
} dp_stored_tensor;

typedef struct dp_safetensors {
    dp_file file;
    json_t *header; /* the metadata, and a null for each tensor; it owns all the strings */
    int32_t count;
    dp_stored_tensor *tensors;
    char *shard_name; /* for messages; NULL unless an index named the file */
} dp_safetensors;

/* A tensor in memory, of type F32, F64 or I64. */
typedef struct dp_named_array {
    char *name;
    dp_stored_kind kind;
    dp_shape shape;
    void *data;
    bool transposed; /* `shape` is the file's, and the module has the transpose */
} dp_named_array;

/* safetensors_header.c. Opening checks all but the tensors' values. The tensors point to
 * `file`, so it must not move. Close it regardless. */
dp_status dp_safetensors_open(const char *path, dp_safetensors *file);
void dp_safetensors_close(dp_safetensors *file);
const char *dp_safetensors_metadata(const dp_safetensors *file, const char *key);

/* safetensors_values.c. The first gives NULL for a name that the format lacks. */
const dp_stored_type *dp_stored_type_named(const char *name);
const dp_stored_type *dp_stored_type_of(dp_stored_kind kind);
dp_status dp_read_as_stored(const dp_stored_tensor *tensor, void *data);
dp_status dp_read_as_floats(const dp_stored_tensor *tensor, float *values);
dp_status dp_compare_stored(const dp_stored_tensor *a, const dp_stored_tensor *b, bool *same);
/* Of the tensor's size and first bytes. Tensors that compare the same have the same hash. */
dp_status dp_hash_stored(const dp_stored_tensor *tensor, uint64_t *hash);
/* If `status` is a failure, puts the shard's name, unless it is NULL, before its message. */
dp_status dp_about_shard(const char *name, dp_status status);

/* safetensors_write.c */
dp_status dp_safetensors_write(const char *path, const dp_named_array *arrays, int32_t array_count,
                               const dp_metadata *metadata, int64_t metadata_count);

#endif
