/* Takes a program through a module's whole life while its allocations fail. */
#ifndef DPAR_TESTS_FAULTS_SCARCITY_H
#define DPAR_TESTS_FAULTS_SCARCITY_H

#include "tests/faults/support/course.h"

/* A source of allocations that a test controls. */
typedef struct allocator {
    bool (*arm)(int64_t nth); /* the nth from now fails; returns whether one was still armed */
    int64_t (*held)(void);    /* zero if nothing is allocated */
    const char *words;        /* that each failure's message must have */
} allocator;

/* Each allocation fails in turn and the call is tried again. Every failure must be reported, the
 * weights must end as they do with no failure, and nothing may leak. Returns how many failed. */
int64_t fail_each_allocation_and_retry(const allocator *source, const char *device_list);

/* The same, but the program destroys everything after the failure, and starts again. */
int64_t fail_each_allocation_and_give_up(const allocator *source, const char *device_list);

/* With too little memory for a large batch, a step fails and changes nothing, and one of half the
 * size works. `limit` allows that many more bytes than are in use, or any number if it is 0. */
void halve_the_batch_until_it_fits(void (*limit)(int64_t bytes), int replicas, const char *words);

#endif
