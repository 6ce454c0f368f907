/* A cursor walks round the tree and carries the likelihood of the data above it, so that a move at any node costs the
 * same few operations, however deep the node lies.
 *
 * A scan whose order depends on the topology it changes would bias the chain. Here the cursor is part of the state:
 * a node and one of three phases, uniform over all of them. It starts at random, each step permutes its values, each
 * move is reversible with the cursor held still, and the number of steps is fixed. */
#include "moves.h"

enum { TO_LEFT, TO_RIGHT, TO_PARENT };

static int judge(sfabc_chain *chain, int v, const sfabc_partial *view, double log_ratio)
{
    sfabc_state *now = &chain->now;
    double proposed = sfabc_likelihood_at(&chain->pruning, &now->model, &now->tree, v, view);
    if (!sfabc_accept(chain->rng, log_ratio + chain->level->power * (proposed - now->log_likelihood)))
        return 0;
    now->log_likelihood = proposed;
    return 1;
}

/* The change in the coalescent's log density. */
static double shift(sfabc_state *state, int v, double height)
{
    return -sfabc_tree_shift(&state->tree, v, height) / state->value[SFABC_SIZE];
}

static void move_root(sfabc_chain *chain, int v)
{
    sfabc_tree *tree = &chain->now.tree;
    double old = tree->node[v].height, base = sfabc_floor(tree, v), step = sfabc_step(chain, SFABC_ROOT);
    double height = base + (old - base) * exp(step);
    if (!(height > base))
        return;
    double log_ratio = step + shift(&chain->now, v, height);
    int accepted = !sfabc_too_deep(tree) && judge(chain, v, chain->pruning.above, log_ratio);
    if (!accepted)
        sfabc_tree_shift(tree, v, old);
    sfabc_tune(chain, SFABC_ROOT, accepted);
}

/* With m substitutions expected between the bounds, the data place a node to about 1 / sqrt(m) of that range, or to
 * 1 / m where it lies against a bound. */
static void move_height(sfabc_chain *chain, int v, int depth)
{
    sfabc_tree *tree = &chain->now.tree;
    double old = tree->node[v].height, low = sfabc_floor(tree, v), high = tree->node[tree->node[v].parent].height;
    double m = (high - low) * tree->mu * chain->pruning.sites * chain->level->power, u = sfabc_uniform(chain->rng);
    double window = sfabc_below(chain->rng, 4) ? 2 / sqrt(m) : 4 / m, height = low + u * (high - low);
    if (window < 1) {
        height = old + (u - 0.5) * window * (high - low);
        height = height < low ? 2 * low - height : height > high ? 2 * high - height : height;
    }
    if (height > low && height < high && !judge(chain, v, chain->pruning.above + depth, shift(&chain->now, v, height)))
        sfabc_tree_shift(tree, v, old);
}

/* Swaps one of v's children with v's sibling, and draws v's height anew. */
static void move_neighbour(sfabc_chain *chain, int v, int depth)
{
    sfabc_state *now = &chain->now;
    sfabc_tree *tree = &now->tree;
    sfabc_pruning *pruning = &chain->pruning;
    int side = sfabc_coin(chain->rng), near[4] = {tree->node[v].child[side], sfabc_sibling(tree, v), v,
                                                  tree->node[v].child[!side]};
    int keep_lengths = chain->problem->relaxed && sfabc_coin(chain->rng);
    double old = tree->node[v].height, high = tree->node[tree->node[v].parent].height, rate[4], length[4];
    double low = fmax(tree->node[near[1]].height, tree->node[near[3]].height);
    double height = low + sfabc_uniform(chain->rng) * (high - low);
    if (!(height > low && height < high))
        return;
    for (int i = 0; i < 4; i++) {
        rate[i] = tree->node[near[i]].rate;
        length[i] = sfabc_length(tree, near[i]);
    }
    double log_ratio = log((high - low) / (high - sfabc_floor(tree, v))) + shift(now, v, height);
    sfabc_tree_exchange(tree, near[0], near[1]);
    for (int i = 0; keep_lengths && i < 4; i++)
        log_ratio += sfabc_set_length(now, near[i], length[i]);
    sfabc_look_up(pruning, &now->model, tree, v, depth, &pruning->spare);
    if (judge(chain, v, &pruning->spare, log_ratio)) {
        sfabc_partial view = pruning->spare;
        pruning->spare = pruning->above[depth];
        pruning->above[depth] = view;
        return;
    }
    sfabc_tree_exchange(tree, near[0], near[1]);
    sfabc_tree_shift(tree, v, old);
    for (int i = 0; i < 4; i++)
        tree->node[near[i]].rate = rate[i];
}

