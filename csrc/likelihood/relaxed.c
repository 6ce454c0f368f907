/* The data tell a branch's length, not how it divides into time and rate. Most moves here trade one for the other and
 * keep the unrooted tree as it is, so they need no likelihood. Densities are those of the log rates, in which such a
 * trade has a Jacobian of 1. */
#include "moves.h"

#define ROUNDS 4

/* The root has a rate too, for when a move puts a branch above it. */
static double total_deviation(const sfabc_tree *tree)
{
    double total = 0;
    for (int v = 0; v < tree->nodes; v++)
        total += log(tree->node[v].rate) - tree->node[v].rate + 1;
    return total;
}

static double log_rates(const sfabc_state *state, double deviation)
{
    double shape = sfabc_rate_shape(state);
    return state->tree.nodes * (shape * (log(shape) - 1) - sfabc_log_gamma(shape)) + shape * deviation;
}

static void trade_height(sfabc_chain *chain, int v)
{
    sfabc_state *now = &chain->now;
    sfabc_tree *tree = &now->tree;
    int near[3] = {tree->node[v].child[0], tree->node[v].child[1], v}, count = v == tree->root ? 2 : 3;
    double old = tree->node[v].height, low = sfabc_floor(tree, v), length[3], rate[3];
    double high = v == tree->root ? HUGE_VAL : tree->node[tree->node[v].parent].height;
    double step = 4 * now->value[SFABC_SPREAD] * (sfabc_uniform(chain->rng) - 0.5), factor = exp(step);
    /* A step in the log odds of the node's place between its bounds; the root has no upper one. */
    double stretch = factor / (1 + (factor - 1) * (old - low) / (high - low)), height = low + (old - low) * stretch;
    if (!(height > low && height < high))
        return;
    for (int i = 0; i < count; i++) {
        rate[i] = tree->node[near[i]].rate;
        length[i] = sfabc_length(tree, near[i]);
    }
    double log_ratio = 2 * log(stretch) - step - sfabc_tree_shift(tree, v, height) / now->value[SFABC_SIZE];
    for (int i = 0; i < count; i++)
        log_ratio += sfabc_set_length(now, near[i], length[i]);
    if (!sfabc_too_deep(tree) && sfabc_accept(chain->rng, log_ratio))
        return;
    sfabc_tree_shift(tree, v, old);
    for (int i = 0; i < count; i++)
        tree->node[near[i]].rate = rate[i];
}

static void trade_times(sfabc_chain *chain)
{
    double log_ratio = sfabc_stretch(chain, sfabc_begin(chain, SFABC_RATES_AND_TIMES));
    for (int v = 0; v < chain->now.tree.nodes && log_ratio > -HUGE_VAL; v++)
        if (v != chain->now.tree.root)
            log_ratio += sfabc_set_length(&chain->now, v, sfabc_length(&chain->saved.tree, v));
    sfabc_decide(chain, SFABC_RATES_AND_TIMES, SFABC_NOTHING, log_ratio);
}

static void trade_mu(sfabc_chain *chain)
{
    sfabc_tree *tree = &chain->now.tree;
    double step = sfabc_begin(chain, SFABC_RATES_AND_MU), factor = exp(step), total = 0;
    for (int v = 0; v < tree->nodes; v++) {
        total += tree->node[v].rate;
        tree->node[v].rate *= factor;
    }
    double log_ratio = sfabc_rate_shape(&chain->now) * (tree->nodes * step - total * (factor - 1));
    sfabc_decide(chain, SFABC_RATES_AND_MU, SFABC_NOTHING, sfabc_nudge(chain, SFABC_MU, -step) ? log_ratio : -HUGE_VAL);
}

/* Puts the root anywhere on its own branch of the unrooted tree, or on a neighbouring one. The new place is uniform
 * in length. In terms of log rates, the share u at which the root divides its branch is then drawn with the density
 * u (1 - u), and that gives the Hastings factor. */
