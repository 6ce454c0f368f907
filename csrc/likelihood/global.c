/* Moves of the parameters, and of more of the tree than one node. */
#include "moves.h"

/* Cuts off a subtree and walks its point of attachment a random distance along the rest of the tree, with a fair coin
 * at each fork. The way back is as likely, so there is no Hastings factor. */
void sfabc_move_subtree(sfabc_chain *chain)
{
    sfabc_tree *tree = &chain->now.tree;
    sfabc_node *node = tree->node;
    sfabc_rng *rng = chain->rng;
    int v = (int)sfabc_below(rng, (uint32_t)tree->nodes), joint = node[v].parent;
    if (joint < 0)
        return;
    double left = 2 * chain->now.value[SFABC_SIZE] * pow(tree->tips, -sfabc_uniform(rng)), height = node[joint].height;
    int sibling = sfabc_sibling(tree, v), branch = sibling, rising = sfabc_coin(rng);
    while (rising) {
        int from = branch == sibling ? joint : branch, fork = node[from].parent;
        if (fork < 0 || height + left < node[fork].height)
            break;
        left -= node[fork].height - height;
        height = node[fork].height;
        rising = sfabc_coin(rng);
        branch = rising ? fork : sfabc_sibling(tree, from);
    }
    height += rising ? left : -left;
    while (height <= node[branch].height && branch >= tree->tips)
        branch = node[branch].child[sfabc_coin(rng)];
    int above = node[branch].parent;
    if (branch == sibling || height <= node[branch].height || height <= node[v].height
        || (above >= 0 && height >= node[above].height))
        return;

    sfabc_state_copy(&chain->saved, &chain->now);
    if (node[joint].parent >= 0)
        node[node[joint].parent].stale = 1;
    sfabc_tree_replace(tree, joint, sibling);
    sfabc_tree_replace(tree, branch, joint);
    node[joint].child[node[joint].child[0] == v] = branch;
    node[branch].parent = joint;
    node[joint].stale = 1;
    if (branch == chain->saved.tree.root)
        node[branch].stale = 1; /* the root had no partial */
    sfabc_tree_shift(tree, joint, height);
    sfabc_decide(chain, -1, SFABC_STALE_NODES, 0);
}

/* Under the prior 1 / N the tree makes N an inverse gamma variable. That draw is the proposal for any other prior,
 * and a random walk follows in case the prior is much the narrower. */
void sfabc_move_size(sfabc_chain *chain)
{
    sfabc_state *now = &chain->now;
    const sfabc_prior *prior = chain->problem->prior + SFABC_SIZE;
    double x = now->x[SFABC_SIZE], size = now->value[SFABC_SIZE];
    double drawn = now->tree.area / sfabc_gamma(chain->rng, now->tree.tips - 1), y = log(drawn);
    if (sfabc_accept(chain->rng, sfabc_log_prior(prior, y, drawn) - sfabc_log_prior(prior, x, size)))
        sfabc_nudge(chain, SFABC_SIZE, y - x);
    sfabc_move_parameter(chain, SFABC_SIZE);
}

void sfabc_move_parameter(sfabc_chain *chain, int parameter)
{
    if (sfabc_is_free(chain, parameter)) {
        int inside = sfabc_nudge(chain, parameter, sfabc_begin(chain, parameter));
        sfabc_decide(chain, parameter, parameter == SFABC_SIZE ? SFABC_NOTHING : SFABC_EVERYTHING, inside ? 0 : -HUGE_VAL);
    }
}

void sfabc_move_scale(sfabc_chain *chain, int move)
{
    double step = sfabc_begin(chain, move);
    int inside = move == SFABC_STRETCH || sfabc_nudge(chain, SFABC_MU, -step);
    sfabc_decide(chain, move, SFABC_EVERYTHING, inside ? sfabc_stretch(chain, step) : -HUGE_VAL);
}
