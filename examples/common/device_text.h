/* Devices as text, in the form that dp_resolve_devices reads. */
#ifndef EXAMPLES_COMMON_DEVICE_TEXT_H
#define EXAMPLES_COMMON_DEVICE_TEXT_H

#include <dpar/dpar.h>

typedef struct device_label {
    char text[24];
} device_label;

typedef struct device_list_text {
    char text[DP_MAX_DEVICES * 40];
} device_list_text;

device_label label_of(dp_device device);                      /* "cpu", "cuda:1" */
device_list_text text_of_devices(const dp_device_list *list); /* "cuda:1=3,cuda:0" */

#endif
