/* Both fits take the steps of the EM algorithm. With W sites, a branch of length l holds about
 * k = l W + d log L / d log l substitutions. The next lengths maximise the Poisson likelihood of those counts,
 * sum(k log l - W l), whose slope is that of log L. Heights are in substitutions per site. */
#include "ratio.h"

#include "cluster.h"
#include "pruning.h"

#define BARRIER 0.003 /* added to each count, which keeps every length above 0 */
#define TOLERANCE 0.003
#define NUDGE 1e-4

typedef struct {
    double count;
    int depth, next; /* the next node in preorder */
    double wish, slack; /* Newton's step for this branch alone, and the inverse of its curvature */
    double change, per_rate, variance; /* the best step for the node given those below: change + per_rate x rate's */
} branch;

typedef struct {
    const sfabc_alignment *data;
    const sfabc_model *model;
    sfabc_tree tree;
    sfabc_pruning pruning;
    branch *branch;
    double rate; /* substitutions per site and unit of the tips' ages */
    int dated;
} fit;

static double count_substitutions(fit *f)
{
    sfabc_tree *tree = &f->tree;
    double log_likelihood = sfabc_prune(&f->pruning, f->model, tree, 1);
    f->branch[tree->root].next = -1;
    for (int v = tree->root; v >= 0; v = f->branch[v].next) {
        int depth = f->branch[v].depth;
        if (depth)
            sfabc_look_up(&f->pruning, f->model, tree, v, depth, f->pruning.above + depth);
        for (int side = 0; side < 2; side++) {
            int child = tree->node[v].child[side];
            double rate = tree->node[child].rate, expected = sfabc_length(tree, child) * f->pruning.sites;
            tree->node[child].rate *= 1 + NUDGE;
            double nudged = sfabc_likelihood_at(&f->pruning, f->model, tree, v, f->pruning.above + depth);
            tree->node[child].rate = rate;
            f->branch[child].count = fmax(expected + (nudged - log_likelihood) / NUDGE, 0.1 * expected) + BARRIER;
            if (child >= tree->tips) {
                f->branch[child].depth = depth + 1;
                f->branch[child].next = f->branch[v].next;
                f->branch[v].next = child;
            }
        }
    }
    return log_likelihood;
}

/* Newton's equations on a tree are solved like independent contrasts, up and then down. Nodes are numbered with
 * children first. Leaves each node's step in `change`, and returns the rate's. */
static double solve(fit *f)
{
    const sfabc_tree *tree = &f->tree;
    double slope = BARRIER / f->rate, curvature = slope / f->rate;
    for (int v = 0; v < tree->nodes; v++) {
        branch *b = f->branch + v;
        if (v != tree->root) {
            double length = sfabc_duration(tree, v);
            b->slack = length * length / b->count;
            b->wish = length - f->pruning.sites * b->slack;
        }
        if (v < tree->tips) {
            b->change = b->variance = 0;
            b->per_rate = f->data->age[v];
            continue;
        }
        const branch *x = f->branch + tree->node[v].child[0], *y = f->branch + tree->node[v].child[1];
        double variance = x->variance + x->slack + y->variance + y->slack, share = (x->variance + x->slack) / variance;
        double contrast = y->change + y->wish - x->change - x->wish, lever = y->per_rate - x->per_rate;
        slope -= contrast * lever / variance;
        curvature += lever * lever / variance;
        b->change = x->change + x->wish + share * contrast;
        b->per_rate = x->per_rate + share * lever;
        b->variance = share * (y->variance + y->slack);
    }
    double rate_change = f->dated ? slope / curvature : 0;
    for (int v = tree->nodes - 1; v >= 0; v--) {
        branch *b = f->branch + v;
        b->change += b->per_rate * rate_change;
        if (v != tree->root)
            b->change += (f->branch[tree->node[v].parent].change - b->wish - b->change) * b->variance
                         / (b->variance + b->slack);
    }
    return rate_change;
}

static void fit_clock(fit *f)
{
    sfabc_tree *tree = &f->tree;
    for (int round = 0; round < 200; round++) {
        double rate_change = solve(f), shrink = fmax(-rate_change / f->rate, 0), gain = 0;
        for (int v = 0; v < tree->root; v++) {
            double change = f->branch[tree->node[v].parent].change - f->branch[v].change;
            shrink = fmax(shrink, -change / sfabc_duration(tree, v));
            gain += change * change / f->branch[v].slack;
        }
        double step = shrink > 0.7 ? 0.7 / shrink : 1;
        f->rate += step * rate_change;
        for (int v = 0; v < tree->nodes; v++) {
            double *height = &tree->node[v].height;
            *height += step * f->branch[v].change;
            if (v >= tree->tips)
                *height = fmax(*height, sfabc_floor(tree, v) * (1 + 1e-12));
        }
        if (gain < BARRIER / 10)
            break;
    }
}

static void fit_free(fit *f)
{
    for (int v = 0; v < f->tree.root; v++)
        f->tree.node[v].rate = f->branch[v].count / f->pruning.sites / sfabc_duration(&f->tree, v);
}

static double climb(fit *f, void (*improve)(fit *))
{
    double best = count_substitutions(f);
    for (int round = 0; round < 200; round++) {
        improve(f);
        double last = best;
        best = fmax(best, count_substitutions(f));
        if (round && best - last < TOLERANCE)
            break;
    }
    return best;
}

int sfabc_clock_ratio(const sfabc_alignment *data, const sfabc_model *model, double mu, double log_likelihood[2],
                      int *parent, double *height, double *length)
{
    fit f = {.data = data, .model = model, .rate = mu};
    sfabc_rng rng;
    int status = SFABC_NO_MEMORY;
    sfabc_rng_seed(&rng, 0, 0);
    f.branch = calloc(2 * (size_t)data->tips, sizeof *f.branch);
    if (!f.branch || sfabc_tree_init(&f.tree, data->tips) || sfabc_pruning_init(&f.pruning, data, model->categories))
        goto out;
    f.tree.mu = mu;
    if (sfabc_cluster(&f.tree, data, 0, &rng))
        goto out;
    f.tree.mu = 1;
    for (int v = 0; v < f.tree.nodes; v++) {
        f.tree.node[v].height *= mu;
        f.dated |= v < data->tips && data->age[v] > 0;
    }
    log_likelihood[0] = climb(&f, fit_clock);
    log_likelihood[1] = climb(&f, fit_free);
    sfabc_tree_sort(&f.tree);
    sfabc_tree_export(&f.tree, parent, height, length);
    status = 0;
out:
    free(f.branch);
    sfabc_tree_free(&f.tree);
    sfabc_pruning_free(&f.pruning);
    return status;
}
