/* A game on a 4 × 4 board: walk to the goal, around the walls, in as few moves as possible. */
#ifndef EXAMPLES_CONV_POLICY_MAZE_H
#define EXAMPLES_CONV_POLICY_MAZE_H

#include "examples/common/random.h"

enum { SIDE = 4, CELLS = SIDE * SIDE, MOVES = 4 };
enum { WALKER, GOAL, WALLS, PLANES };

typedef struct board {
    float planes[PLANES][CELLS]; /* 1 where the thing is */
} board;

/* Draws a board on which the goal can be reached. Returns a bit for each move that starts a
 * shortest way there. */
unsigned draw_board(random_stream *stream, board *drawn);

#endif
