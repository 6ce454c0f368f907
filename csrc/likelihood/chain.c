#include "chain.h"

#include "cluster.h"

#define TARGET 0.35 /* the share of moves to accept */

static void assign(sfabc_state *state, int parameter, double x)
{
    double value = state->value[parameter] = exp(x);
    state->x[parameter] = x;
    if (parameter == SFABC_MU)
        state->tree.mu = value;
    else if (parameter == SFABC_KAPPA)
        sfabc_model_set_kappa(&state->model, value);
    else if (parameter == SFABC_SHAPE)
        sfabc_model_set_shape(&state->model, value);
}

/* The chain must be all zeros, so that it can be freed whatever fails. */
int sfabc_chain_init(sfabc_chain *chain, const sfabc_problem *problem, sfabc_level *level, sfabc_rng *rng)
{
    sfabc_state *now = &chain->now;
    chain->problem = problem;
    chain->level = level;
    chain->rng = rng;
    if (sfabc_tree_init(&now->tree, problem->data.tips) || sfabc_tree_init(&chain->saved.tree, problem->data.tips)
        || sfabc_pruning_init(&chain->pruning, &problem->data, problem->model.categories))
        return SFABC_NO_MEMORY;
    now->model = problem->model;
    for (int i = 0; i < SFABC_PARAMETERS; i++) {
        double x = problem->start[i] + sfabc_uniform(rng) - 0.5;
        assign(now, i, fmin(fmax(x, problem->prior[i].lower), problem->prior[i].upper));
    }
    if (sfabc_cluster(&now->tree, &problem->data, 0.5, rng))
        return SFABC_NO_MEMORY;
    if (sfabc_too_deep(&now->tree))
        return SFABC_OUT_OF_RANGE;
    if (problem->relaxed) {
        double shape = sfabc_rate_shape(now);
        for (int v = 0; v < now->tree.nodes; v++)
            now->tree.node[v].rate = sfabc_gamma(rng, shape) / shape;
    }
    now->log_likelihood = sfabc_prune(&chain->pruning, &now->model, &now->tree, 1);
    return 0;
}

void sfabc_chain_free(sfabc_chain *chain)
{
    sfabc_tree_free(&chain->now.tree);
    sfabc_tree_free(&chain->saved.tree);
    sfabc_pruning_free(&chain->pruning);
}

void sfabc_state_copy(sfabc_state *to, const sfabc_state *from)
{
    sfabc_tree own = to->tree;
    *to = *from;
    to->tree = own;
    sfabc_tree_copy(&to->tree, &from->tree);
}

int sfabc_nudge(sfabc_chain *chain, int parameter, double change)
{
    const sfabc_prior *prior = chain->problem->prior + parameter;
    double x = chain->now.x[parameter] + change;
    if (!(x >= prior->lower && x <= prior->upper))
        return 0;
    assign(&chain->now, parameter, x);
    return 1;
}

/* Steps near 0 cost as much as any and go nowhere, so the proposal has a hole in the middle. */
double sfabc_step(sfabc_chain *chain, int move)
{
    double u = sfabc_uniform(chain->rng) - 0.5;
    return chain->level->step[move] * (2 * u + (u < 0 ? -0.5 : 0.5));
}

void sfabc_tune(sfabc_chain *chain, int move, int accepted)
{
    double step = chain->level->step[move] * (1 + chain->level->gain * (accepted - TARGET));
    chain->level->step[move] = step > 4 ? 4 : step < 1e-6 ? 1e-6 : step;
}

double sfabc_begin(sfabc_chain *chain, int move)
{
    sfabc_state_copy(&chain->saved, &chain->now);
    return sfabc_step(chain, move);
}

double sfabc_log_prior(const sfabc_prior *prior, double x, double value)
{
    return prior->tilt * x - prior->precision * (x - prior->mean) * (x - prior->mean) / 2 - prior->decay * value;
}

static double log_density(const sfabc_chain *chain, const sfabc_state *state)
{
    double total = chain->level->power * state->log_likelihood - (state->tree.tips - 1) * state->x[SFABC_SIZE]
                   - state->tree.area / state->value[SFABC_SIZE];
    for (int i = 0; i < SFABC_PARAMETERS; i++)
        total += sfabc_log_prior(chain->problem->prior + i, state->x[i], state->value[i]);
    return total;
}

int sfabc_decide(sfabc_chain *chain, int move, sfabc_damage damage, double log_ratio)
{
    sfabc_state *now = &chain->now;
    int accepted = log_ratio > -HUGE_VAL && !sfabc_too_deep(&now->tree);
    if (accepted) {
        if (damage != SFABC_NOTHING)
            now->log_likelihood = sfabc_prune(&chain->pruning, &now->model, &now->tree, damage == SFABC_EVERYTHING);
        accepted = sfabc_accept(chain->rng, log_ratio + log_density(chain, now) - log_density(chain, &chain->saved));
    }
    if (!accepted) {
        sfabc_state rejected = *now;
        *now = chain->saved;
        chain->saved = rejected;
    }
    if (move >= 0)
        sfabc_tune(chain, move, accepted);
    return accepted;
}

double sfabc_stretch(sfabc_chain *chain, double log_factor)
{
    sfabc_tree *tree = &chain->now.tree;
    if (!sfabc_tree_stretch(tree, &chain->saved.tree, exp(log_factor)))
        return -HUGE_VAL;
    if (sfabc_is_free(chain, SFABC_SIZE) && !sfabc_nudge(chain, SFABC_SIZE, log(tree->area / chain->saved.tree.area)))
        return -HUGE_VAL;
    return (tree->tips - 1) * log_factor;
}
