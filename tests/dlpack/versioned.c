/* What DLPack 1.0 adds: a version and flags. */
/* Placements: cpu */
#include "tests/support/support.h"

#include <dpar/dlpack.h>

static void count_release(void *releases) {
    ++*(int *)releases;
}

TEST(a_versioned_array_passes_both_ways_unless_it_is_too_new_or_read_only) {
    float values[] = {1, 2, 3, 4, 5, 6};
    int releases = 0;
    dp_tensor *tensor = NULL;
    struct DLManagedTensorVersioned *managed = NULL;
    ASSERT_OK(dp_tensor_adopt(dp_cpu(), DP_F32, DP_SHAPE(3, 2), values, count_release, &releases,
                              &tensor));
    ASSERT_OK(dp_tensor_to_dlpack_versioned(tensor, &managed));
    dp_tensor_destroy(tensor);
    ASSERT(managed != NULL && managed->version.major == 1 && managed->flags == 0);

    managed->version.major = 2;
    ASSERT_FAILS(dp_tensor_from_dlpack_versioned(managed, &tensor), DP_ERROR_UNSUPPORTED,
                 "DLPack 2, not 1");
    managed->version = (DLPackVersion){1, 99};
    managed->flags = DLPACK_FLAG_BITMASK_READ_ONLY;
    ASSERT_FAILS(dp_tensor_from_dlpack_versioned(managed, &tensor), DP_ERROR_UNSUPPORTED,
                 "read-only");

    managed->flags = 0;
    ASSERT_OK(dp_tensor_from_dlpack_versioned(managed, &tensor));
    ASSERT(dp_tensor_data(tensor) == values);
    ASSERT_SHAPE(dp_tensor_shape(tensor), DP_SHAPE(3, 2));
    ASSERT_EQUAL(releases, 0);
    dp_tensor_destroy(tensor);
    ASSERT_EQUAL(releases, 1);
}

TEST(null_is_refused) {
    dp_tensor *tensor = NULL;
    ASSERT_REFUSED(dp_tensor_from_dlpack_versioned(NULL, &tensor), "`managed` is NULL");
    ASSERT_REFUSED(dp_tensor_to_dlpack_versioned(column_of(FLOATS(1)), NULL), "`managed` is NULL");
}
