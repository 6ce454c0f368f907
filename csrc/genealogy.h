/* The serial coalescent. */
#ifndef SFABC_GENEALOGY_H
#define SFABC_GENEALOGY_H

#include "arrays.h"
#include "design.h"
#include "random.h"

/* Every node comes before its parent, so the root is last. Start from a zeroed struct. */
typedef struct {
    int32_t nodes;
    int32_t *parent;
    double *height; /* substitutions per site before the last sample */
    float *below;   /* (node, stride): sampled genomes under the node, by pool */
    int32_t stride;

    /* In preorder, from sfabc_tree_order. The subtree of branch i ends before branch end[i]. */
    int32_t *node, *end;
    double *length, total;

    int32_t *size, *place, *active;
    uint32_t *bits;
    float *waits;
    sfabc_buffer memory[11];
} sfabc_tree;

SFABC_CHECKED int sfabc_tree_reserve(sfabc_tree *tree, int32_t nodes, int32_t pools);
void sfabc_tree_free(sfabc_tree *tree);

/* Draws `parent`, `height` and `below` for pools of these sizes. */
SFABC_CHECKED int sfabc_tree_draw(sfabc_tree *tree, const sfabc_design *design, const double *parameters,
                                  const int32_t *genomes, sfabc_rng *rng);

/* Derives `node`, `end` and `length` from `parent` and `height`. */
void sfabc_tree_order(sfabc_tree *tree);

/* Makes each branch fast or slow, as in Kuhner (2006). Returns the mean rate, weighted by length. */
double sfabc_tree_vary_rates(sfabc_tree *tree, double slow, double inherit, sfabc_rng *rng);

#endif
