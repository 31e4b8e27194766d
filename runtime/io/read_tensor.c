/* Reading one tensor of a checkpoint, with no module. */
#include "runtime/io/checkpoint.h"
#include "runtime/io/printable.h"

static dp_dtype dtype_for(dp_stored_kind kind) {
    if (kind == DP_STORED_I64 || kind == DP_STORED_I32) {
        return kind == DP_STORED_I64 ? DP_I64 : DP_I32;
    }
    return kind == DP_STORED_BYTE ? DP_U8 : DP_F32;
}

static dp_status read_named(const dp_checkpoint *checkpoint, const char *name, dp_tensor **tensor) {
    const dp_stored_tensor *rival = NULL;
    const dp_stored_tensor *stored = dp_find_tensor(checkpoint, name, &rival);
    DP_REQUIRE(stored != NULL, "it has no tensor \"%s\"", dp_printable(name).text);
    if (rival != NULL) {
        return dp_names_collide(stored->name, rival->name, name);
    }
    if (stored->type->kind == DP_STORED_OTHER) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED, "\"%s\" is %s, which cannot be read",
                       dp_printable(name).text, stored->type->name);
    }
    if (stored->shape.rank < 0) {
        return DP_FAIL(DP_ERROR_UNSUPPORTED, "\"%s\" has more than %d dimensions",
                       dp_printable(name).text, DP_MAX_RANK);
    }
    dp_dtype dtype = dtype_for(stored->type->kind);
    dp_tensor *made = NULL;
    DP_TRY(dp_tensor_create(dp_cpu(), dtype, stored->shape, &made));
    dp_status status = dtype == DP_F32 ? dp_read_as_floats(stored, dp_tensor_data(made))
                                       : dp_read_as_stored(stored, dp_tensor_data(made));
    if (status != DP_OK) {
        dp_tensor_destroy(made);
        return status;
    }
    *tensor = made;
    return DP_OK;
}

static dp_status read_tensor(const dp_checkpoint *checkpoint, const char *name,
                             dp_tensor **tensor) {
    DP_TRY(DP_CLEAR_RESULT(tensor));
    DP_REQUIRE_POINTER(checkpoint);
    DP_REQUIRE_POINTER(name);
    return dp_about_file(checkpoint->path, read_named(checkpoint, name, tensor));
}

dp_status dp_checkpoint_read(const dp_checkpoint *checkpoint, const char *name,
                             dp_tensor **tensor) {
    return DP_PUBLIC(read_tensor(checkpoint, name, tensor));
}
