/* The sampler's moves. Each leaves the posterior unchanged, and every partial likelihood up to date. */
#ifndef SFABC_LIKELIHOOD_MOVES_H
#define SFABC_LIKELIHOOD_MOVES_H

#include "chain.h"

/* tour.c: a new height, a new neighbour and new rates at each node in turn. */
void sfabc_tour(sfabc_chain *chain);

/* global.c */
void sfabc_move_subtree(sfabc_chain *chain);
void sfabc_move_size(sfabc_chain *chain);
void sfabc_move_parameter(sfabc_chain *chain, int parameter);
void sfabc_move_scale(sfabc_chain *chain, int move); /* SFABC_STRETCH, or SFABC_TRADE to divide mu as well */

/* relaxed.c: the moves that only a relaxed clock has. */
void sfabc_relax(sfabc_chain *chain);

/* Sets the rate above v so that its branch has this length. Returns the change in the log prior of the log rate. */
SFABC_INLINE double sfabc_set_length(sfabc_state *state, int v, double length)
{
    sfabc_tree *tree = &state->tree;
    double old = tree->node[v].rate, rate = tree->node[v].rate = length / (sfabc_duration(tree, v) * tree->mu);
    return sfabc_rate_shape(state) * (log(rate / old) - (rate - old));
}

#endif
