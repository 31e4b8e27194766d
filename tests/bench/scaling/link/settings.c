#include "tests/bench/scaling/link/settings.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static bool started;
static link_settings first; /* its blocks are a captured kernel's grid */
static link_settings current;

static bool parse(const char *text, link_settings *link) {
    double numbers[4] = {0};
    for (int i = 0; i < 4; i++) {
        char *end = NULL;
        numbers[i] = strtod(text, &end);
        if (end == text || *end != (i < 3 ? ',' : '\0') || !(numbers[i] >= 0 && numbers[i] < 1e6)) {
            return false;
        }
        text = end + 1;
    }
    *link = (link_settings){.ranks = (int32_t)numbers[0],
                            .bandwidth = (float)numbers[1],
                            .latency_us = (float)numbers[2],
                            .blocks = (int32_t)numbers[3]};
    return link->ranks >= 2 && link->bandwidth > 0 && link->blocks >= 1;
}

static const char *start(void) {
    const char *text = getenv("MODELLED_LINK");
    if (text == NULL || !parse(text, &first)) {
        return "$MODELLED_LINK must be RANKS,GB/S,LATENCY_US,BLOCKS, such as 8,370,20,16";
    }
    current = first;
    const char *problem = link_open_device();
    problem = problem != NULL ? problem : link_upload(&current);
    started = problem == NULL;
    return problem;
}

const char *link_start(void) {
    pthread_mutex_lock(&lock);
    const char *problem = started ? NULL : start();
    pthread_mutex_unlock(&lock);
    return problem;
}

static int32_t most_blocks(const link_settings *link, const link_batch *batch) {
    int32_t most = 0;
    for (int32_t i = 0; i < batch->count; i++) {
        const int32_t blocks = link_blocks(link, &batch->calls[i].message);
        most = blocks > most ? blocks : most;
    }
    return most;
}

const char *link_queue(const link_batch *batch, void *stream) {
    return link_launch(batch, most_blocks(&current, batch), most_blocks(&first, batch), stream);
}

static const char *switch_to(const char *text, link_tally *tally) {
    link_settings next;
    if (!started) {
        return "no communicator has been made on it";
    }
    if (!parse(text, &next) || next.blocks > first.blocks) {
        return "expected RANKS,GB/S,LATENCY_US,BLOCKS, with no more blocks than $MODELLED_LINK";
    }
    const char *problem = link_take_tally(tally);
    current = next;
    return problem != NULL ? problem : link_upload(&current);
}

bool modelled_link_switch(const char *text, link_tally *tally) {
    pthread_mutex_lock(&lock);
    const char *problem = switch_to(text, tally);
    pthread_mutex_unlock(&lock);
    if (problem != NULL) {
        fprintf(stderr, "the modelled link cannot become %s: %s\n", text, problem);
    }
    return problem == NULL;
}
