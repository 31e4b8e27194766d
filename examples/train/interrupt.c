#include "examples/train/interrupt.h"

#include "examples/common/program.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>
#include <unistd.h>

enum { LEAST_PATIENCE_SECONDS = 10 };

static atomic_int arrived;
static atomic_uint patience; /* in seconds; 0 for no limit */
static atomic_bool stopping;

static void give_up(int number) {
    static const char message[] =
        ": interrupted, and the other processes do not answer; stopping without a save\n";
    (void)number;
    if (!atomic_load(&stopping)) {
        (void)!write(STDERR_FILENO, program_name(), strlen(program_name()));
        (void)!write(STDERR_FILENO, message, sizeof message - 1);
        _exit(128 + atomic_load(&arrived));
    }
}

static void note_signal(int number) {
    if (atomic_exchange(&arrived, number) == 0) {
        alarm(atomic_load(&patience));
    }
}

void catch_interrupts(void) {
    /* The handler stays, since a terminal and a wrapper may each pass the same signal on. */
    struct sigaction action = {.sa_handler = give_up, .sa_flags = SA_RESTART};
    sigaction(SIGALRM, &action, NULL);
    action.sa_handler = note_signal;
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
}

void note_others_alive(void) {
    static double last;
    double now = seconds_now();
    unsigned seconds = LEAST_PATIENCE_SECONDS + (last > 0 ? (unsigned)(2 * (now - last)) : 0);
    last = now;
    if (seconds > atomic_load(&patience)) {
        atomic_store(&patience, seconds);
    }
    if (atomic_load(&arrived) != 0) {
        alarm(atomic_load(&patience));
    }
}

void note_agreed_to_stop(void) {
    atomic_store(&stopping, true);
}

int interrupt_signal(void) {
    return atomic_load(&arrived);
}
