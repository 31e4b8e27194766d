/* Operators that only rearrange a tensor. */
#include "runtime/onnx/operator.h"

#include <inttypes.h>

enum { TO_DEPTH, TO_SPACE };

/* A view keeps track of row numbers itself. */
static dp_term *viewed(dp_visit *visit) {
    visit->used_row_numbers = true;
    return visit->inputs[0];
}

static dp_term *identity(dp_visit *visit) {
    return viewed(visit);
}

static dp_term *reshape(dp_visit *visit) {
    dp_term *x = viewed(visit);
    dp_dims dims = dp_dims_input(visit, 1);
    int32_t open = -1;
    for (int32_t i = 0; i < dims.rank; i++) {
        if (dp_size_is(dims.sizes[i], 0) && i < x->dims.rank &&
            dp_integer_attribute(visit->node, "allowzero", 0) == 0) {
            dims.sizes[i] = x->dims.sizes[i];
        } else if (dp_size_is(dims.sizes[i], -1) && open < 0) {
            dims.sizes[i] = dp_fixed(1);
            open = i;
        }
    }
    if (open >= 0) {
        dims.sizes[open] =
            dp_over(dp_span(&x->dims, 0, x->dims.rank), dp_span(&dims, 0, dims.rank));
    }
    return dp_reshape_term(visit, x, &dims);
}

static dp_term *flatten(dp_visit *visit) {
    dp_term *x = viewed(visit);
    int32_t rank = x->dims.rank;
    int64_t given = dp_integer_attribute(visit->node, "axis", 1);
    int32_t axis = given == rank ? rank : dp_axis(visit, given, rank);
    return dp_reshape_term(visit, x,
                           DP_DIMS(dp_span(&x->dims, 0, axis), dp_span(&x->dims, axis, rank)));
}

static dp_term *squeeze(dp_visit *visit) {
    dp_term *x = viewed(visit);
    const dp_integers listed = dp_list_input(visit, 1);
    uint32_t axes = dp_axes(visit, &listed, x->dims.rank);
    dp_dims dims = {0};
    for (int32_t i = 0; i < x->dims.rank; i++) {
        if (listed.count > 0 ? (axes >> i & 1) == 0 : !dp_size_is(x->dims.sizes[i], 1)) {
            dims.sizes[dims.rank++] = x->dims.sizes[i];
        }
    }
    return dp_reshape_term(visit, x, &dims);
}

static dp_term *unsqueeze(dp_visit *visit) {
    dp_term *x = viewed(visit);
    const dp_integers listed = dp_list_input(visit, 1);
    dp_dims dims = {.rank = x->dims.rank + listed.count};
    if (!DP_NEED(visit, dims.rank <= DP_MAX_RANK, "more than %d dimensions", DP_MAX_RANK)) {
        return NULL;
    }
    uint32_t axes = dp_axes(visit, &listed, dims.rank);
    for (int32_t i = 0, next = 0; i < dims.rank; i++) {
        dims.sizes[i] = axes >> i & 1 ? dp_fixed(1) : x->dims.sizes[next++];
    }
    return dp_reshape_term(visit, x, &dims);
}

static dp_term *transpose(dp_visit *visit) {
    dp_term *x = viewed(visit);
    int32_t rank = x->dims.rank;
    const dp_integers given = dp_list_attribute(visit, "perm");
    int32_t order[DP_MAX_RANK] = {0};
    (void)dp_axes(visit, &given, rank);
    (void)DP_NEED(visit, given.count == 0 || given.count == rank, "a `perm` of the wrong length");
    for (int32_t i = 0; i < rank; i++) {
        order[i] = given.count > 0 ? dp_axis(visit, given.at[i], rank) : rank - 1 - i;
    }
    return dp_permute_term(visit, x, order);
}

static dp_term *expand(dp_visit *visit) {
    const dp_dims dims = dp_dims_input(visit, 1);
    return dp_expand_term(visit, viewed(visit), &dims);
}

static dp_term *tile(dp_visit *visit) {
    dp_term *x = visit->inputs[0];
    const dp_dims repeats = dp_dims_input(visit, 1);
    if (!DP_NEED(visit, repeats.rank == x->dims.rank, "`repeats` of the wrong length")) {
        return NULL;
    }
    for (int32_t i = 0; x != NULL && i < repeats.rank; i++) {
        x = dp_repeat_term(visit, x, i, repeats.sizes[i]);
    }
    return x;
}

static dp_term *move_blocks(dp_visit *visit) {
    dp_term *x = visit->inputs[0];
    const dp_size *in = x->dims.sizes;
    const dp_size block = dp_fixed(dp_integer_attribute(visit->node, "blocksize", 0));
    const dp_size area = dp_times(block, block);
    if (!DP_NEED(visit, x->dims.rank == 4 && block.factor > 0,
                 "other than images and a positive `blocksize`")) {
        return NULL;
    }
    if (visit->variant == TO_DEPTH) {
        const dp_size height = dp_over(in[2], block);
        const dp_size width = dp_over(in[3], block);
        x = dp_reshape_term(visit, x, DP_DIMS(in[0], in[1], height, block, width, block));
        x = dp_permute_term(visit, x, (int32_t[]){0, 3, 5, 1, 2, 4});
        return dp_reshape_term(visit, x, DP_DIMS(in[0], dp_times(in[1], area), height, width));
    }
    const dp_size depth = dp_over(in[1], area);
    if (dp_attribute_is(visit->node, "mode", "CRD")) {
        x = dp_reshape_term(visit, x, DP_DIMS(in[0], depth, block, block, in[2], in[3]));
        x = dp_permute_term(visit, x, (int32_t[]){0, 1, 4, 2, 5, 3});
    } else {
        x = dp_reshape_term(visit, x, DP_DIMS(in[0], block, block, depth, in[2], in[3]));
        x = dp_permute_term(visit, x, (int32_t[]){0, 3, 4, 1, 5, 2});
    }
    return dp_reshape_term(visit, x,
                           DP_DIMS(in[0], depth, dp_times(in[2], block), dp_times(in[3], block)));
}

const dp_operator dp_shape_operators[] = {
    {"DepthToSpace", move_blocks, 1, 1, "blocksize mode=DCR|CRD", TO_SPACE},
    {"Expand", expand, 2, 2, "", 0},
    {"Flatten", flatten, 1, 1, "axis", 0},
    {"Identity", identity, 1, 1, "", 0},
    {"Reshape", reshape, 2, 2, "allowzero", 0},
    {"SpaceToDepth", move_blocks, 1, 1, "blocksize", TO_DEPTH},
    {"Squeeze", squeeze, 1, 2, "", 0},
    {"Tile", tile, 2, 2, "", 0},
    {"Transpose", transpose, 1, 1, "perm", 0},
    {"Unsqueeze", unsqueeze, 2, 2, "", 0},
    {0}};
