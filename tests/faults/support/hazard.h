/* A trap that makes one replica's thread fail or stall, inside a step or elsewhere. */
#ifndef DPAR_TESTS_FAULTS_HAZARD_H
#define DPAR_TESTS_FAULTS_HAZARD_H

#include "tests/faults/support/course.h"

#define HAZARD_TEXT "the planted failure"

typedef enum hazard_place { IN_PREPARE, IN_FORWARD, IN_BACKWARD, IN_APPLY } hazard_place;
typedef enum hazard_effect { FAILS, STALLS } hazard_effect;

/* mlp(), with an operation between its layers that changes nothing but holds the trap. */
dp_module *hazardous_mlp(void);

/* A function for dp_parallel_apply that holds the trap. */
dp_status hazardous_function(dp_worker *worker, void *user);

/* The trap springs once. */
void set_hazard(hazard_effect effect, hazard_place place, int replica);

/* Lets the stalled thread go, and waits until it has ended. Its handle must be destroyed. */
void end_stall(void);

#endif
