#include "runtime/layers/recurrence_products.h"

#include "runtime/backend/kernels/convert.h"
#include "runtime/backend/kernels/linear.h"
#include "runtime/base/memory.h"

/* One step's operand and product. Linear needs aligned matrices, which a step's part is not. */
typedef struct step_memory {
    void *narrow; /* [rows, hidden] */
    void *wide;   /* [rows, wide] */
    float *sums;  /* [wide] */
    void *rest;
    size_t bytes; /* before the rest */
} step_memory;

static step_memory memory_in(void *scratch, const dp_recurrence_args *args) {
    dp_parts parts = {scratch, 0};
    step_memory memory;
    memory.narrow = dp_next_part(&parts, args->rows * args->hidden, dp_dtype_size(args->type));
    memory.wide = dp_next_part(&parts, args->rows * dp_wide(args), dp_dtype_size(args->type));
    memory.sums = dp_next_part(&parts, dp_wide(args), sizeof(float));
    memory.rest = dp_next_part(&parts, 0, 1);
    memory.bytes = parts.bytes;
    return memory;
}

static dp_linear_args product_with(const dp_recurrence_args *args, const step_memory *memory,
                                   dp_recurrent_parameter weight, dp_linear_product product) {
    return (dp_linear_args){.product = product,
                            .rows = args->steps * args->rows,
                            .in = weight == DP_WEIGHT_IH ? args->in : args->hidden,
                            .out = dp_wide(args),
                            .type = args->type,
                            .weight = args->parameters[weight],
                            .scratch = memory->rest};
}

static dp_linear_args step_product(const dp_recurrence_args *args, const step_memory *memory,
                                   bool backward) {
    dp_linear_args product = product_with(args, memory, DP_WEIGHT_HH,
                                          backward ? DP_LINEAR_INPUT_GRADIENT : DP_LINEAR_FORWARD);
    product.rows = args->rows;
    if (backward) {
        product.dy = memory->wide;
        product.dx = memory->narrow;
    } else {
        product.x = memory->narrow;
        product.y = memory->wide;
    }
    return product;
}

static dp_status convert(const dp_queue *queue, dp_conversion item) {
    const dp_convert_args args = {.item_count = 1, .items = {item}};
    return DP_KERNEL(convert, queue, &args);
}

/* dp_recurrent_products_scratch counts what the products themselves need. */
static dp_status prepare_steps(const dp_queue *queue, const dp_recurrence_args *args,
                               dp_recurrence_needs *needs) {
    (void)queue;
    *needs = (dp_recurrence_needs){.scratch_bytes = memory_in(NULL, args).bytes};
    return DP_OK;
}

static dp_status forward_steps(const dp_queue *queue, const dp_recurrence_args *args) {
    const step_memory memory = memory_in(args->scratch, args);
    const dp_linear_args product = step_product(args, &memory, false);
    dp_cell_step_args cell = {*args, .product = memory.wide, .operand = memory.narrow};
    DP_TRY(convert(queue, (dp_conversion){args->h, memory.narrow, args->rows * args->hidden,
                                          args->type, args->type, false}));
    for (cell.step = 0; cell.step < args->steps; cell.step++) {
        DP_TRY(DP_KERNEL(linear, queue, &product));
        DP_TRY(DP_KERNEL(cell_forward, queue, &cell));
    }
    return DP_OK;
}

static dp_status backward_steps(const dp_queue *queue, const dp_recurrence_args *args) {
    const step_memory memory = memory_in(args->scratch, args);
    const dp_linear_args product = step_product(args, &memory, true);
    dp_cell_step_args cell = {*args, args->steps - 1, memory.narrow, memory.wide};
    DP_TRY(convert(queue, (dp_conversion){NULL, memory.narrow, args->rows * args->hidden,
                                          args->type, args->type, false}));
    DP_TRY(DP_KERNEL(cell_backward, queue, &cell));
    while (cell.step-- > 0) {
        DP_TRY(DP_KERNEL(linear, queue, &product));
        DP_TRY(DP_KERNEL(cell_backward, queue, &cell));
    }
    return DP_OK;
}

const dp_recurrence_route dp_stepwise_route = {false, prepare_steps, forward_steps, backward_steps};

