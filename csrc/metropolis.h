/* ABC-MCMC: from a point in parameter space to regression summaries, and the Metropolis step on top. */
#ifndef SFABC_METROPOLIS_H
#define SFABC_METROPOLIS_H

#include "simulator.h"
#include "statistics.h"

#define SFABC_MAX_DIMENSION 64

/* Parameter j is base[j] x exp(row j of `loading` . point); growth, which may be negative, has no exp. */
typedef struct {
    int32_t dimension;
    const double *base, *loading;
    const double *prior; /* (dimension, 5): mean, precision, tilt, lower, upper, as in sfabc.Prior */
} sfabc_model;

/* summaries = weights . features + bias, scaled and shifted so that the data lie at 0 and the tolerance at 1. */
typedef struct {
    const float *scale;   /* see sfabc_features; NULL to use the statistics as they are */
    const float *weights; /* (dimension, statistics padded to whole tiles) */
    const double *bias;
} sfabc_summaries;

/* Either a step of a random walk, or a fresh draw from a t distribution. Both update every coordinate at once. */
typedef struct {
    const double *centre, *cholesky; /* lower triangular, (dimension, dimension) */
    double fresh;                    /* the share of fresh draws */
    double step;                     /* of the walk, in units of `cholesky` */
} sfabc_proposal;

/* Minus infinity outside the prior's bounds, and where sequences would be saturated with mutations. */
double sfabc_log_prior(const sfabc_model *model, const sfabc_design *design, const double *point, double *parameters);

/* Replaces each statistic by log(1 + scale x statistic). */
void sfabc_features(float *statistics, const float *scale, int32_t count);

/* Moves `state` (a point, then its summaries) on by `draws` x `thin` steps, and writes every `thin`-th state to
 * `trace`. Returns the number of moves accepted, or a negative status. */
SFABC_CHECKED int sfabc_advance(sfabc_simulator *simulator, const sfabc_layout *layout, const sfabc_model *model,
                                const sfabc_summaries *summaries, const sfabc_proposal *proposal, double *state,
                                int32_t draws, int32_t thin, double *trace, sfabc_rng *rng);

#endif
