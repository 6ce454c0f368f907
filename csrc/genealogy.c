#include "genealogy.h"

/* When samples are so close in time that a large pool has no time to shrink, it is taken to be this large. */
#define MAX_FOLLOWED 5000

int sfabc_tree_reserve(sfabc_tree *tree, int32_t nodes, int32_t pools)
{
    sfabc_buffer *memory = tree->memory;
    size_t n = (size_t)nodes;
    tree->stride = (pools + 3) / 4 * 4;
    int ok = (tree->parent = sfabc_reserve(memory++, n, sizeof(int32_t)))
             && (tree->height = sfabc_reserve(memory++, n, sizeof(double)))
             && (tree->below = sfabc_reserve(memory++, n * tree->stride, sizeof(float)))
             && (tree->node = sfabc_reserve(memory++, n, sizeof(int32_t)))
             && (tree->end = sfabc_reserve(memory++, n, sizeof(int32_t)))
             && (tree->length = sfabc_reserve(memory++, n, sizeof(double)))
             && (tree->size = sfabc_reserve(memory++, n, sizeof(int32_t)))
             && (tree->place = sfabc_reserve(memory++, n, sizeof(int32_t)))
             && (tree->active = sfabc_reserve(memory++, n, sizeof(int32_t)))
             && (tree->bits = sfabc_reserve(memory++, 2 * n, sizeof(uint32_t)))
             && (tree->waits = sfabc_reserve(memory++, 2 * n, sizeof(float)));
    return ok ? 0 : SFABC_NO_MEMORY;
}

void sfabc_tree_free(sfabc_tree *tree)
{
    SFABC_RELEASE(tree->memory);
}

/* Adds `count` lineages of one genome each to the `lineages` that are active. */
SFABC_INLINE void add_tips(sfabc_tree *tree, int32_t lineages, int32_t count, int32_t pool, double clock)
{
    int32_t first = tree->nodes, stride = tree->stride;
    float *below = tree->below + (size_t)first * stride;
    memset(below, 0, (size_t)count * stride * sizeof(float));
    for (int32_t i = 0; i < count; i++) {
        below[(size_t)i * stride + pool] = 1;
        tree->height[first + i] = clock;
        tree->active[lineages + i] = first + i;
    }
    tree->nodes += count;
}

/* Merges random pairs from `clock` until `stop`, both in units of N. Returns the lineages that are left. */
SFABC_INLINE int32_t coalesce(sfabc_tree *tree, int32_t k, double clock, double stop, sfabc_rng *rng)
{
    if (k < 2)
        return k;
    int32_t *restrict active = tree->active, *restrict parent = tree->parent;
    double *restrict height = tree->height;
    float *waits = tree->waits, *below = tree->below;
    const uint32_t *bits = tree->bits;
    size_t stride = (size_t)tree->stride;
    int32_t next = tree->nodes;

    sfabc_fill_exponential(rng, waits, (size_t)k - 1);
    sfabc_fill_bits(rng, tree->bits, 2 * (size_t)k - 2);
    for (int32_t i = 0; i < k - 1; i++)
        waits[i] *= 2 / ((float)(i + 2) * (float)(i + 1));

    for (; k > 1 && (clock += waits[k - 2]) < stop; k--, next++, bits += 2) {
        uint32_t i = sfabc_scale(bits[0], (uint32_t)k), j = sfabc_scale(bits[1], (uint32_t)k - 1);
        int32_t left = active[i];
        active[i] = active[k - 1];
        int32_t right = active[j];
        active[j] = parent[left] = parent[right] = next;
        height[next] = clock;
        size_t pool = 0;
        do {
            float a[4], b[4];
            memcpy(a, below + left * stride + pool, sizeof a);
            memcpy(b, below + right * stride + pool, sizeof b);
            for (int lane = 0; lane < 4; lane++)
                a[lane] += b[lane];
            memcpy(below + next * stride + pool, a, sizeof a);
        } while ((pool += 4) < stride);
    }
    tree->nodes = next;
    return k;
}

/* Enters a large pool at the later `clock`, when it and the k lineages of later samples are down to `total`.
 *
 * The mutations skipped are too rare to pass the frequency floor. Kingman's partitions are uniform compositions, so
 * a new ancestor stands for 1 + G genomes, with G geometric, and an old lineage in which j have merged takes in j + 1
 * such G. The pool's size comes out near `genomes`, and the counts are exact for that size. */
