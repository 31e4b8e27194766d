/* Lets Ctrl-C and SIGTERM end training at an update, so that it can be saved. */
#ifndef EXAMPLES_TRAIN_INTERRUPT_H
#define EXAMPLES_TRAIN_INTERRUPT_H

#include <stdbool.h>

void catch_interrupts(void);

/* In a cluster the others must agree to stop, and one that is lost never does. So from the first of
 * these calls on, a signal ends the process unless a vote `stops` the run in time: within three
 * seconds, plus twice the longest gap between votes so far. */
void note_vote(double gap_seconds, bool stops);

/* The signal that has arrived, or 0. */
int interrupt_signal(void);

#endif
