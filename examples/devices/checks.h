/* The parts of --check. Each prints its findings, with advice where it fails, and touches only the
 * listed devices. */
#ifndef EXAMPLES_DEVICES_CHECKS_H
#define EXAMPLES_DEVICES_CHECKS_H

#include <dpar/dpar.h>

#include <stdbool.h>

/* The peer-access matrix, and a verified copy each way between each two GPUs. */
bool check_copies(const dp_device_list *list);

/* A verified, timed all-reduce. `list` is what `devices` resolves to. */
bool check_all_reduce(const char *devices, const dp_device_list *list, int64_t timeout_ms);

#endif
