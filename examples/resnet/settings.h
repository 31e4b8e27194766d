/* What the command line asks for. main.c describes each. */
#ifndef EXAMPLES_RESNET_SETTINGS_H
#define EXAMPLES_RESNET_SETTINGS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct settings {
    const char *data;
    const char *test;
    const char *init;
    const char *save;
    const char *logits;
    const char *devices;
    int depth;     /* a resnet_kind */
    int precision; /* a dp_precision */
    int64_t rows;
    int64_t epochs;
    int64_t batch;
    int64_t seed;
    double rate;
    bool head_only;
} settings;

#endif
