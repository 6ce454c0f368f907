#include "sampler.h"

#include <string.h>

#include "moves.h"

#define SWAP_TARGET 0.25
#define WIDEST_GAP 0.7 /* about a doubling of the temperature */

int sfabc_sampler_init(sfabc_sampler *sampler, const sfabc_problem *problem, int levels, uint64_t seed, uint64_t stream)
{
    memset(sampler, 0, sizeof *sampler);
    if (levels < 1 || levels > SFABC_MOST_LEVELS || problem->data.tips < 2 || problem->data.patterns < 1)
        return SFABC_OUT_OF_RANGE;
    sampler->problem = *problem;
    sampler->levels = levels;
    sfabc_rng_seed(&sampler->rng, seed, stream);
    int status = sfabc_tree_init(&sampler->best.tree, problem->data.tips);
    for (int i = 0; i < levels && !status; i++) {
        sampler->gap[i] = fmin(2 / sqrt(problem->data.tips), WIDEST_GAP);
        for (int move = 0; move < SFABC_STEPS; move++)
            sampler->level[i].step[move] = 0.2;
        status = sfabc_chain_init(sampler->chain + i, &sampler->problem, sampler->level + i, &sampler->rng);
    }
    if (!status)
        sfabc_state_copy(&sampler->best, &sampler->chain->now);
    return status;
}

void sfabc_sampler_free(sfabc_sampler *sampler)
{
    for (int i = 0; i < sampler->levels; i++)
        sfabc_chain_free(sampler->chain + i);
    sfabc_tree_free(&sampler->best.tree);
}

static void sweep(sfabc_chain *chain, int64_t number)
{
    sfabc_move_size(chain);
    sfabc_tour(chain);
    for (int i = 0; i < chain->now.tree.tips; i++)
        sfabc_move_subtree(chain);
    sfabc_move_scale(chain, SFABC_STRETCH);
    if (sfabc_is_free(chain, SFABC_MU)) {
        sfabc_move_scale(chain, SFABC_TRADE);
        sfabc_move_parameter(chain, SFABC_MU);
        sfabc_move_scale(chain, SFABC_TRADE);
    }
    sfabc_move_parameter(chain, number % 2 ? SFABC_KAPPA : SFABC_SHAPE);
    if (chain->problem->relaxed)
        sfabc_relax(chain);
    sfabc_move_size(chain);
}

/* Offers each pair of neighbouring temperatures a swap, and spaces them so that a quarter of the offers are taken. */
static void swap(sfabc_sampler *sampler, double gain)
{
    for (int i = sampler->levels - 2; i >= 0; i--) {
        sfabc_chain *pair = sampler->chain + i;
        double difference = pair[1].now.log_likelihood - pair[0].now.log_likelihood;
        int accepted = sfabc_accept(&sampler->rng, (pair[0].level->power - pair[1].level->power) * difference);
        if (accepted) {
            sfabc_chain colder = pair[0];
            pair[0] = pair[1];
            pair[1] = colder;
            pair[0].level = sampler->level + i;
            pair[1].level = sampler->level + i + 1;
        }
        sampler->swaps[i] += accepted;
        sampler->gap[i] = fmin(sampler->gap[i] * (1 + gain * (accepted - SWAP_TARGET)), WIDEST_GAP);
    }
}

static void record(const sfabc_state *state, double *draw)
{
    const sfabc_tree *tree = &state->tree;
    memcpy(draw, state->value, sizeof state->value);
    draw[SFABC_AREA] = tree->area;
    draw[SFABC_LOG_LIKELIHOOD] = state->log_likelihood;
    draw[SFABC_DEPTH] = tree->mu * tree->node[tree->root].height;
    draw[SFABC_LENGTH] = 0;
    for (int v = 0; v < tree->nodes; v++)
        if (v != tree->root)
            draw[SFABC_LENGTH] += sfabc_length(tree, v);
}

void sfabc_sampler_run(sfabc_sampler *sampler, size_t sweeps, double *draws)
{
    const sfabc_state *cold = &sampler->chain->now;
    for (size_t done = 0; done < sweeps; done++) {
        /* Tuning fades as 1 / sweeps, so the chain still converges to the posterior. */
        double gain = 10 / (20 + (double)sampler->sweeps++), log_temperature = 0;
        for (int i = 0; i < sampler->levels; i++) {
            sampler->level[i].gain = gain;
            sampler->level[i].power = exp(-log_temperature);
            log_temperature += sampler->gap[i];
            sweep(sampler->chain + i, sampler->sweeps);
        }
        swap(sampler, gain);
        record(cold, draws + done * SFABC_COLUMNS);
        if (cold->log_likelihood > sampler->best.log_likelihood)
            sfabc_state_copy(&sampler->best, cold);
    }
}
