#include "examples/conv_policy/maze.h"

enum { UNREACHED = CELLS };

static const float wall_chance = 0.25F;

/* Where a move leads; at the edge, nowhere new. */
static int cell_after(int cell, int move) {
    static const int steps[MOVES][2] = {{-1, 0}, {1, 0}, {0, -1}, {0, 1}};
    int row = cell / SIDE + steps[move][0];
    int column = cell % SIDE + steps[move][1];
    return row >= 0 && row < SIDE && column >= 0 && column < SIDE ? row * SIDE + column : cell;
}

static void measure_distances(const board *maze, int goal, int distances[CELLS]) {
    for (int cell = 0; cell < CELLS; cell++) {
        distances[cell] = cell == goal ? 0 : UNREACHED;
    }
    int frontier[CELLS] = {goal};
    for (int next = 0, count = 1; next < count; next++) {
        for (int move = 0; move < MOVES; move++) {
            int cell = cell_after(frontier[next], move);
            if (distances[cell] == UNREACHED && maze->planes[WALLS][cell] == 0) {
                distances[cell] = distances[frontier[next]] + 1;
                frontier[count++] = cell;
            }
        }
    }
}

unsigned draw_board(random_stream *stream, board *drawn) {
    unsigned best = 0;
    while (best == 0) {
        int walker = (int)random_below(stream, CELLS);
        int goal = (int)random_below(stream, CELLS);
        *drawn = (board){0};
        drawn->planes[WALKER][walker] = 1;
        drawn->planes[GOAL][goal] = 1;
        for (int cell = 0; cell < CELLS; cell++) {
            if (cell != walker && cell != goal && random_uniform(stream) < wall_chance) {
                drawn->planes[WALLS][cell] = 1;
            }
        }
        int distances[CELLS];
        measure_distances(drawn, goal, distances);
        for (int move = 0; move < MOVES; move++) {
            best |= (unsigned)(distances[cell_after(walker, move)] < distances[walker]) << move;
        }
    }
    return best;
}
