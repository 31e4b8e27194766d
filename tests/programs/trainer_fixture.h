/* The files of tests/fixtures/trainer: 103 rows of 7 features in 3 classes, and PyTorch's weights.
 */
#ifndef DPAR_TESTS_PROGRAMS_TRAINER_FIXTURE_H
#define DPAR_TESTS_PROGRAMS_TRAINER_FIXTURE_H

#include "tests/programs/json_lines.h"

#define ON_ROWS "dpar-train --json --data rows.csv --label label --batch 16 "

/* Copies them into the scratch folder. */
void fetch_fixtures(void);

/* Of a 7-12-8-3 network, from a file in the scratch folder. */
floats weights_in(const char *name);

#endif
