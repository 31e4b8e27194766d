/* What the benchmark can time. A case is a workload, a route through the API and a placement. */
#ifndef TESTS_BENCH_CASES_H
#define TESTS_BENCH_CASES_H

#include <dpar/dpar.h>

#include <stdbool.h>

/* AdamW's settings. The rate is low so that the one batch is not learnt by heart at once, after
 * which the card would be multiplying zeros. */
#define BENCH_LEARNING_RATE 1e-4
#define BENCH_WEIGHT_DECAY 0.01

#define MAX_SIZES 8

typedef struct bench_workload bench_workload;

typedef struct bench_model {
    const char *name; /* by which the peers know it */
    /* Adds one input and one output, the logits. Only mlp_model and those of colour images take
     * DP_U8. */
    void (*build)(const bench_workload *workload, dp_dtype input, dp_module *module);
    bool takes_any_side;
    const char *damped; /* the ending of the weights that start small; see start.c */
} bench_model;

struct bench_workload {
    const char *name;
    const bench_model *model;
    int64_t side;     /* of an image; 0 for none */
    int64_t length;   /* of a row of tokens, which are below the first width; 0 for none */
    int64_t shortest; /* if not 0, the length changes at every step; see lengths_route */
    /* Both end with 0. models.h says what they mean to each model. */
    int64_t channels[MAX_SIZES];
    int64_t widths[MAX_SIZES];
    double dropout;
    double clip_norm;
    /* Masks differ between frameworks, so the loss is checked closely on this case instead. */
    const char *without_dropout;
    int64_t batch;
    dp_precision precision;
    int pause_us;   /* before each step, and not timed */
    bool serves;    /* a step is one forward, from host memory to host memory */
    bool imported;  /* dpar runs an export of the model, and the name ends in -onnx */
    bool needs_gpu; /* on a CPU it takes minutes, so there it runs only if named */
    bool altered;   /* by a flag such as --batch, so no bar applies */
};

typedef struct bench_job bench_job;

typedef struct bench_route {
    bool (*open)(bench_job *job);               /* optional: sets up what the steps need */
    bool (*step)(bench_job *job);               /* may leave work queued */
    bool (*loss)(bench_job *job, double *loss); /* of the last step; optional */
    /* Optional: replaces a loop of steps. It may take more than it is asked to. */
    bool (*time)(bench_job *job, int64_t steps, double *seconds);
} bench_route;

extern const bench_route fused_route;
extern const bench_route unfused_route;
extern const bench_route epochs_route;  /* times ten epochs, whatever it is asked for */
extern const bench_route host_route;    /* from a loader whose data set is in host memory */
extern const bench_route mapped_route;  /* from a loader that reads each row from a disk */
extern const bench_route lengths_route; /* times whole cycles of the lengths */
extern const bench_route forward_route;
extern const bench_route pool_route;
extern const bench_route crowd_route; /* 16 threads call the pool; a step is one request */

/* Returns one row's cross-entropy, and replaces its logits with the gradient times `scale`. */
float cross_entropy_in_place(float *logits, int64_t classes, int64_t label, float scale);

typedef struct bench_case {
    const char *name;
    const bench_workload *workload;
    const bench_route *route;
    int repeats;      /* of the first listed device; 0: the list as it is */
    int awake_us;     /* the pool's */
    bool pinned_feed; /* the batch starts in pinned host memory, not on the device */
    bool takes_bytes; /* the features are bytes, which the model scales */
    bool with_pool;   /* on the same devices, following the module */
    bool needs_gpu;   /* even if its workload does not */
    bool on_cpu;      /* whatever the list */
} bench_case;

extern const bench_case bench_cases[];
extern const int bench_case_count;

/* How many widths or channels a workload lists. */
int size_count(const int64_t sizes[MAX_SIZES]);

#endif
