#include "runtime/plan/views.h"

void dp_map_view(dp_plan *plan, int32_t view, int32_t source, const dp_view_map *map) {
    if (plan->status != DP_OK) {
        return;
    }
    const dp_ir_tensor *whole = &plan->tensors[source];
    dp_ir_tensor *part = &plan->tensors[view];
    dp_make_view(plan, view, source);
    for (int64_t i = 0; i < whole->shape.rank; i++) {
        part->first_element +=
            dp_size_at(map->starts[i], &plan->request.lengths) * whole->strides[i];
    }
    for (int64_t i = 0; i < part->shape.rank; i++) {
        part->strides[i] = map->steps[i] != 0 ? map->steps[i] * whole->strides[map->sources[i]] : 0;
    }
}

/* From the last dimension on, each of the view's must lie within a run of the source's that has no
 * gaps. The batch stays as it is, so the answer does not depend on the rows. */
static bool find_strides(const dp_ir_tensor *source, dp_ir_tensor *view) {
    int64_t first = source->placement == DP_SPLIT_BY_ROWS ? 1 : 0;
    int64_t next = source->shape.rank - 1;
    int64_t stride = 1;
    int64_t left = 1; /* of the run */
    view->strides[0] = source->strides[0];
    for (int64_t i = view->shape.rank - 1; i >= first; i--) {
        for (; left % view->shape.dims[i] != 0; next--) {
            int64_t size = source->shape.dims[next];
            if (left > 1 && size > 1 && source->strides[next] != stride * left) {
                return false;
            }
            stride = left > 1 ? stride : source->strides[next];
            left *= size;
        }
        view->strides[i] = stride;
        stride *= view->shape.dims[i];
        left /= view->shape.dims[i];
    }
    return true;
}

bool dp_reshape_view(dp_plan *plan, int32_t view, int32_t source) {
    const dp_ir_tensor *whole = &plan->tensors[source];
    dp_ir_tensor shaped = plan->tensors[view];
    /* A gradient is laid out like its value, and is reshaped back as a row-major one. */
    if (!dp_has_layout(whole, DP_ROW_MAJOR) &&
        (dp_layout_of(whole) == DP_CHANNELS_LAST || !find_strides(whole, &shaped) ||
         dp_layout_of(&shaped) == DP_CHANNELS_LAST)) {
        return false;
    }
    plan->tensors[view] = shaped;
    dp_make_view(plan, view, source);
    return true;
}

int32_t dp_add_broadcast(dp_plan *plan, int32_t source, int32_t like) {
    const dp_shape from = plan->tensors[source].shape;
    const dp_shape to = plan->tensors[like].shape;
    bool has_rows = plan->tensors[source].placement == DP_SPLIT_BY_ROWS;
    dp_view_map map = {0};
    for (int64_t i = 0; i < from.rank; i++) {
        int64_t own = i + to.rank - from.rank;
        map.sources[own] = i;
        map.steps[own] = from.dims[i] != 1 || (has_rows && i == 0);
    }
    int32_t view = dp_add_tensor_like(plan, like, plan->tensors[source].dtype);
    dp_map_view(plan, view, source, &map);
    return view;
}
