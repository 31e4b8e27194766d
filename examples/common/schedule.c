#include "examples/common/schedule.h"

#include <math.h>
#include <stddef.h>

const char *const schedule_names[] = {"constant", "cosine", NULL};

double scheduled_rate(schedule_kind kind, double rate, double warmup, double update,
                      double updates_in_all) {
    if (update < warmup) {
        return rate * (update + 1) / warmup;
    }
    if (kind == SCHEDULE_CONSTANT) {
        return rate;
    }
    double part_done = (update - warmup) / (updates_in_all - warmup);
    return rate * (1 + cos(M_PI * part_done)) / 2;
}
