/* The partial likelihoods of one tree. */
#ifndef SFABC_LIKELIHOOD_PRUNING_H
#define SFABC_LIKELIHOOD_PRUNING_H

#include "kernels.h"
#include "tree.h"

typedef struct {
    sfabc_columns columns;
    double sites;
    sfabc_partial *below; /* two per node, so that a rejected move costs no copy: the data under the node */
    sfabc_partial *above; /* by depth along one path from the root: the other data, seen from the node's parent */
    sfabc_partial spare;
    void *memory;
} sfabc_pruning;

SFABC_CHECKED int sfabc_pruning_init(sfabc_pruning *pruning, const sfabc_alignment *data, int categories);
void sfabc_pruning_free(sfabc_pruning *pruning);

/* Recomputes the partials of the stale nodes and their ancestors, or of all nodes, on their other side.
 * Returns the log-likelihood. Nothing reads the root's partial, so that one is left out. */
double sfabc_prune(sfabc_pruning *pruning, const sfabc_model *model, sfabc_tree *tree, int all);

/* Recomputes v's partial in place, from those of its children. */
void sfabc_look_down(sfabc_pruning *pruning, const sfabc_model *model, const sfabc_tree *tree, int v);

/* Writes v's view upwards, from its sibling's partial and its parent's view. The root's depth is 0. */
void sfabc_look_up(sfabc_pruning *pruning, const sfabc_model *model, const sfabc_tree *tree, int v, int depth,
                   sfabc_partial *view);

/* The log-likelihood, from v's view upwards and the partials of its children. */
double sfabc_likelihood_at(sfabc_pruning *pruning, const sfabc_model *model, const sfabc_tree *tree, int v,
                           const sfabc_partial *view);

#endif
