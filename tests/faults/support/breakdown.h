/* Makes a replica's device fail. The program must be linked with --wrap=dp_program_run and
 * --wrap=dp_call_collective. */
#ifndef DPAR_TESTS_FAULTS_BREAKDOWN_H
#define DPAR_TESTS_FAULTS_BREAKDOWN_H

#include <dpar/dpar.h>

#include <stdbool.h>

#define BREAKDOWN_TEXT "the planted breakdown"

typedef struct breakdown {
    int index;        /* in the device list */
    int runs;         /* that it finishes first */
    bool after_run;   /* it fails when it has queued the run, not before */
    bool in_gather;   /* it fails in place of the run's last all-gather */
    bool keeps_state; /* otherwise its weights and moments are wiped */
    dp_status status; /* by default DP_ERROR_DEVICE */
    bool repeats;     /* in every run from then on, of any handle */
} breakdown;

void plant_breakdown(breakdown wanted);

#endif
