/* A genealogy with dated tips, and its nodes in order of height for the coalescent's density. */
#ifndef SFABC_LIKELIHOOD_TREE_H
#define SFABC_LIKELIHOOD_TREE_H

#include <math.h>

#include "common.h"

typedef struct {
    double height; /* time before the last sample; a parent is strictly higher than its children */
    double rate;   /* of the branch above, as a multiple of mu */
    int parent, child[2];
    int rank;            /* index into the events */
    unsigned char side;  /* which of the node's two partial likelihoods is in force */
    unsigned char stale; /* that partial is out of date, and so are those of the ancestors */
} sfabc_node;

typedef struct {
    int node;
    int lineages; /* just above it */
} sfabc_event;

/* Nodes 0 .. tips - 1 are the tips. The root's parent and a tip's children are -1. */
typedef struct {
    int tips, nodes, root;
    double mu;
    double area; /* the integral over time of the number of pairs of lineages */
    sfabc_node *node;
    sfabc_event *event; /* by height, so children come before parents */
} sfabc_tree;

SFABC_CHECKED int sfabc_tree_init(sfabc_tree *tree, int tips);
void sfabc_tree_free(sfabc_tree *tree);
void sfabc_tree_copy(sfabc_tree *to, const sfabc_tree *from);

/* Brings the events and the area up to date after any change of heights. */
void sfabc_tree_sort(sfabc_tree *tree);

/* Moves one inner node, in time proportional to the events it passes. Returns the change in area. */
double sfabc_tree_shift(sfabc_tree *tree, int v, double height);

/* Multiplies each inner node's height above its higher child. The Jacobian is factor^(tips - 1).
 * `before` is a copy of the tree. Returns 0 if rounding leaves a branch without length. */
int sfabc_tree_stretch(sfabc_tree *tree, const sfabc_tree *before, double factor);

/* Swaps the places of two subtrees, neither of which holds the other or is its sibling. */
void sfabc_tree_exchange(sfabc_tree *tree, int a, int b);

/* Puts `to` where `from` hangs. */
void sfabc_tree_replace(sfabc_tree *tree, int from, int to);

/* Numbers the inner nodes by height and writes each node's parent, height and substitutions per site above it. */
void sfabc_tree_export(const sfabc_tree *tree, int *parent, double *height, double *length);

SFABC_INLINE int sfabc_sibling(const sfabc_tree *tree, int v)
{
    const int *pair = tree->node[tree->node[v].parent].child;
    return pair[pair[0] == v];
}

/* The height of the higher child. */
SFABC_INLINE double sfabc_floor(const sfabc_tree *tree, int v)
{
    double left = tree->node[tree->node[v].child[0]].height, right = tree->node[tree->node[v].child[1]].height;
    return left > right ? left : right;
}

SFABC_INLINE double sfabc_duration(const sfabc_tree *tree, int v)
{
    return tree->node[tree->node[v].parent].height - tree->node[v].height;
}

/* Substitutions per site on the branch above v. */
SFABC_INLINE double sfabc_length(const sfabc_tree *tree, int v)
{
    return sfabc_duration(tree, v) * tree->node[v].rate * tree->mu;
}

#endif
