/* Best-fit strip packing. The buffers placed so far form a skyline over time. Its lowest stretch
 * takes the longest-lived buffer that fits within it or, if none does, is raised to meet a
 * neighbour. Each such step searches two trees, so the whole takes about n log n. */
#include "runtime/plan/pack.h"

#include "runtime/base/memory.h"

/* A level stretch of the skyline, stored at the time when it begins. */
typedef struct stretch {
    size_t height; /* SIZE_MAX if none begins here */
    int32_t previous;
    int32_t end;
} stretch;

/* Of the unplaced buffers under a node of their tree. */
typedef struct candidates {
    int32_t longest; /* or -1 */
    int32_t earliest_end;
} candidates;

/* In both trees node 1 is the root, and the leaves start at a power of two. */
typedef struct packing {
    dp_buffer *buffers;
    int32_t count;
    int32_t buffer_leaves;
    candidates *unplaced;

    int32_t duration;
    int32_t time_leaves;
    stretch *skyline;
    int32_t *lowest; /* the beginning of the lowest stretch under each node */
} packing;

static int32_t leaves_for(int32_t count) {
    int32_t leaves = 1;
    while (leaves < count) {
        leaves *= 2;
    }
    return leaves;
}

static int32_t longer(const packing *state, int32_t first, int32_t second) {
    if (first < 0 || second < 0) {
        return first < 0 ? second : first;
    }
    const dp_buffer *a = &state->buffers[first];
    const dp_buffer *b = &state->buffers[second];
    if (a->end - a->begin != b->end - b->begin) {
        return a->end - a->begin > b->end - b->begin ? first : second;
    }
    return a->bytes >= b->bytes ? first : second;
}

static void set_candidate(packing *state, int32_t buffer, bool unplaced) {
    candidates *tree = state->unplaced;
    int32_t node = state->buffer_leaves + buffer;
    tree[node] =
        unplaced ? (candidates){buffer, state->buffers[buffer].end} : (candidates){-1, INT32_MAX};
    for (node /= 2; node > 0; node /= 2) {
        const candidates left = tree[2 * node];
        const candidates right = tree[2 * node + 1];
        tree[node] = (candidates){longer(state, left.longest, right.longest),
                                  (int32_t)dp_min(left.earliest_end, right.earliest_end)};
    }
}

/* Improves on `best` with the buffers under `node`, which are those from `first` to before `last`.
 */
// NOLINTNEXTLINE(misc-no-recursion): as deep as the tree.
static int32_t search(const packing *state, int32_t node, int32_t first, int32_t last,
                      int32_t begin, int32_t best) {
    const candidates *under = &state->unplaced[node];
    int32_t end = state->skyline[begin].end;
    if (under->earliest_end > end || longer(state, best, under->longest) == best ||
        state->buffers[dp_min(last, state->count) - 1].begin < begin) {
        return best;
    }
    const dp_buffer *longest = &state->buffers[under->longest];
    if (longest->begin >= begin && longest->end <= end) {
        return under->longest;
    }
    if (last - first == 1) {
        return best;
    }
    int32_t middle = first + (last - first) / 2;
    best = search(state, 2 * node, first, middle, begin, best);
    return search(state, 2 * node + 1, middle, last, begin, best);
}

static void set_height(packing *state, int32_t begin, size_t height) {
    state->skyline[begin].height = height;
    for (int32_t node = (state->time_leaves + begin) / 2; node > 0; node /= 2) {
        int32_t left = state->lowest[2 * node];
        int32_t right = state->lowest[2 * node + 1];
        state->lowest[node] =
            state->skyline[left].height <= state->skyline[right].height ? left : right;
    }
}

static size_t height_at(const packing *state, int32_t begin) {
    return begin >= 0 && begin < state->duration ? state->skyline[begin].height : SIZE_MAX;
}

static void link_stretches(packing *state, int32_t first, int32_t second) {
    state->skyline[first].end = second;
    if (second < state->duration) {
        state->skyline[second].previous = first;
    }
}

/* Makes a stretch begin at `time`, which lies in the one at `begin`. */
static void split(packing *state, int32_t begin, int32_t time) {
    int32_t end = state->skyline[begin].end;
    if (time > begin && time < end) {
        link_stretches(state, begin, time);
        link_stretches(state, time, end);
        set_height(state, time, state->skyline[begin].height);
    }
}

static void join_if_level(packing *state, int32_t first, int32_t second) {
    if (height_at(state, first) == height_at(state, second)) {
        link_stretches(state, first, state->skyline[second].end);
        set_height(state, second, SIZE_MAX);
    }
}

static void raise_stretch(packing *state, int32_t begin, size_t height) {
    set_height(state, begin, height);
    join_if_level(state, begin, state->skyline[begin].end);
    join_if_level(state, state->skyline[begin].previous, begin);
}

static void start(packing *state) {
    for (int32_t node = 1; node < 2 * state->buffer_leaves; node++) {
        state->unplaced[node] = (candidates){-1, INT32_MAX};
    }
    for (int32_t i = 0; i < state->count; i++) {
        set_candidate(state, i, true);
    }
    for (int32_t time = 0; time < state->time_leaves; time++) {
        state->skyline[time].height = SIZE_MAX;
        state->lowest[state->time_leaves + time] = time;
    }
    for (int32_t node = state->time_leaves - 1; node > 0; node--) {
        state->lowest[node] = state->lowest[2 * node];
    }
    state->skyline[0] = (stretch){0, -1, state->duration};
}

static size_t pack(packing *state) {
    size_t top = 0;
    start(state);
    while (state->unplaced[1].longest >= 0) {
        int32_t begin = state->lowest[1];
        const stretch lowest = state->skyline[begin];
        int32_t chosen = search(state, 1, 0, state->buffer_leaves, begin, -1);
        if (chosen < 0) {
            size_t before = height_at(state, lowest.previous);
            size_t after = height_at(state, lowest.end);
            raise_stretch(state, begin, before < after ? before : after);
            continue;
        }
        dp_buffer *buffer = &state->buffers[chosen];
        buffer->offset = lowest.height;
        size_t height = lowest.height + dp_align(buffer->bytes);
        top = height > top ? height : top;
        set_candidate(state, chosen, false);
        split(state, begin, buffer->end);
        split(state, begin, buffer->begin);
        raise_stretch(state, buffer->begin, height);
    }
    return top;
}

dp_status dp_pack_buffers(dp_buffer *buffers, int32_t count, size_t *bytes) {
    packing state = {.buffers = buffers, .count = count, .buffer_leaves = leaves_for(count)};
    for (int32_t i = 0; i < count; i++) {
        state.duration = (int32_t)dp_max(state.duration, buffers[i].end);
    }
    state.time_leaves = leaves_for(state.duration);
    state.unplaced = dp_allocate(2 * (size_t)state.buffer_leaves, sizeof *state.unplaced);
    state.skyline = dp_allocate((size_t)state.time_leaves, sizeof *state.skyline);
    state.lowest = dp_allocate(2 * (size_t)state.time_leaves, sizeof *state.lowest);
    bool allocated = state.unplaced != NULL && state.skyline != NULL && state.lowest != NULL;
    *bytes = allocated ? pack(&state) : 0;
    free(state.unplaced);
    free(state.skyline);
    free(state.lowest);
    return allocated ? DP_OK : DP_ERROR_OUT_OF_MEMORY;
}
