/* The arithmetic of Felsenstein's pruning, over all site patterns at once. */
#ifndef SFABC_LIKELIHOOD_KERNELS_H
#define SFABC_LIKELIHOOD_KERNELS_H

#include "model.h"

#define SFABC_WIDTH_STEP 4

/* The likelihood of the data on one side of a point, given the base there. Rows are `width` patterns long: first the
 * power of two that was taken out of each pattern, then four rows for each rate category. */
typedef struct {
    double *rows;
    size_t stride; /* from one category to the next: 0 for a tip, whose categories are alike */
    int loss;      /* at most this many bits have been lost since the values were last scaled */
} sfabc_partial;

/* A partial at the far end of a branch. The models are reversible, so the branch may lead up or down. */
typedef struct {
    const sfabc_partial *partial;
    double length;
} sfabc_arm;

typedef struct {
    size_t width; /* a multiple of SFABC_WIDTH_STEP */
    double *weight, *scratch;
} sfabc_columns;

/* The partial at the point where two arms meet. */
void sfabc_join(const sfabc_columns *columns, const sfabc_model *model, const sfabc_arm arm[2], sfabc_partial *out);

/* The log-likelihood of the tree in which three arms meet. */
double sfabc_meet(const sfabc_columns *columns, const sfabc_model *model, const sfabc_arm arm[3]);

#endif
