/* A cold chain and its heated companions. One thread at a time may use a sampler. */
#ifndef SFABC_LIKELIHOOD_SAMPLER_H
#define SFABC_LIKELIHOOD_SAMPLER_H

#include "chain.h"

#define SFABC_MOST_LEVELS 8

/* A draw is the parameters, then these. Depth is the root's height times mu; length is in substitutions per site. */
enum { SFABC_AREA = SFABC_PARAMETERS, SFABC_LOG_LIKELIHOOD, SFABC_DEPTH, SFABC_LENGTH, SFABC_COLUMNS };

typedef struct {
    sfabc_problem problem;
    sfabc_rng rng;
    int levels;
    int64_t sweeps;
    sfabc_chain chain[SFABC_MOST_LEVELS]; /* the cold one first */
    sfabc_level level[SFABC_MOST_LEVELS];
    double gap[SFABC_MOST_LEVELS]; /* from each log temperature to the next */
    int64_t swaps[SFABC_MOST_LEVELS];
    sfabc_state best; /* the cold chain's draw of the highest likelihood */
} sfabc_sampler;

/* The problem's arrays must outlive the sampler, which must not be moved. Free it even if this fails. */
SFABC_CHECKED int sfabc_sampler_init(sfabc_sampler *sampler, const sfabc_problem *problem, int levels, uint64_t seed,
                                     uint64_t stream);
void sfabc_sampler_free(sfabc_sampler *sampler);

/* Writes SFABC_COLUMNS values per sweep. */
void sfabc_sampler_run(sfabc_sampler *sampler, size_t sweeps, double *draws);

#endif
