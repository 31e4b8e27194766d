/* A progress bar on standard error, shown only if that is a terminal. */
#ifndef EXAMPLES_TRAIN_PROGRESS_H
#define EXAMPLES_TRAIN_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct progress_bar {
    bool visible;
    int64_t epoch;
    int64_t epochs;
    double drawn_at;
} progress_bar;

progress_bar progress_start(bool wanted, int64_t epoch, int64_t epochs);
void progress_show(progress_bar *bar, double fraction);
void progress_erase(const progress_bar *bar);

#endif
