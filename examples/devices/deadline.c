#include "examples/devices/deadline.h"

#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static _Atomic(const char *) stage = "starting";

static void write_text(const char *text) {
    if (write(STDOUT_FILENO, text, strlen(text)) < 0) {
        _exit(EXIT_FAILURE);
    }
}

static void give_up(int signal_number) {
    (void)signal_number;
    write_text("\nFAILED: the deadline passed while ");
    write_text(atomic_load(&stage));
    write_text(
        ".\n  Advice: look for Xid errors in dmesg. A hang between GPUs usually comes from PCIe"
        "\n  ACS or the IOMMU. If the machine is only busy, raise --timeout.\n");
    _exit(EXIT_FAILURE);
}

void start_deadline(unsigned seconds) {
    struct sigaction action = {.sa_handler = give_up};
    sigaction(SIGALRM, &action, NULL);
    alarm(seconds);
}

void enter_stage(const char *description) {
    atomic_store(&stage, description);
}
