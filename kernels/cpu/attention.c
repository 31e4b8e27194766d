/* A thread takes a head at a time: it copies that to dense floats, and goes through its scores in
 * tiles that stay in the cache. */
#include "runtime/backend/kernels/attention.h"

#include "kernels/cpu/loops.h"
#include "kernels/cpu/product.h"

#include <math.h>

enum { TILE = 64 };

/* One head of one row, in a thread's part of the scratch. Arrays are [positions, head size]. */
typedef struct head {
    const dp_attention_args *args;
    int64_t row;
    int64_t index;
    int64_t key_count;
    float *log_sums;
    float *q;
    float *k;
    float *v;
    float *out; /* in backward, its gradient */
    float *dq;
    float *dk;
    float *dv;
    float *dots; /* [queries]: of `out` and its gradient */
} head;

/* Threads share out the heads in forward, and the key heads, whose gradients are sums, in backward.
 */
static int64_t job_count(const dp_attention_args *args) {
    return args->batch * (args->backward ? args->key_heads : args->heads);
}

static int64_t part_count(const dp_queue *queue, const dp_attention_args *args) {
    double work = (double)(args->batch * args->heads * args->queries) * (double)args->keys *
                  (double)args->head_size;
    return dp_min(dp_min(job_count(args), queue->processors), dp_fixed_parts(2 * work));
}

static int64_t part_floats(const dp_attention_args *args) {
    int64_t forward = 2 * (args->queries + args->keys) * args->head_size;
    int64_t gradients = (args->queries + 2 * args->keys) * args->head_size + args->queries;
    return dp_divide_up(forward + (args->backward ? gradients : 0), TILE) * TILE;
}

size_t dp_cpu_attention_scratch(const dp_queue *queue, const dp_attention_args *args) {
    return (size_t)(part_count(queue, args) * part_floats(args)) * sizeof(float);
}

static head head_in_part(const dp_attention_args *args, int64_t part) {
    int64_t queries = args->queries * args->head_size;
    int64_t keys = args->keys * args->head_size;
    head made = {.args = args, .q = args->scratch + part * part_floats(args)};
    made.k = made.q + queries;
    made.v = made.k + keys;
    made.out = made.v + keys;
    if (args->backward) {
        made.dq = made.out + queries;
        made.dk = made.dq + queries;
        made.dv = made.dk + keys;
        made.dots = made.dv + keys;
    }
    return made;
}

static void gather(const head *at, const dp_attention_operand *operand, const void *from,
                   int64_t index, int64_t positions, float *to) {
    const int64_t size = at->args->head_size;
    for (int64_t position = 0; position < positions; position++) {
        int64_t start = dp_attention_offset(operand, at->row, position, index);
        for (int64_t i = 0; i < size; i++) {
            to[position * size + i] = dp_load(from, at->args->type, start + i);
        }
    }
}

static void scatter(const head *at, const dp_attention_operand *operand, void *to, int64_t index,
                    int64_t positions, const float *from) {
    const int64_t size = at->args->head_size;
    for (int64_t position = 0; to != NULL && position < positions; position++) {
        int64_t start = dp_attention_offset(operand, at->row, position, index);
        for (int64_t i = 0; i < size; i++) {
            dp_store(to, at->args->type, start + i, from[position * size + i]);
        }
    }
}

static void take_keys(head *at, int64_t row, int64_t key_head) {
    const dp_attention_args *args = at->args;
    at->row = row;
    at->key_count = dp_attention_key_count(args, row);
    gather(at, &args->k, args->k.data, key_head, at->key_count, at->k);
    gather(at, &args->v, args->v.data, key_head, at->key_count, at->v);
}

static void take_queries(head *at, int64_t index) {
    const dp_attention_args *args = at->args;
    at->index = index;
    at->log_sums = args->log_sums + (at->row * args->heads + index) * args->queries;
    gather(at, &args->q, args->q.data, index, args->queries, at->q);
}

static void multiply(dp_cpu_product product) {
    dp_cpu_multiply_tile(&product, (dp_tile){0, product.m, 0, product.n});
}

