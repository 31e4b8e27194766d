#include "examples/train/interrupt.h"

#include <signal.h>
#include <stdatomic.h>
#include <stddef.h>

static atomic_int arrived;

static void note_signal(int number) {
    atomic_store(&arrived, number);
}

void catch_interrupts(void) {
    /* The handler stays, since a terminal and a wrapper may each pass the same signal on. */
    struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

int interrupt_signal(void) {
    return atomic_load(&arrived);
}
