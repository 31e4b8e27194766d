/* The files of tests/fixtures/trainer: 103 rows of 7 features in 3 classes, and PyTorch's weights.
 */
#ifndef DPAR_TESTS_PROGRAMS_TRAINER_FIXTURE_H
#define DPAR_TESTS_PROGRAMS_TRAINER_FIXTURE_H

#include "tests/programs/json_lines.h"

#define ON_ROWS "dpar-train --json --data rows.csv --label label --batch 16 "

/* Copies them into the scratch folder. */
void fetch_fixtures(void);

/* Learns the tables of tests/programs/make-table, on the CPU. */
#define FIT "dpar-train --devices cpu --json --hidden 16 --lr 0.02 --batch 32 --epochs 30 "
#define PREDICT_WITH(model) "dpar-train --devices cpu --predict " model " --data "

/* Writes those tables, whose names are separated by spaces, into the scratch folder. */
void make_tables(const char *names);

/* The number under `key` for the last epoch. */
float last_of(outcome result, const char *key);

void assert_output(outcome result, const char *expected);

/* The output's lines, each of which is a number. */
floats printed_numbers(outcome result);

/* Of a 7-12-8-3 network, from a file in the scratch folder. */
floats weights_in(const char *name);

#endif