static int32_t add_ancestors(sfabc_tree *tree, int32_t k, int32_t genomes, int32_t total, int32_t pool, double clock,
                             sfabc_rng *rng)
{
    int32_t entered = k, first = tree->nodes, *old = memcpy(tree->place, tree->active, (size_t)k * sizeof(int32_t));
    k = coalesce(tree, k, 0, clock, rng);
    total = total > k ? total : k + 1;
    int32_t fresh = total - k, joined = tree->nodes, *taken = tree->size; /* by node */
    double mean = fmax(genomes - fresh, 1) / (total + entered);
    float scale = (float)(1 / log1p(1 / mean)), *draws = tree->waits;
    size_t stride = (size_t)tree->stride;

    sfabc_fill_exponential(rng, draws, (size_t)total + entered);
    for (int32_t i = 0; i < k; i++)
        tree->parent[tree->active[i]] = tree->nodes++;
    memset(taken + first, 0, (size_t)(tree->nodes - first) * sizeof(int32_t));
    for (int32_t i = 0; i < entered; i++)
        taken[tree->parent[old[i]]] += (int32_t)(*draws++ * scale);
    for (int32_t v = first; v < joined; v++)
        taken[tree->parent[v]] += taken[v];
    for (int32_t i = 0; i < k; i++) {
        int32_t node = joined + i;
        memcpy(tree->below + node * stride, tree->below + tree->active[i] * stride, stride * sizeof(float));
        tree->below[node * stride + pool] += (float)(taken[node] + (int32_t)(*draws++ * scale));
        tree->height[node] = clock;
        tree->active[i] = node;
    }
    float *below = tree->below + tree->nodes * stride + pool;
    add_tips(tree, k, fresh, pool, clock);
    for (int32_t i = 0; i < fresh; i++)
        below[i * stride] += (float)(int32_t)(draws[i] * scale);
    return total;
}

SFABC_VECTOR int sfabc_tree_draw(sfabc_tree *tree, const sfabc_design *design, const double *parameters,
                                 const int32_t *genomes, sfabc_rng *rng)
{
    const double *sizes = parameters + SFABC_SIZES, *rates = sizes + design->timepoints;
    double base = 0; /* the height of the timepoint in hand */
    int32_t k = 0;
    tree->nodes = 0;

    for (int32_t t = design->timepoints - 1; t >= 0; t--) {
        /* A population that was ever larger in the past need never coalesce, so decline starts at the first sample. */
        double growth = t ? parameters[SFABC_GROWTH] : fmax(parameters[SFABC_GROWTH], 0);
        double gap = t ? design->times[t] - design->times[t - 1] : INFINITY;
        double stop = (growth != 0 ? expm1(growth * gap) / growth : gap) / sizes[t];
        int32_t n = genomes[t], entering = n, first = tree->nodes;
        double clock = 0;

        /* From k lineages, 1 / k rises by 1/2 per unit of time. */
        if (design->ancestors && n > design->ancestors) {
            clock = fmin(2.0 / design->ancestors - 2.0 / (n + k), stop);
            entering = (int32_t)(1 / (1.0 / (n + k) + clock / 2) + 0.5);
            if (entering > k + MAX_FOLLOWED) {
                n = entering = MAX_FOLLOWED;
                clock = 0;
            }
        }
        if (sfabc_tree_reserve(tree, tree->nodes + 3 * k + 2 * entering + 2, design->pools))
            return SFABC_NO_MEMORY;
        if (clock > 0) {
            k = add_ancestors(tree, k, n, entering, design->pool[t], clock, rng);
        } else {
            add_tips(tree, k, n, design->pool[t], 0);
            k += n;
        }
        k = coalesce(tree, k, clock, stop, rng);

        double *height = tree->height, size = sizes[t], rate = rates[t];
        if (growth != 0)
            for (int32_t i = first; i < tree->nodes; i++)
                height[i] = base + rate * log1p(growth * size * height[i]) / growth;
        else
            for (int32_t i = first; i < tree->nodes; i++)
                height[i] = base + rate * size * height[i];
        base += rate * gap;
    }
    return 0;
}

void sfabc_tree_order(sfabc_tree *tree)
{
    const int32_t *restrict parent = tree->parent;
    const double *restrict height = tree->height;
    int32_t *restrict size = tree->size, *restrict place = tree->place;
    int32_t *restrict node = tree->node, *restrict end = tree->end;
    double *restrict length = tree->length;
    int32_t root = tree->nodes - 1;

    for (int32_t v = 0; v <= root; v++)
        size[v] = 1;
    for (int32_t v = 0; v < root; v++) {
        place[v] = size[parent[v]]; /* for now, counted from the parent */
        size[parent[v]] += size[v];
    }
    place[root] = 0;
    node[0] = root;
    end[0] = tree->nodes;
    double total = length[0] = 0;
    for (int32_t v = root - 1; v >= 0; v--)
        place[v] += place[parent[v]];
    for (int32_t v = 0; v < root; v++) {
        int32_t i = place[v];
        node[i] = v;
        end[i] = i + size[v];
        total += length[i] = height[parent[v]] - height[v];
    }
    tree->total = total;
}

double sfabc_tree_vary_rates(sfabc_tree *tree, double slow, double inherit, sfabc_rng *rng)
{
    const double rate[2] = {2 * slow / (1 + slow), 2 / (1 + slow)};
    int32_t *fast = tree->active; /* by node */
    int32_t fast_left = (tree->nodes - 1) / 2;
    double before = tree->total, after = 0;

    fast[tree->nodes - 1] = (int32_t)sfabc_below(rng, 2);
    for (int32_t i = 1; i < tree->nodes; i++) {
        int32_t v = tree->node[i];
        if (inherit < 0)
            fast_left -= fast[v] = (int32_t)sfabc_below(rng, (uint32_t)(tree->nodes - i)) < fast_left;
        else
            fast[v] = sfabc_uniform(rng) < inherit ? fast[tree->parent[v]] : (int32_t)sfabc_below(rng, 2);
        after += tree->length[i] *= rate[fast[v]];
    }
    tree->total = after;
    return before > 0 ? after / before : 1;
}
