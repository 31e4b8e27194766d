#include "runtime/base/team.h"

#include "runtime/base/memory.h"
#include "runtime/base/process.h"
#include "runtime/base/signal.h"

#include <sched.h>
#include <string.h>

/* Longer than the gap between two steps. An idle helper offers its core to others meanwhile. */
#define HELPER_SPIN DP_MILLISECOND
#define YIELD_INTERVAL (25 * DP_MICROSECOND)

/* After this the owner sleeps, which frees its core for the helper that it waits for. */
#define OWNER_SPIN (200 * DP_MICROSECOND)

/* Time saved earlier excuses stalls up to this, so that a rare one changes nothing. */
#define MOST_CREDIT (8 * DP_MILLISECOND)

/* The owner works alone for this many times the loss, so that trying again costs a few percent. */
enum { PENALTY = 32 };
#define LONGEST_PENALTY DP_SECOND

/* A loop is posted as one word: its number, and below that its parts. No parts means to end. */
enum { PART_BITS = 16, CACHE_LINE = 64 };

typedef struct team team;

/* Helper i takes part i + 1, so that it finds the same data in its caches at every step. */
typedef struct helper {
    _Alignas(CACHE_LINE) _Atomic uint64_t claimed; /* the last loop whose part anyone has begun */
    _Atomic uint64_t finished;
    dp_signal progress;
    _Alignas(CACHE_LINE) atomic_bool asleep;
    dp_signal wake;
    team *all;
    pthread_t thread;
} helper;

struct team {
    _Alignas(CACHE_LINE) _Atomic uint64_t posted;
    dp_part_function function;
    const void *context;

    _Alignas(CACHE_LINE) uint32_t generation;
    int32_t helper_count;
    bool spins;
    dp_time credit;
    dp_time alone_until;
    helper helpers[];
};

static _Thread_local team *own_team;
static _Thread_local bool cannot_start;
static pthread_key_t team_key;
static bool has_key;

static int32_t parts_of(uint64_t posted) {
    return (int32_t)(posted & ((1U << PART_BITS) - 1));
}

static bool claim(helper *place, uint64_t loop) {
    uint64_t before = atomic_load(&place->claimed);
    return before < loop && atomic_compare_exchange_strong(&place->claimed, &before, loop);
}

static bool concerns(uint64_t posted, uint64_t seen, int32_t part) {
    return posted != seen && (parts_of(posted) > part || parts_of(posted) == 0);
}

static uint64_t await_loop(helper *self, uint64_t seen, int32_t part) {
    const team *all = self->all;
    const dp_time start = dp_now();
    for (dp_time now = start, yielded = start;; now = dp_now()) {
        uint64_t posted = atomic_load(&all->posted);
        if (concerns(posted, seen, part)) {
            return posted;
        }
        if (!all->spins || now - start > HELPER_SPIN) {
            uint32_t count = dp_signal_count(&self->wake);
            atomic_store(&self->asleep, true);
            if (!concerns(atomic_load(&all->posted), seen, part)) {
                dp_signal_wait(&self->wake, count, 0, DP_NEVER);
            }
            atomic_store(&self->asleep, false);
        } else if (now - yielded > YIELD_INTERVAL) {
            sched_yield();
            yielded = now;
        } else {
            dp_spin_pause();
        }
    }
}

static void *help(void *argument) {
    helper *self = argument;
    const team *all = self->all;
    const int32_t part = (int32_t)(self - all->helpers) + 1;
    for (uint64_t posted = await_loop(self, 0, part); parts_of(posted) != 0;
         posted = await_loop(self, posted, part)) {
        if (claim(self, posted)) {
            all->function(all->context, part);
            atomic_store(&self->finished, posted);
            dp_signal_raise(&self->progress);
        }
    }
    return NULL;
}

