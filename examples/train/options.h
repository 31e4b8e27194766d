/* The trainer's command line. */
#ifndef EXAMPLES_TRAIN_OPTIONS_H
#define EXAMPLES_TRAIN_OPTIONS_H

#include "examples/common/training_options.h"
#include "examples/train/files/request.h"

#include <jansson.h>

/* A path or a label that was not given is NULL. */
typedef struct train_options {
    training_options training;

    const char *data;
    const char *test;
    const char *label;
    flag_texts ignore;
    flag_texts categorical;
    const char *encoding;
    double holdout;
    int header;    /* a header_rule */
    int separator; /* auto, comma, semicolon, tab, bar, space */
    int decimal;   /* auto, point, comma */
    bool has_holdout;
    bool regression;
    bool no_normalize;

    const char *model;
    struct imported_model *imported; /* that file, once it is open */
    flag_list hidden;
    int64_t epochs;
    int optimizer; /* a dp_optimizer_kind */
    double momentum;
    double dropout;
    int64_t patience;
    bool has_hidden;
    bool keep_best;

    const char *init;
    const char *resume;
    const char *predict;
    const char *id;
    const char *save;
    const char *plot;
    const char *trace;
    bool probabilities;
    bool json;
} train_options;

/* `saved`, if not NULL, comes from lasting_settings, takes the defaults' place, and must outlive
 * the result. Exits after --help or a mistake. */
train_options parse_train_options(int argc, char **argv, const json_t *saved);

/* Exits if the options contradict each other. */
void check_train_options(const train_options *options);

/* What they say about the files to read. */
table_request request_for(const train_options *options);

/* A new array of the arguments that decide what is learnt, for a resumed run to take over. */
json_t *lasting_settings(const train_options *options);

#endif
