/* An operation and a loss that use everything the public table offers, and can be given flaws. */
#ifndef DPAR_TESTS_OPERATIONS_SAMPLES_H
#define DPAR_TESTS_OPERATIONS_SAMPLES_H

#include "tests/support/observation.h"
#include "tests/support/support.h"

enum { WIDTH = 6 };

typedef enum flaw {
    NO_FLAW,
    INPUT_GRADIENT_IS_OFF,  /* by 3% */
    WEIGHT_GRADIENT_IS_OFF, /* likewise */
    GRADIENT_IS_NAN,
    OUTPUT_IS_OFF_ON_GPUS,
    AVERAGES_OVER_ITS_SHARD,
    FAILS_ON_REPLICA_1,
    FAILS_WITH_NO_MESSAGE,
    WAITS_FOR_ITS_STREAM
} flaw;

/* What the last forward on a replica saw. */
typedef struct sighting {
    int calls;
    int64_t first_row;
    int64_t rows;
    int64_t total_rows;
    bool training;
    bool aligned;
    dp_device device;
    void *stream;
} sighting;

/* The samples' user pointer. Change `flaw` only while no step is queued. */
typedef struct witness {
    flaw flaw;
    sighting replicas[DP_MAX_DEVICES];
} witness;

witness *new_witness(flaw chosen);

/* "x" -> fc1 -> squash -> fc2 -> "y". The squash of h is s = tanh(2hw), with the parameter "w". Its
 * other outputs are the module's too: s² as "squares", and s > 0 as "signs". `flags` are added to
 * the operation's. */
dp_module *squash_model(witness *user, uint64_t flags);

/* The same, from built-in layers and without "signs". */
dp_module *built_in_model(void);

/* The squared error of input 0 against input 1, or against zero. A third input weighs it. */
extern const dp_operation weighted_error;

#endif
