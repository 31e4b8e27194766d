/* Lets Ctrl-C and SIGTERM end training at an update, so that it can be saved. */
#ifndef EXAMPLES_TRAIN_INTERRUPT_H
#define EXAMPLES_TRAIN_INTERRUPT_H

void catch_interrupts(void);

/* In a cluster the others must agree to stop, and one that is lost never does. So from the first of
 * these calls on, a signal ends the process unless the next call comes in time: within ten seconds,
 * plus twice the longest gap so far. Once they have agreed, the save may take any time. */
void note_others_alive(void);
void note_agreed_to_stop(void);

/* The signal that has arrived, or 0. */
int interrupt_signal(void);

#endif