/* A draw from the prior reaches rates near 0 and returns from them; a random walk suits branches rich in data. */
static void move_rate(sfabc_chain *chain, int v, int depth, int side)
{
    sfabc_tree *tree = &chain->now.tree;
    int child = tree->node[v].child[side];
    double *rate = &tree->node[child].rate, old = *rate, shape = sfabc_rate_shape(&chain->now), log_ratio = 0;
    if (sfabc_coin(chain->rng)) {
        *rate = sfabc_gamma(chain->rng, shape) / shape;
    } else {
        double m = sfabc_duration(tree, child) * tree->mu * chain->pruning.sites * chain->level->power;
        double step = 2 * sfabc_normal(chain->rng) / sqrt(shape + m);
        *rate *= exp(step);
        log_ratio = shape * (step - (*rate - old));
    }
    if (!(*rate > 0) || !judge(chain, v, chain->pruning.above + depth, log_ratio))
        *rate = old;
}

static void visit(sfabc_chain *chain, int v, int depth)
{
    if (depth) {
        move_neighbour(chain, v, depth);
        move_height(chain, v, depth);
    } else {
        move_root(chain, v);
    }
    for (int side = 0; chain->problem->relaxed && side < 2; side++)
        move_rate(chain, v, depth, side);
}

/* Computes the views upwards from the root down to v, and returns v's depth. */
static int descend(sfabc_chain *chain, int v)
{
    const sfabc_tree *tree = &chain->now.tree;
    sfabc_event *path = chain->saved.tree.event; /* free between moves */
    int depth = 0;
    for (; v != tree->root; v = tree->node[v].parent)
        path[depth++].node = v;
    for (int d = 1; d <= depth; d++)
        sfabc_look_up(&chain->pruning, &chain->now.model, tree, path[depth - d].node, d, chain->pruning.above + d);
    return depth;
}

void sfabc_tour(sfabc_chain *chain)
{
    sfabc_tree *tree = &chain->now.tree;
    const sfabc_model *model = &chain->now.model;
    sfabc_pruning *pruning = &chain->pruning;
    int inner = tree->tips - 1, v = tree->tips + (int)sfabc_below(chain->rng, (uint32_t)inner);
    int phase = (int)sfabc_below(chain->rng, 3), depth = descend(chain, v);
    for (int step = 0; step < 3 * inner; step++) {
        if (phase == TO_LEFT)
            visit(chain, v, depth);
        if (phase != TO_PARENT) {
            int child = tree->node[v].child[phase++];
            if (child >= tree->tips) {
                v = child;
                phase = TO_LEFT;
                depth++;
                sfabc_look_up(pruning, model, tree, v, depth, pruning->above + depth);
            }
        } else if (depth) {
            int parent = tree->node[v].parent;
            sfabc_look_down(pruning, model, tree, v);
            phase = tree->node[parent].child[0] == v ? TO_RIGHT : TO_PARENT;
            v = parent;
            depth--;
        } else {
            phase = TO_LEFT;
        }
    }
    for (; v != tree->root; v = tree->node[v].parent)
        sfabc_look_down(pruning, model, tree, v);
    sfabc_tree_sort(tree); /* clears the area of rounding errors */
}
