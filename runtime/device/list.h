/* Device lists. The grammar is in dpar/device.h. */
#ifndef DP_DEVICE_LIST_H
#define DP_DEVICE_LIST_H

#include "runtime/device/discovery.h"

dp_status dp_parse_devices(const char *text, dp_device_list *list);

/* The first place of `device` in the list, or -1. */
int32_t dp_find_device(const dp_device_list *list, dp_device device);

/* "cuda:1,cuda:0", cut short if it is very long. */
dp_label dp_device_list_label(const dp_device_list *list);

#endif
