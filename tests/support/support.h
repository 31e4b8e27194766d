/* Everything that a suite needs. A suite is a file of TEST blocks; the support library has main. */
#ifndef DPAR_TESTS_SUPPORT_H
#define DPAR_TESTS_SUPPORT_H

#include "tests/support/assertions.h"
#include "tests/support/checkpoints.h"
#include "tests/support/data.h"
#include "tests/support/models.h"
#include "tests/support/owned.h"
#include "tests/support/placement.h"
#include "tests/support/rig.h"
#include "tests/support/runner.h"

#include <math.h>
#include <string.h>

#endif
