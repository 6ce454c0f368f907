#include "metropolis.h"

#define FREEDOM 8    /* of the t distribution: tails heavier than any posterior's */
#define SATURATION 5 /* the most substitutions per site, as theta or between the first and last samples */

double sfabc_log_prior(const sfabc_model *model, const sfabc_design *design, const double *point, double *parameters)
{
    double density = 0, last = 0, factor = 1;
    for (int32_t i = 0; i < model->dimension; i++) {
        const double *prior = model->prior + 5 * i, x = point[i];
        density += prior[2] * x - prior[1] * (x - prior[0]) * (x - prior[0]) / 2;
        if (!(x >= prior[3] && x <= prior[4]))
            density = -INFINITY;
    }
    for (int32_t j = 0; j < sfabc_parameter_count(design); j++) {
        double sum = 0;
        for (int32_t i = 0; i < model->dimension; i++)
            sum += model->loading[j * model->dimension + i] * point[i];
        if (sum != last && sum != 0 && j != SFABC_GROWTH)
            factor = exp(last = sum);
        parameters[j] = model->base[j] * (j == SFABC_GROWTH ? sum : sum != 0 ? factor : 1);
    }

    const double *sizes = parameters + SFABC_SIZES, *rates = sizes + design->timepoints;
    double divergence = 0;
    for (int32_t t = 1; t < design->timepoints; t++)
        divergence += rates[t] * (design->times[t] - design->times[t - 1]);
    return 2 * sizes[0] * rates[0] <= SATURATION && divergence <= SATURATION ? density : -INFINITY;
}

SFABC_VECTOR void sfabc_features(float *restrict statistics, const float *restrict scale, int32_t count)
{
    for (int32_t i = 0; i < count; i++)
        statistics[i] = sfabc_log(1 + scale[i] * statistics[i]);
}

/* Stops at the first summary outside the tolerance. */
SFABC_VECTOR static int within_tolerance(const sfabc_summaries *summaries, int32_t dimension,
                                         const float *restrict features, int32_t padded, double *out)
{
    for (int32_t j = 0; j < dimension; j++) {
        const float *restrict weights = summaries->weights + (size_t)j * padded;
        float sums[SFABC_TILE] = {0};
        for (int32_t first = 0; first < padded; first += SFABC_TILE)
            SFABC_EACH(i) sums[i] += weights[first + i] * features[first + i];
        out[j] = sfabc_tile_sum(sums) + summaries->bias[j];
        if (!(fabs(out[j]) <= 1))
            return 0;
    }
    return 1;
}

static double log_t_density(const sfabc_proposal *proposal, int32_t dimension, const double *point)
{
    double z[SFABC_MAX_DIMENSION], squares = 0;
    for (int32_t i = 0; i < dimension; i++) {
        const double *row = proposal->cholesky + i * dimension;
        double rest = point[i] - proposal->centre[i];
        for (int32_t j = 0; j < i; j++)
            rest -= row[j] * z[j];
        z[i] = rest / row[i];
        squares += z[i] * z[i];
    }
    return -(FREEDOM + dimension) / 2.0 * log1p(squares / FREEDOM);
}

/* Returns the log of the Hastings factor. */
static double propose(const sfabc_proposal *proposal, int32_t dimension, const double *from, double *to, sfabc_rng *rng)
{
    int fresh = sfabc_uniform(rng) < proposal->fresh;
    double spread = fresh ? sqrt(FREEDOM / 2.0 / sfabc_gamma(rng, FREEDOM / 2.0)) : proposal->step;
    double z[SFABC_MAX_DIMENSION];
    for (int32_t i = 0; i < dimension; i++) {
        z[i] = spread * sfabc_normal(rng);
        to[i] = fresh ? proposal->centre[i] : from[i];
        for (int32_t j = 0; j <= i; j++)
            to[i] += proposal->cholesky[i * dimension + j] * z[j];
    }
    return fresh ? log_t_density(proposal, dimension, from) - log_t_density(proposal, dimension, to) : 0;
}

int sfabc_advance(sfabc_simulator *simulator, const sfabc_layout *layout, const sfabc_model *model,
                  const sfabc_summaries *summaries, const sfabc_proposal *proposal, double *state, int32_t draws,
                  int32_t thin, double *trace, sfabc_rng *rng)
{
    int32_t dimension = model->dimension, count = sfabc_statistics_count(layout);
    int32_t padded = (count + SFABC_TILE - 1) / SFABC_TILE * SFABC_TILE;
    size_t state_bytes = 2 * (size_t)dimension * sizeof(double);
    sfabc_scratch scratch = {0};
    double *parameters = malloc((size_t)sfabc_parameter_count(simulator->design) * sizeof(double));
    float *features = calloc((size_t)padded, sizeof(float));
    int accepted = 0, status = SFABC_NO_MEMORY;
    if (!parameters || !features)
        goto done;

    double current = sfabc_log_prior(model, simulator->design, state, parameters);
    for (int32_t draw = 0; draw < draws; draw++) {
        for (int32_t step = 0; step < thin; step++) {
            double next[2 * SFABC_MAX_DIMENSION];
            double hastings = propose(proposal, dimension, state, next, rng);
            double prior = sfabc_log_prior(model, simulator->design, next, parameters);
            /* This half of the test needs no simulation, so it goes first. */
            if (!(prior - current + hastings > -sfabc_exponential(rng)))
                continue;
            if ((status = sfabc_simulate(simulator, parameters, NULL, rng)) == SFABC_OUT_OF_RANGE)
                continue;
            if (status || (status = sfabc_statistics(&simulator->table, layout, &scratch, features)))
                goto done;
            if (summaries->scale)
                sfabc_features(features, summaries->scale, count);
            if (within_tolerance(summaries, dimension, features, padded, next + dimension)) {
                memcpy(state, next, state_bytes);
                current = prior;
                accepted++;
            }
        }
        memcpy(trace + 2 * (size_t)dimension * draw, state, state_bytes);
    }
    status = accepted;
done:
    sfabc_scratch_free(&scratch);
    free(parameters);
    free(features);
    return status;
}
