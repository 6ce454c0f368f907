#include "cluster.h"

/* Jukes and Cantor's distance. The hundredth of a difference keeps it above 0, so that noise can break ties. */
static double distance(const sfabc_alignment *data, int i, int j, double noise, sfabc_rng *rng)
{
    const uint8_t *x = data->bases + (size_t)i * data->patterns, *y = data->bases + (size_t)j * data->patterns;
    double sites = 1, differences = 0.01;
    for (int p = 0; p < data->patterns; p++) {
        int seen = (x[p] | y[p]) < 4;
        sites += seen * data->weight[p];
        differences += (seen & (x[p] != y[p])) * data->weight[p];
    }
    differences *= exp(noise * (2 * sfabc_uniform(rng) - 1) / sqrt(1 + differences));
    return -0.75 * log1p(-fmin(differences / sites, 0.7) / 0.75);
}

/* Follows a chain of nearest neighbours until two clusters are each other's, which takes quadratic time in all. */
int sfabc_cluster(sfabc_tree *tree, const sfabc_alignment *data, double noise, sfabc_rng *rng)
{
    size_t n = (size_t)tree->tips, links = 0;
    double *meeting = malloc(n * n * sizeof *meeting), gap = 0.01 / tree->mu, sites = 1;
    struct {
        int node, size;
        size_t link;
    } *slot = malloc(n * sizeof *slot);
    int status = SFABC_NO_MEMORY;
    if (!meeting || !slot)
        goto out;
    for (int p = 0; p < data->patterns; p++)
        sites += data->weight[p];
    for (int i = 0; i < tree->tips; i++) {
        slot[i].node = i;
        slot[i].size = 1;
        tree->node[i].height = data->age[i];
        for (int j = 0; j < i; j++)
            meeting[i * n + j] = meeting[j * n + i]
                = (distance(data, i, j, noise, rng) / tree->mu + data->age[i] + data->age[j]) / 2;
    }
    for (int v = tree->tips; v < tree->nodes;) {
        if (!links)
            slot[links++].link = 0; /* a merged cluster takes the lower slot, so slot 0 is always in use */
        size_t a = slot[links - 1].link, previous = links > 1 ? slot[links - 2].link : n, b = previous;
        for (size_t j = 0; j < n; j++)
            if (slot[j].size && j != a && (b == n || meeting[a * n + j] < meeting[a * n + b]))
                b = j;
        if (b != previous) {
            slot[links++].link = b;
            continue;
        }
        links -= 2;
        size_t kept = a < b ? a : b, dropped = a + b - kept;
        sfabc_node *node = tree->node + v;
        node->child[0] = slot[a].node;
        node->child[1] = slot[b].node;
        tree->node[slot[a].node].parent = tree->node[slot[b].node].parent = v;
        node->height = fmax(meeting[a * n + b], sfabc_floor(tree, v) * (1 + 1e-9) + gap / sites);
        int size = slot[a].size + slot[b].size;
        for (size_t j = 0; j < n; j++)
            if (slot[j].size && j != a && j != b) {
                /* Written so that rounding cannot put the mean under both terms, which would break the chain. */
                double x = meeting[a * n + j], y = meeting[b * n + j];
                meeting[kept * n + j] = meeting[j * n + kept] = fmax(x + (y - x) * slot[b].size / size, fmin(x, y));
            }
        slot[kept].node = v++;
        slot[kept].size = size;
        slot[dropped].size = 0;
    }
    sfabc_tree_sort(tree);
    status = 0;
out:
    free(meeting);
    free(slot);
    return status;
}