static void trade_root(sfabc_chain *chain, int across)
{
    sfabc_state *now = &chain->now;
    sfabc_tree *tree = &now->tree;
    int v = tree->node[tree->root].child[sfabc_coin(chain->rng)], other = sfabc_sibling(tree, v);
    if (across && v < tree->tips)
        return;
    sfabc_state_copy(&chain->saved, now);
    double own = sfabc_length(tree, v), whole = own + sfabc_length(tree, other), u = sfabc_uniform(chain->rng);
    double log_ratio = log(own / whole * sfabc_length(tree, other) / whole / (u * (1 - u)));
    if (across) {
        int side = sfabc_coin(chain->rng), leaving = tree->node[v].child[side], staying = tree->node[v].child[!side];
        double high = tree->node[tree->root].height, range = high - sfabc_floor(tree, v);
        double split = sfabc_length(tree, leaving), kept = sfabc_length(tree, staying);
        sfabc_tree_exchange(tree, leaving, other);
        double low = sfabc_floor(tree, v), height = low + sfabc_uniform(chain->rng) * (high - low);
        if (!(height > low && height < high)) {
            sfabc_decide(chain, -1, SFABC_NOTHING, -HUGE_VAL);
            return;
        }
        sfabc_tree_shift(tree, v, height);
        tree->node[v].stale = 1;
        log_ratio += log((high - low) / range) + sfabc_set_length(now, other, whole);
        log_ratio += sfabc_set_length(now, staying, kept);
        other = leaving;
        whole = split;
    }
    log_ratio += sfabc_set_length(now, v, u * whole);
    log_ratio += sfabc_set_length(now, other, (1 - u) * whole);
    sfabc_decide(chain, -1, SFABC_NOTHING, log_ratio);
}

static void move_spread(sfabc_chain *chain)
{
    double deviation = total_deviation(&chain->now.tree);
    int inside = sfabc_nudge(chain, SFABC_SPREAD, sfabc_begin(chain, SFABC_SPREAD));
    double log_ratio = log_rates(&chain->now, deviation) - log_rates(&chain->saved, deviation);
    sfabc_decide(chain, SFABC_SPREAD, SFABC_NOTHING, inside ? log_ratio : -HUGE_VAL);
}

/* Where the data say little the rates pin the spread, so this scales it and their logarithms together. */
static void move_spread_and_rates(sfabc_chain *chain)
{
    sfabc_tree *tree = &chain->now.tree;
    double step = sfabc_begin(chain, SFABC_RATES_AND_SPREAD), factor = exp(step), log_ratio = -HUGE_VAL;
    if (sfabc_nudge(chain, SFABC_SPREAD, step)) {
        log_ratio = tree->nodes * step - log_rates(&chain->saved, total_deviation(tree));
        for (int v = 0; v < tree->nodes; v++)
            tree->node[v].rate = pow(tree->node[v].rate, factor);
        log_ratio += log_rates(&chain->now, total_deviation(tree));
    }
    sfabc_decide(chain, SFABC_RATES_AND_SPREAD, SFABC_EVERYTHING, log_ratio);
}

void sfabc_relax(sfabc_chain *chain)
{
    sfabc_state *now = &chain->now;
    for (int round = 0; round < ROUNDS; round++) {
        double shape = sfabc_rate_shape(now);
        now->tree.node[now->tree.root].rate = sfabc_gamma(chain->rng, shape) / shape;
        for (int v = now->tree.tips; v < now->tree.nodes; v++)
            trade_height(chain, v);
        trade_root(chain, 0);
        trade_root(chain, 1);
        trade_times(chain);
        if (sfabc_is_free(chain, SFABC_MU))
            trade_mu(chain);
        move_spread(chain);
        sfabc_move_size(chain);
    }
    now->log_likelihood = sfabc_prune(&chain->pruning, &now->model, &now->tree, 0);
    move_spread_and_rates(chain);
}
