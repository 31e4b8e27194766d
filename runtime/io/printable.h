/* Quoting text from a file in a message. */
#ifndef DP_IO_PRINTABLE_H
#define DP_IO_PRINTABLE_H

#include "runtime/base/shape.h"

/* The text, cut short and without control characters. */
dp_label dp_printable(const char *text);

#endif
