/* Persistent threads that all run the same job when told to. One thread at a time gives orders. */
#ifndef DP_BASE_CREW_H
#define DP_BASE_CREW_H

#include "runtime/base/clock.h"
#include "runtime/base/error.h"

typedef struct dp_crew dp_crew;

typedef struct dp_crew_duties {
    void (*work)(void *context, int32_t member);
    /* Runs now and then after a job, until it returns false or the next job comes. */
    bool (*keep_watch)(void *context, int32_t member);
    void *context;
    dp_time member_spin; /* how long each side spins for the other before it sleeps */
    dp_time caller_spin;
} dp_crew_duties;

dp_status dp_crew_create(int32_t count, const dp_crew_duties *duties, dp_crew **crew);

/* Ends the threads, which must have finished their job. */
void dp_crew_destroy(dp_crew *crew);

/* Starts a job. The last one must have finished. */
void dp_crew_start(dp_crew *crew);

/* Whether every member finished by the deadline. */
bool dp_crew_wait(dp_crew *crew, dp_time deadline);

bool dp_crew_member_busy(const dp_crew *crew, int32_t member);

#endif
