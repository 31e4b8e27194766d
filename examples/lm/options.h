/* dpar-lm's command line. */
#ifndef EXAMPLES_LM_OPTIONS_H
#define EXAMPLES_LM_OPTIONS_H

#include "examples/common/training_options.h"

#include <jansson.h>

/* A path that was not given is NULL. */
typedef struct lm_options {
    training_options training;

    const char *tokens;
    const char *text;
    int64_t length; /* 0 until the model is known */
    int64_t steps;
    double holdout; /* negative if not given */
    bool recompute;

    const char *model;
    const char *resume;
    const char *save;
    int64_t save_every;
    bool json;
} lm_options;

/* `saved`, if not NULL, comes from lasting_lm_settings, takes the defaults' place, and must outlive
 * the result. Exits after --help or a mistake. */
lm_options parse_lm_options(int argc, char **argv, const json_t *saved);

/* A new array of the arguments that decide what is learnt. Its paths work from any folder. */
json_t *lasting_lm_settings(const lm_options *options);

static inline int64_t rows_in_step(const lm_options *options) {
    return options->training.batch * options->training.accumulate;
}

#endif
