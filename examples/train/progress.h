/* A progress bar on standard error, shown only if that is a terminal. */
#ifndef EXAMPLES_TRAIN_PROGRESS_H
#define EXAMPLES_TRAIN_PROGRESS_H

#include <stdbool.h>
#include <stdint.h>

typedef struct progress_bar {
    bool visible;
    const char *unit; /* such as "epoch" */
    int64_t number;
    int64_t count;
    double drawn_at;
} progress_bar;

progress_bar progress_start(bool wanted, const char *unit, int64_t number, int64_t count);
void progress_show(progress_bar *bar, double fraction);
void progress_erase(const progress_bar *bar);

#endif
