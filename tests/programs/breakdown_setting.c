/* Plants a breakdown in a program, from BREAKDOWN="INDEX RUNS [KIND]". The kind is "after", or
 * "link" for a collective that fails from then on. */
#include "tests/faults/support/breakdown.h"

#include <stdlib.h>
#include <string.h>

__attribute__((constructor)) static void read_setting(void) {
    char *rest = getenv("BREAKDOWN");
    if (rest == NULL) {
        return;
    }
    breakdown wanted = {.index = (int)strtol(rest, &rest, 10)};
    wanted.runs = (int)strtol(rest, &rest, 10);
    wanted.after_run = strstr(rest, "after") != NULL;
    wanted.repeats = strstr(rest, "link") != NULL;
    wanted.keeps_state = wanted.repeats;
    wanted.status = wanted.repeats ? DP_ERROR_COLLECTIVE : DP_ERROR_DEVICE;
    plant_breakdown(wanted);
}