static uint64_t post(team *all, int32_t parts, int32_t helpers) {
    uint64_t posted = ((atomic_load(&all->posted) >> PART_BITS) + 1) << PART_BITS | (uint64_t)parts;
    atomic_store(&all->posted, posted);
    for (helper *each = all->helpers; each < all->helpers + helpers; each++) {
        if (atomic_load(&each->asleep) && atomic_exchange(&each->asleep, false)) {
            dp_signal_raise(&each->wake);
        }
    }
    return posted;
}

static void end_team(void *argument) {
    team *all = argument;
    if (all->generation == dp_process_generation()) {
        (void)post(all, 0, all->helper_count);
        for (int32_t i = 0; i < all->helper_count; i++) {
            pthread_join(all->helpers[i].thread, NULL);
        }
    }
    free(all);
}

static void make_key(void) {
    has_key = pthread_key_create(&team_key, end_team) == 0;
}

/* With as many helpers as can be had. NULL if there is no memory even for none. */
static team *start_team(int32_t threads) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    const size_t bytes = sizeof(team) + (size_t)(threads - 1) * sizeof(helper);
    void *memory = NULL;
    pthread_once(&once, make_key);
    if (!has_key || dp_allocate_aligned(bytes, &memory) != DP_OK) {
        return NULL;
    }
    team *all = memset(memory, 0, bytes);
    all->generation = dp_process_generation();
    all->spins = threads <= dp_core_count();
    all->credit = MOST_CREDIT;
    if (pthread_setspecific(team_key, all) != 0) {
        free(all);
        return NULL;
    }
    for (; all->helper_count < threads - 1; all->helper_count++) {
        helper *next = &all->helpers[all->helper_count];
        next->all = all;
        if (dp_thread_start(&next->thread, help, next) != DP_OK) {
            break;
        }
    }
    return all;
}

int32_t dp_team_width(int32_t threads) {
    team *all = own_team;
    if (threads <= 1 || all == NULL) {
        return cannot_start ? 1 : threads;
    }
    if (all->alone_until != 0 && dp_now() < all->alone_until) {
        return 1;
    }
    all->alone_until = 0;
    return (int32_t)dp_min(threads, all->helper_count + 1);
}

static void await_part(const team *all, helper *place, uint64_t loop) {
    for (uint32_t seen = dp_signal_count(&place->progress); atomic_load(&place->finished) != loop;
         seen = dp_signal_count(&place->progress)) {
        dp_signal_wait(&place->progress, seen, all->spins ? OWNER_SPIN : 0, DP_NEVER);
    }
}

static void account(team *all, dp_time saved, dp_time now) {
    all->credit = dp_min(all->credit + saved, MOST_CREDIT);
    if (all->credit < -DP_MILLISECOND) {
        all->alone_until = now + dp_min(-all->credit * PENALTY, LONGEST_PENALTY);
        all->credit = 0;
    }
}

void dp_team_run(int32_t threads, int32_t parts, dp_part_function function, const void *context) {
    if (own_team == NULL && !cannot_start) {
        own_team = start_team(threads);
        cannot_start = own_team == NULL;
    }
    team *all = own_team;
    const int32_t helpers = all != NULL ? (int32_t)dp_min(parts - 1, all->helper_count) : 0;
    for (int32_t part = helpers + 1; part < parts; part++) {
        function(context, part);
    }
    if (helpers == 0) {
        function(context, 0);
        return;
    }
    const dp_time start = dp_now();
    all->function = function;
    all->context = context;
    const uint64_t loop = post(all, helpers + 1, helpers);
    const dp_time posted = dp_now();
    function(context, 0);
    int32_t own_parts = 1;
    for (int32_t i = helpers - 1; i >= 0; i--) {
        if (claim(&all->helpers[i], loop)) {
            function(context, i + 1);
            atomic_store_explicit(&all->helpers[i].finished, loop, memory_order_relaxed);
            own_parts++;
        }
    }
    const dp_time worked = dp_now() - posted;
    for (int32_t i = 0; i < helpers; i++) {
        await_part(all, &all->helpers[i], loop);
    }
    const dp_time end = dp_now();
    account(all, worked / own_parts * (helpers + 1) - (end - start), end);
}