static dp_linear_args projection(const dp_recurrence_args *args, const step_memory *memory) {
    dp_linear_args product = product_with(args, memory, DP_WEIGHT_IH, DP_LINEAR_FORWARD);
    product.x = args->x;
    product.bias = args->parameters[DP_BIAS_IH];
    product.y = args->projected;
    return product;
}

dp_status dp_project_steps(const dp_queue *queue, const dp_recurrence_args *args) {
    const step_memory memory = memory_in(args->scratch, args);
    const dp_linear_args product = projection(args, &memory);
    if (args->parameters[DP_BIAS_HH] == NULL) {
        DP_TRY(convert(queue, (dp_conversion){NULL, (void *)args->recurrent_bias, dp_wide(args),
                                              DP_F32, DP_F32, false}));
    }
    return DP_KERNEL(linear, queue, &product);
}

typedef struct product_list {
    int count;
    dp_linear_args at[4];
} product_list;

/* The last is the first step's, for the initial state. */
static product_list gradient_products(const dp_recurrence_args *args, const step_memory *memory) {
    product_list list = {0};
    dp_linear_args *product = list.at;
    for (dp_recurrent_parameter weight = DP_WEIGHT_IH; weight <= DP_WEIGHT_HH; weight++) {
        if (args->gradients[weight] != NULL) {
            *product = product_with(args, memory, weight, DP_LINEAR_WEIGHT_GRADIENT);
            product->x = weight == DP_WEIGHT_IH ? args->x : args->h;
            product->dy = weight == DP_WEIGHT_IH ? args->dprojected : args->drecurrent;
            product->dweight = args->gradients[weight];
            product->accumulate_dweight = args->accumulates[weight];
            product++;
        }
    }
    if (args->dx != NULL) {
        *product = product_with(args, memory, DP_WEIGHT_IH, DP_LINEAR_INPUT_GRADIENT);
        product->dy = args->dprojected;
        product->dx = args->dx;
        product++;
    }
    *product = step_product(args, memory, true);
    product->dy = args->drecurrent;
    list.count = (int)(product - list.at) + 1;
    return list;
}

/* An LSTM's two biases have the same gradient, which is summed once. */
static dp_status bias_gradients(const dp_queue *queue, const dp_recurrence_args *args,
                                const step_memory *memory) {
    dp_sum_rows_args sum = {args->type,    .rows = args->steps * args->rows,
                            dp_wide(args), memory->sums,
                            false,         memory->rest};
    for (dp_recurrent_parameter bias = DP_BIAS_IH; bias <= DP_BIAS_HH; bias++) {
        const void *terms = bias == DP_BIAS_IH ? args->dprojected : args->drecurrent;
        if (args->gradients[bias] == NULL) {
            continue;
        }
        if (sum.matrix != terms) {
            sum.matrix = terms;
            DP_TRY(DP_KERNEL(sum_rows, queue, &sum));
        }
        DP_TRY(convert(queue, (dp_conversion){sum.sums, args->gradients[bias], sum.columns, DP_F32,
                                              DP_F32, args->accumulates[bias]}));
    }
    return DP_OK;
}

dp_status dp_finish_recurrent_gradients(const dp_queue *queue, const dp_recurrence_args *args) {
    const step_memory memory = memory_in(args->scratch, args);
    const product_list products = gradient_products(args, &memory);
    DP_TRY(bias_gradients(queue, args, &memory));
    for (int i = 0; i < products.count; i++) {
        DP_TRY(DP_KERNEL(linear, queue, &products.at[i]));
    }
    return convert(queue, (dp_conversion){memory.narrow, args->dh, args->rows * args->hidden,
                                          args->type, DP_F32, true});
}

size_t dp_recurrent_products_scratch(const dp_queue *queue, const dp_recurrence_args *args,
                                     bool backward) {
    const step_memory memory = memory_in(NULL, args);
    const product_list products =
        backward
            ? gradient_products(args, &memory)
            : (product_list){2, {projection(args, &memory), step_product(args, &memory, false)}};
    size_t most = backward ? dp_sum_rows_scratch(args->steps * args->rows, dp_wide(args)) : 0;
    for (int i = 0; i < products.count; i++) {
        size_t bytes = DP_KERNEL(linear_scratch, queue, &products.at[i]);
        most = bytes > most ? bytes : most;
    }
    return memory.bytes + most;
}
