/* Lets Ctrl-C and SIGTERM end training at an update, so that it can be saved. */
#ifndef EXAMPLES_TRAIN_INTERRUPT_H
#define EXAMPLES_TRAIN_INTERRUPT_H

void catch_interrupts(void);

/* The signal that has arrived, or 0. */
int interrupt_signal(void);

#endif
