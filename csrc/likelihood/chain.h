/* One Markov chain over genealogies and parameters, and what its moves share. */
#ifndef SFABC_LIKELIHOOD_CHAIN_H
#define SFABC_LIKELIHOOD_CHAIN_H

#include "pruning.h"
#include "random.h"

/* Substitutions per site from the last tip to the root. The likelihood is flat long before this, so a prior without
 * an upper end needs the limit to give a proper posterior. */
#define SFABC_DEEPEST 100.0

/* Under a relaxed clock the branches' rates are gamma variables with mean 1, and the spread is their deviation. */
enum { SFABC_SIZE, SFABC_MU, SFABC_KAPPA, SFABC_SHAPE, SFABC_SPREAD, SFABC_PARAMETERS };

/* The density of x = log(value) is exp(tilt x - precision (x - mean)^2 / 2 - decay value). Equal ends fix the value. */
typedef struct {
    double mean, precision, tilt, decay, lower, upper;
} sfabc_prior;

typedef struct {
    sfabc_alignment data;
    sfabc_model model; /* the frequencies, the family and the number of categories */
    sfabc_prior prior[SFABC_PARAMETERS];
    double start[SFABC_PARAMETERS]; /* logarithms */
    int relaxed;
} sfabc_problem;

typedef struct {
    sfabc_tree tree;
    sfabc_model model;
    double x[SFABC_PARAMETERS], value[SFABC_PARAMETERS];
    double log_likelihood;
} sfabc_state;

/* The moves with a step size to tune. The first ones change one parameter each. */
enum {
    SFABC_STRETCH = SFABC_PARAMETERS,
    SFABC_TRADE,
    SFABC_ROOT,
    SFABC_RATES_AND_TIMES,
    SFABC_RATES_AND_MU,
    SFABC_RATES_AND_SPREAD,
    SFABC_STEPS
};

/* What belongs to a temperature and stays with it when chains swap. */
typedef struct {
    double power; /* of the likelihood */
    double step[SFABC_STEPS];
    double gain; /* of the tuning, which falls to 0 */
} sfabc_level;

typedef struct {
    const sfabc_problem *problem;
    sfabc_level *level;
    sfabc_rng *rng;
    sfabc_state now, saved;
    sfabc_pruning pruning;
} sfabc_chain;

/* What a move has put out of date. */
typedef enum { SFABC_NOTHING, SFABC_STALE_NODES, SFABC_EVERYTHING } sfabc_damage;

SFABC_CHECKED int sfabc_chain_init(sfabc_chain *chain, const sfabc_problem *problem, sfabc_level *level, sfabc_rng *rng);
void sfabc_chain_free(sfabc_chain *chain);
void sfabc_state_copy(sfabc_state *to, const sfabc_state *from);

/* Adds to a parameter's logarithm. Returns 0, and changes nothing, if that would leave its prior's range. */
int sfabc_nudge(sfabc_chain *chain, int parameter, double change);

/* Saves the state, and returns a symmetric random step for this move. */
double sfabc_begin(sfabc_chain *chain, int move);

/* Accepts the state, or goes back to the saved one. `log_ratio` holds all but the likelihood, the coalescent and the
 * parameters' priors; -HUGE_VAL rejects. A move of -1 has no step to tune. */
int sfabc_decide(sfabc_chain *chain, int move, sfabc_damage damage, double log_ratio);

double sfabc_step(sfabc_chain *chain, int move);
void sfabc_tune(sfabc_chain *chain, int move, int accepted);
double sfabc_log_prior(const sfabc_prior *prior, double x, double value);

/* Stretches the saved tree and keeps N in proportion to the area, as if N were integrated out.
 * Returns the log Jacobian, or -HUGE_VAL. */
double sfabc_stretch(sfabc_chain *chain, double log_factor);

SFABC_INLINE int sfabc_is_free(const sfabc_chain *chain, int parameter)
{
    return chain->problem->prior[parameter].lower < chain->problem->prior[parameter].upper;
}

/* Metropolis's rule. It rejects NaN. */
SFABC_INLINE int sfabc_accept(sfabc_rng *rng, double log_ratio)
{
    return log_ratio >= 0 || (log_ratio > -40 && sfabc_uniform(rng) < exp(log_ratio));
}

SFABC_INLINE int sfabc_coin(sfabc_rng *rng)
{
    return (int)(sfabc_bits(rng) >> 63);
}

SFABC_INLINE int sfabc_too_deep(const sfabc_tree *tree)
{
    return !(tree->mu * tree->node[tree->root].height <= SFABC_DEEPEST);
}

/* The shape of the gamma distribution of the branches' rates. */
SFABC_INLINE double sfabc_rate_shape(const sfabc_state *state)
{
    return 1 / (state->value[SFABC_SPREAD] * state->value[SFABC_SPREAD]);
}

#endif