/* A tile's rows are queries, and its columns keys. It has none past the last that they can see. */
static dp_tile tile_at(const head *at, int64_t query, int64_t key) {
    int64_t rows = dp_min(TILE, at->args->queries - query);
    int64_t end = at->args->causal ? dp_min(at->key_count, query + rows) : at->key_count;
    return (dp_tile){query, rows, key, dp_min(TILE, end - key)};
}

static void dot_products(const head *at, dp_tile tile, const float *of_queries,
                         const float *of_keys, float *dots) {
    const int64_t size = at->args->head_size;
    multiply((dp_cpu_product){tile.rows, tile.columns, size, of_queries + tile.row * size,
                              of_keys + tile.column * size, dots, .b_transposed = true});
}

static void add_for_queries(const head *at, dp_tile tile, const float *weights,
                            const float *of_keys, float *sums) {
    const int64_t size = at->args->head_size;
    multiply((dp_cpu_product){tile.rows, size, tile.columns, weights, of_keys + tile.column * size,
                              sums + tile.row * size, .accumulate = true});
}

static void add_for_keys(const head *at, dp_tile tile, const float *weights,
                         const float *of_queries, float *sums) {
    const int64_t size = at->args->head_size;
    multiply((dp_cpu_product){tile.columns, size, tile.rows, weights, of_queries + tile.row * size,
                              sums + tile.column * size, .a_transposed = true, .accumulate = true});
}

/* Those that are not seen are -infinity. */
static void find_scores(const head *at, dp_tile tile, float *scores) {
    dot_products(at, tile, at->q, at->k, scores);
    for (int64_t query = tile.row; query < tile.row + tile.rows; query++) {
        for (int64_t key = tile.column; key < tile.column + tile.columns; key++, scores++) {
            *scores = dp_attention_sees(at->args, at->row, at->index, query, key)
                          ? *scores * at->args->scale
                          : -INFINITY;
        }
    }
}

static void find_dropout(const head *at, dp_tile tile, int64_t query, float *factors) {
    const dp_attention_args *args = at->args;
    bool drops = args->dropout.probability > 0;
    dp_random_words words = {{0}};
    for (int64_t j = 0; j < tile.columns; j++) {
        if (drops && j % 4 == 0) {
            words =
                dp_attention_dropout_words(args, at->row, at->index, query, (tile.column + j) / 4);
        }
        factors[j] = drops ? dp_dropout_factor(&args->dropout, words.word[j % 4]) : 1;
    }
}

static void scale_output(const head *at, int64_t query, float factor) {
    for (int64_t i = 0; i < at->args->head_size; i++) {
        at->out[query * at->args->head_size + i] *= factor;
    }
}

/* A softmax that is taken piece by piece. */
typedef struct running {
    float largest;
    float sum; /* of exp(score - largest) */
} running;

/* Turns a query's scores into weights, and rescales what earlier tiles gave. */
static void weigh(const head *at, dp_tile tile, int64_t query, running *state, float *scores) {
    float factors[TILE];
    find_dropout(at, tile, query, factors);
    float largest = state->largest;
    for (int64_t j = 0; j < tile.columns; j++) {
        largest = scores[j] > largest ? scores[j] : largest;
    }
    float shift = largest == -INFINITY ? 0 : largest;
    float shrink = expf(state->largest - shift);
    float sum = 0;
    for (int64_t j = 0; j < tile.columns; j++) {
        float weight = expf(scores[j] - shift);
        sum += weight;
        scores[j] = weight * factors[j];
    }
    *state = (running){largest, state->sum * shrink + sum};
    scale_output(at, query, shrink);
}

static void attend(const head *at, int64_t query) {
    float scores[TILE * TILE];
    running states[TILE];
    for (int64_t i = 0; i < TILE; i++) {
        states[i] = (running){-INFINITY, 0};
    }
    dp_tile tile = tile_at(at, query, 0);
    for (; tile.columns > 0; tile = tile_at(at, query, tile.column + TILE)) {
        find_scores(at, tile, scores);
        for (int64_t i = 0; i < tile.rows; i++) {
            weigh(at, tile, query + i, &states[i], scores + i * tile.columns);
        }
        add_for_queries(at, tile, scores, at->v, at->out);
    }
    for (int64_t i = 0; i < tile.rows; i++) {
        bool blind = states[i].sum == 0;
        at->log_sums[query + i] = blind ? INFINITY : states[i].largest + logf(states[i].sum);
        scale_output(at, query + i, blind ? 0 : 1 / states[i].sum);
    }
}

