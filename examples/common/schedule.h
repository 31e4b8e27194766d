/* The learning rate over a run: a linear rise during the warm-up, and then the schedule. */
#ifndef EXAMPLES_COMMON_SCHEDULE_H
#define EXAMPLES_COMMON_SCHEDULE_H

typedef enum schedule_kind { SCHEDULE_CONSTANT, SCHEDULE_COSINE } schedule_kind;

/* Ends with NULL, to serve as a flag's choices. */
extern const char *const schedule_names[];

/* `update` counts from 0. */
double scheduled_rate(schedule_kind kind, double rate, double warmup, double update,
                      double updates_in_all);

#endif
