/* Describes the machine. None of this makes a CUDA context. */
#ifndef EXAMPLES_DEVICES_LISTING_H
#define EXAMPLES_DEVICES_LISTING_H

#include <stdbool.h>

bool print_versions(void);
bool print_device_table(void);

#endif
