/* dpar-lm's command line. */
#ifndef EXAMPLES_LM_OPTIONS_H
#define EXAMPLES_LM_OPTIONS_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

/* A path that was not given is NULL. */
typedef struct lm_options {
    const char *tokens;
    const char *text;
    int64_t length; /* 0 until the model is known */
    int64_t batch;
    int64_t accumulate;
    int64_t steps;
    int64_t warmup;
    int64_t seed;
    double holdout; /* negative if not given */
    double learning_rate;
    double weight_decay;
    double clip;
    int schedule;  /* a schedule_kind */
    int precision; /* a dp_precision */
    bool no_shuffle;
    bool recompute;

    const char *model;
    const char *resume;
    const char *save;
    const char *devices;
    int64_t save_every;
    double timeout; /* in seconds */
    bool cluster;
    bool json;
} lm_options;

/* `saved`, if not NULL, comes from lasting_lm_settings, takes the defaults' place, and must outlive
 * the result. Exits after --help or a mistake. */
lm_options parse_lm_options(int argc, char **argv, const json_t *saved);

/* A new array of the arguments that decide what is learnt. Its paths work from any folder. */
json_t *lasting_lm_settings(const lm_options *options);

#endif
