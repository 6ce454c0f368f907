#include "tree.h"

#include <string.h>

int sfabc_tree_init(sfabc_tree *tree, int tips)
{
    int nodes = 2 * tips - 1;
    *tree = (sfabc_tree){.tips = tips, .nodes = nodes, .root = nodes - 1, .mu = 1};
    tree->node = malloc((size_t)nodes * sizeof *tree->node);
    tree->event = malloc((size_t)nodes * sizeof *tree->event);
    if (!tree->node || !tree->event)
        return SFABC_NO_MEMORY;
    for (int v = 0; v < nodes; v++) {
        tree->node[v] = (sfabc_node){.rate = 1, .parent = -1, .child = {-1, -1}, .rank = v, .stale = v >= tips};
        tree->event[v] = (sfabc_event){.node = v};
    }
    return 0;
}

void sfabc_tree_free(sfabc_tree *tree)
{
    free(tree->node);
    free(tree->event);
}

void sfabc_tree_copy(sfabc_tree *to, const sfabc_tree *from)
{
    to->root = from->root;
    to->mu = from->mu;
    to->area = from->area;
    memcpy(to->node, from->node, (size_t)from->nodes * sizeof *from->node);
    memcpy(to->event, from->event, (size_t)from->nodes * sizeof *from->event);
}

/* By insertion, since a move leaves the events nearly in order. */
void sfabc_tree_sort(sfabc_tree *tree)
{
    sfabc_node *node = tree->node;
    sfabc_event *event = tree->event;
    for (int i = 1; i < tree->nodes; i++) {
        int v = event[i].node, j = i;
        for (; j && node[event[j - 1].node].height > node[v].height; j--)
            event[j].node = event[j - 1].node;
        event[j].node = v;
    }
    double area = 0, last = 0;
    for (int i = 0, lineages = 0; i < tree->nodes; i++) {
        int v = event[i].node;
        area += 0.5 * lineages * (lineages - 1) * (node[v].height - last);
        last = node[v].height;
        event[i].lineages = lineages += v < tree->tips ? 1 : -1;
        node[v].rank = i;
    }
    tree->area = area;
}

/* Putting off a merger that leaves k lineages adds k pairs for that time. */
double sfabc_tree_shift(sfabc_tree *tree, int v, double height)
{
    sfabc_node *node = tree->node;
    sfabc_event *event = tree->event;
    int i = node[v].rank;
    double at = node[v].height, change = 0;
    for (; i + 1 < tree->nodes && node[event[i + 1].node].height < height; i++) {
        int passed = event[i + 1].node;
        change += event[i].lineages * (node[passed].height - at);
        at = node[passed].height;
        event[i] = (sfabc_event){passed, event[i + 1].lineages + 1};
        node[passed].rank = i;
    }
    for (; i > 1 && node[event[i - 1].node].height > height; i--) {
        int passed = event[i - 1].node;
        change += event[i].lineages * (node[passed].height - at);
        at = node[passed].height;
        event[i].node = passed;
        event[i - 1].lineages = event[i - 2].lineages - 1;
        node[passed].rank = i;
    }
    change += event[i].lineages * (height - at);
    event[i].node = v;
    node[v].rank = i;
    node[v].height = height;
    tree->area += change;
    return change;
}

int sfabc_tree_stretch(sfabc_tree *tree, const sfabc_tree *before, double factor)
{
    for (int i = 0; i < tree->nodes; i++) {
        int v = tree->event[i].node;
        if (v < tree->tips)
            continue;
        double base = sfabc_floor(tree, v);
        tree->node[v].height = base + factor * (before->node[v].height - sfabc_floor(before, v));
        if (!(tree->node[v].height > base))
            return 0;
    }
    sfabc_tree_sort(tree);
    return 1;
}

void sfabc_tree_replace(sfabc_tree *tree, int from, int to)
{
    int parent = tree->node[to].parent = tree->node[from].parent;
    if (parent < 0)
        tree->root = to;
    else
        tree->node[parent].child[tree->node[parent].child[1] == from] = to;
}

void sfabc_tree_exchange(sfabc_tree *tree, int a, int b)
{
    int parent = tree->node[b].parent;
    sfabc_tree_replace(tree, a, b);
    tree->node[parent].child[tree->node[parent].child[1] == b] = a;
    tree->node[a].parent = parent;
}

/* Of the events up to an inner node's, (rank + 1 - lineages) / 2 are mergers. */
static int exported(const sfabc_tree *tree, int v)
{
    if (v < tree->tips)
        return v;
    int rank = tree->node[v].rank;
    return tree->tips - 1 + (rank + 1 - tree->event[rank].lineages) / 2;
}

void sfabc_tree_export(const sfabc_tree *tree, int *parent, double *height, double *length)
{
    for (int v = 0; v < tree->nodes; v++) {
        int i = exported(tree, v);
        parent[i] = exported(tree, tree->node[v].parent);
        height[i] = tree->node[v].height;
        length[i] = v == tree->root ? 0 : sfabc_length(tree, v);
    }
}
