/* The heap and thread creation of a program linked with --wrap; see CMakeLists.txt. */
#ifndef DPAR_TESTS_FAULTS_HEAP_H
#define DPAR_TESTS_FAULTS_HEAP_H

#include <stdbool.h>
#include <stdint.h>

/* The nth allocation or new thread from now fails. Returns whether one was still armed. */
bool heap_arm(int64_t nth);

/* Allows that many more bytes than are held now. 0 allows any number, and HEAP_NOTHING allows no
 * allocation or thread at all. */
#define HEAP_NOTHING (-1)
void heap_limit(int64_t bytes);

/* Compare only across code that leaves the test's own objects alone. */
int64_t heap_held_bytes(void);
int64_t heap_requests(void); /* allocations and threads asked for */

#endif
