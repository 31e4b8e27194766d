#ifndef DPAR_TESTS_FIT_LINE_H
#define DPAR_TESTS_FIT_LINE_H

#include <dpar/common.h>

DP_BEGIN_DECLARATIONS

/* Fits y = 3x from C++. Returns the slope, or NaN if a call failed. */
float fit_line(void);

DP_END_DECLARATIONS

#endif
