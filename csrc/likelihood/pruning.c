#include "pruning.h"

#define ALIGNMENT 32

/* Rows for a tip, or for no data at all if `bases` is NULL. */
static sfabc_partial observe(double **next, const uint8_t *bases, size_t patterns, size_t width)
{
    double *rows = *next;
    for (size_t p = 0; p < width; p++) {
        size_t seen = bases && p < patterns ? bases[p] : 4;
        rows[p] = 0;
        for (size_t base = 0; base < 4; base++)
            rows[(1 + base) * width + p] = seen == base || seen > 3;
    }
    *next += 5 * width;
    return (sfabc_partial){rows, 0, 0};
}

static sfabc_partial reserve(double **next, size_t rows, size_t width)
{
    *next += rows * width;
    return (sfabc_partial){*next - rows * width, 4 * width, 0};
}

int sfabc_pruning_init(sfabc_pruning *pruning, const sfabc_alignment *data, int categories)
{
    size_t tips = (size_t)data->tips, patterns = (size_t)data->patterns, rows = 1 + 4 * (size_t)categories;
    size_t width = (patterns + SFABC_WIDTH_STEP - 1) / SFABC_WIDTH_STEP * SFABC_WIDTH_STEP;
    size_t all_rows = 2 + 5 * (tips + 1) + 3 * tips * rows;
    *pruning = (sfabc_pruning){0};
    if (width > SIZE_MAX / 2 / sizeof(double) / all_rows)
        return SFABC_NO_MEMORY;
    pruning->memory = malloc(all_rows * width * sizeof(double) + ALIGNMENT);
    pruning->below = malloc(4 * tips * sizeof *pruning->below);
    pruning->above = malloc(tips * sizeof *pruning->above);
    if (!pruning->memory || !pruning->below || !pruning->above)
        return SFABC_NO_MEMORY;
    double *next = (double *)((char *)pruning->memory + (ALIGNMENT - (uintptr_t)pruning->memory % ALIGNMENT));
    pruning->columns = (sfabc_columns){width, next, next + width};
    for (size_t p = 0; p < width; p++)
        pruning->sites += next[p] = p < patterns ? data->weight[p] : 0;
    next += 2 * width;
    for (size_t v = 0; v < tips; v++)
        pruning->below[2 * v] = observe(&next, data->bases + v * patterns, patterns, width);
    for (size_t i = 2 * tips; i < 4 * tips - 2; i++)
        pruning->below[i] = reserve(&next, rows, width);
    pruning->spare = reserve(&next, rows, width);
    pruning->above[0] = observe(&next, NULL, patterns, width);
    for (size_t depth = 1; depth < tips; depth++)
        pruning->above[depth] = reserve(&next, rows, width);
    return 0;
}

void sfabc_pruning_free(sfabc_pruning *pruning)
{
    free(pruning->memory);
    free(pruning->below);
    free(pruning->above);
}

static sfabc_arm down_to(const sfabc_pruning *pruning, const sfabc_tree *tree, int v)
{
    return (sfabc_arm){pruning->below + 2 * v + tree->node[v].side, sfabc_length(tree, v)};
}

/* The root sees no data above it, so any length will do there. */
static sfabc_arm up_from(const sfabc_tree *tree, int v, const sfabc_partial *view)
{
    return (sfabc_arm){view, v == tree->root ? 1 : sfabc_length(tree, v)};
}

void sfabc_look_down(sfabc_pruning *pruning, const sfabc_model *model, const sfabc_tree *tree, int v)
{
    const sfabc_node *node = tree->node + v;
    sfabc_arm arm[2] = {down_to(pruning, tree, node->child[0]), down_to(pruning, tree, node->child[1])};
    if (v != tree->root)
        sfabc_join(&pruning->columns, model, arm, pruning->below + 2 * v + node->side);
}

void sfabc_look_up(sfabc_pruning *pruning, const sfabc_model *model, const sfabc_tree *tree, int v, int depth,
                   sfabc_partial *view)
{
    sfabc_arm arm[2] = {up_from(tree, tree->node[v].parent, pruning->above + depth - 1),
                        down_to(pruning, tree, sfabc_sibling(tree, v))};
    sfabc_join(&pruning->columns, model, arm, view);
}

double sfabc_likelihood_at(sfabc_pruning *pruning, const sfabc_model *model, const sfabc_tree *tree, int v,
                           const sfabc_partial *view)
{
    const int *child = tree->node[v].child;
    sfabc_arm arm[3] = {up_from(tree, v, view), down_to(pruning, tree, child[0]), down_to(pruning, tree, child[1])};
    return sfabc_meet(&pruning->columns, model, arm);
}

/* Depth first, so that a partial is still in the cache when its parent needs it. */
double sfabc_prune(sfabc_pruning *pruning, const sfabc_model *model, sfabc_tree *tree, int all)
{
    sfabc_node *node = tree->node;
    for (int v = tree->tips; v < tree->nodes; v++) {
        node[v].stale |= (unsigned char)all;
        for (int u = v; node[u].stale && u != tree->root && !node[node[u].parent].stale; u = node[u].parent)
            node[node[u].parent].stale = 1;
    }
    for (int v = tree->root; v >= 0;) {
        const int *child = node[v].child;
        if (node[child[0]].stale || node[child[1]].stale) {
            v = child[!node[child[0]].stale];
            continue;
        }
        node[v].stale = 0;
        node[v].side ^= 1;
        sfabc_look_down(pruning, model, tree, v);
        v = node[v].parent;
    }
    return sfabc_likelihood_at(pruning, model, tree, tree->root, pruning->above);
}