static void clear(const head *at, float *values, int64_t positions) {
    memset(values, 0, (size_t)(positions * at->args->head_size) * sizeof *values);
}

static void forward_job(head *at, int64_t job) {
    const dp_attention_args *args = at->args;
    take_keys(at, job / args->heads, job % args->heads / (args->heads / args->key_heads));
    take_queries(at, job % args->heads);
    clear(at, at->out, args->queries);
    for (int64_t query = 0; query < args->queries; query += TILE) {
        attend(at, query);
    }
    scatter(at, &args->out, args->out.data, at->index, args->queries, at->out);
}

static void differentiate_tile(const head *at, dp_tile tile) {
    float weights[TILE * TILE];
    float gradients[TILE * TILE]; /* of the weights, and then of the dot products */
    find_scores(at, tile, weights);
    dot_products(at, tile, at->out, at->v, gradients);
    for (int64_t query = tile.row, i = 0; query < tile.row + tile.rows; query++) {
        float factors[TILE];
        find_dropout(at, tile, query, factors);
        for (int64_t j = 0; j < tile.columns; j++, i++) {
            float weight = expf(weights[i] - at->log_sums[query]);
            gradients[i] = weight * (gradients[i] * factors[j] - at->dots[query]) * at->args->scale;
            weights[i] = weight * factors[j];
        }
    }
    add_for_keys(at, tile, weights, at->out, at->dv);
    add_for_keys(at, tile, gradients, at->q, at->dk);
    add_for_queries(at, tile, gradients, at->k, at->dq);
}

static void differentiate_head(const head *at) {
    const dp_attention_args *args = at->args;
    gather(at, &args->out, args->out.gradient, at->index, args->queries, at->out);
    for (int64_t query = 0; query < args->queries; query++) {
        int64_t start = dp_attention_offset(&args->out, at->row, query, at->index);
        float dot = 0;
        for (int64_t i = 0; i < args->head_size; i++) {
            dot += dp_load(args->out.data, args->type, start + i) *
                   at->out[query * args->head_size + i];
        }
        at->dots[query] = dot;
    }
    clear(at, at->dq, args->queries);
    for (int64_t query = 0; query < args->queries; query += TILE) {
        for (dp_tile tile = tile_at(at, query, 0); tile.columns > 0;
             tile = tile_at(at, query, tile.column + TILE)) {
            differentiate_tile(at, tile);
        }
    }
    scatter(at, &args->q, args->q.gradient, at->index, args->queries, at->dq);
}

static void backward_job(head *at, int64_t job) {
    const dp_attention_args *args = at->args;
    int64_t key_head = job % args->key_heads;
    int64_t group = args->heads / args->key_heads;
    take_keys(at, job / args->key_heads, key_head);
    clear(at, at->dk, args->keys);
    clear(at, at->dv, args->keys);
    for (int64_t i = 0; i < group; i++) {
        take_queries(at, key_head * group + i);
        differentiate_head(at);
    }
    scatter(at, &args->k, args->k.gradient, key_head, args->keys, at->dk);
    scatter(at, &args->v, args->v.gradient, key_head, args->keys, at->dv);
}

typedef struct sharing {
    const dp_attention_args *args;
    int64_t parts;
} sharing;

static void run_parts(const void *context, int64_t begin, int64_t end) {
    const sharing *shared = context;
    for (int64_t part = begin; part < end; part++) {
        head at = head_in_part(shared->args, part);
        for (int64_t job = part; job < job_count(shared->args); job += shared->parts) {
            (shared->args->backward ? backward_job : forward_job)(&at, job);
        }
    }
}

dp_status dp_cpu_attention_forward(const dp_queue *queue, const dp_attention_args *args) {
    const sharing shared = {args, part_count(queue, args)};
    dp_share_loop(queue, shared.parts, 1, run_parts, &shared);
    return DP_OK;
}

dp_status dp_cpu_attention_backward(const dp_queue *queue, const dp_attention_args *args) {
    return dp_cpu_attention_forward(queue, args);
}
