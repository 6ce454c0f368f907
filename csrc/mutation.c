#include "mutation.h"

enum { EVENTS, POSITIONS, ENDS, BITS, LATEST };

static void accumulate(const double *chances, int32_t cumulative[4])
{
    double sum = 0;
    for (int state = 0; state < 4; state++)
        cumulative[state] = (int32_t)((sum += chances[state]) * 65536 + 0.5);
}

void sfabc_process_init(sfabc_process *process, const sfabc_design *design, const double *parameters)
{
    const double *pi = design->frequencies;
    double kappa = parameters[SFABC_KAPPA], deletion = design->states > 4 ? parameters[SFABC_DELETION] : 0;
    double rates[4][4], leave[4] = {0}, mean = 0, fastest = 0;

    for (int from = 0; from < 4; from++) {
        int partner = from ^ 2; /* A and G, C and T */
        double bias = design->f84 ? fmax(1 + (kappa - 1) / (pi[from] + pi[partner]), 0) : kappa;
        for (int to = 0; to < 4; to++)
            leave[from] += rates[from][to] = to == from ? 0 : to == partner ? bias * pi[to] : pi[to];
        mean += pi[from] * leave[from];
        fastest = leave[from] > fastest ? leave[from] : fastest;
    }
    process->events = fastest / mean + deletion;
    process->shape = parameters[SFABC_SHAPE];
    accumulate(pi, process->root);

    /* Whatever chance a row leaves over goes to the fifth state. */
    double chances[4], unit = 1 / (mean * process->events);
    for (int from = 0; from < 4; from++) {
        rates[from][from] = fastest - leave[from];
        for (int to = 0; to < 4; to++)
            chances[to] = rates[from][to] * unit;
        accumulate(chances, process->next[from]);
    }
    for (int to = 0; to < 4; to++)
        chances[to] = pi[to] * deletion / process->events;
    accumulate(chances, process->next[4]);
}

/* Lays the branches end to end and walks along them by exponential gaps. Sets each event's branch. */
SFABC_INLINE int place_events(sfabc_mutations *mutations, const sfabc_tree *tree, double rate, sfabc_rng *rng)
{
    /* Whole numbers of 2^-24 events add up without rounding, and quicker than floating point. */
    const double unit = 0x1p24;
    int64_t *restrict ends = sfabc_reserve(&mutations->memory[ENDS], (size_t)tree->nodes, sizeof(int64_t));
    if (!ends)
        return SFABC_NO_MEMORY;
    int64_t total = 0, reached = 0;
    for (int32_t i = 0; i < tree->nodes; i++) {
        double expected = tree->length[i] * (rate * unit);
        if (!(expected < SFABC_MAX_MUTATIONS * unit) || (total += (int64_t)expected) > SFABC_MAX_MUTATIONS * (int64_t)unit)
            return SFABC_OUT_OF_RANGE;
        ends[i] = total;
    }

    int64_t *positions;
    size_t count = 0;
    do {
        float gaps[SFABC_TILE];
        if (!(positions = sfabc_reserve(&mutations->memory[POSITIONS], count, sizeof(int64_t))))
            return SFABC_NO_MEMORY;
        sfabc_fill_exponential(rng, gaps, SFABC_TILE);
        SFABC_EACH(i) positions[count + i] = reached += (int32_t)(gaps[i] * (float)unit);
        count += SFABC_TILE;
    } while (reached < total);

    sfabc_event *events = mutations->events = sfabc_reserve(&mutations->memory[EVENTS], count, sizeof(sfabc_event));
    if (!events)
        return SFABC_NO_MEMORY;
    size_t event = 0;
    for (size_t branch = 0, branches = (size_t)tree->nodes; branch < branches;) { /* a merge with nothing to mispredict */
        size_t inside = positions[event] < ends[branch];
        events[event].branch = (int32_t)branch;
        event += inside;
        branch += 1 - inside;
    }
    mutations->count = (int32_t)event;
    return 0;
}

/* With gamma rates integrated out, sites follow a Polya urn: after i events, the next repeats the site of a random
 * one of them with chance i / (i + weight), where weight = sites x shape. No site's rate is ever drawn. */
SFABC_INLINE void choose_sites(sfabc_event *events, int32_t count, const uint32_t *bits, int32_t first, int32_t sites,
                               double weight)
{
    for (int32_t i = 0; i < count; i++)
        events[i].site = first + (int32_t)sfabc_scale(bits[i], (uint32_t)sites);
    if (weight > 0)
        for (int32_t i = 0; i < count; i++) {
            double pick = bits[count + i] * 0x1p-32 * (i + weight);
            events[i].site = events[(int32_t)(pick < i ? pick : i)].site;
        }
}

/* Each event moves the genomes under its branch from the state in force there to the new one. */
SFABC_INLINE void apply_events(sfabc_event *restrict events, int32_t count, const uint32_t *restrict bits,
                               int32_t *restrict latest, sfabc_table *shared, const sfabc_tree *tree,
                               const sfabc_process *restrict process, const int32_t pools, const int32_t states)
{
    sfabc_table table = *shared;
    table.pools = pools;
    table.states = states;
    const size_t stride = (size_t)tree->stride, step = (size_t)states * SFABC_TILE;
    const float *restrict all = tree->below + (tree->nodes - 1) * stride, *restrict below = tree->below;
    const int32_t *restrict node = tree->node, *restrict end = tree->end;

    for (int32_t i = 0; i < count; i++) {
        int32_t branch = events[i].branch, site = events[i].site, above = -1, from;
        int32_t row = sfabc_table_find(&table, site);
        const float *moved = below + node[branch] * stride;
        float *restrict counts = sfabc_table_at(&table, row);
        if (row == table.rows) {
            table.rows++;
            table.row[site] = row;
            table.site[row] = site;
            from = sfabc_choose(process->root, bits[i] >> 16);
            table.root[row] = (uint8_t)from;
            for (int32_t p = 0; p < pools; p++)
                counts[p * step + from * SFABC_TILE] = all[p] - moved[p];
        } else {
            /* Preorder never returns to a finished subtree, so each event is passed over only once. */
            for (above = latest[row]; above >= 0 && end[events[above].branch] <= branch;)
                above = events[above].above;
            from = above < 0 ? table.root[row] : events[above].state;
            for (int32_t p = 0; p < pools; p++)
                counts[p * step + from * SFABC_TILE] -= moved[p];
        }
        int32_t to = sfabc_choose(process->next[from], bits[i]);
        for (int32_t p = 0; p < pools; p++)
            counts[p * step + to * SFABC_TILE] += moved[p];
        events[i].above = above;
        events[i].state = to;
        latest[row] = i;
    }
    shared->rows = table.rows;
}

SFABC_VECTOR int sfabc_mutate(sfabc_mutations *mutations, sfabc_table *table, const sfabc_tree *tree,
                              const sfabc_design *design, const sfabc_process *process, int32_t first, int32_t stop,
                              sfabc_rng *rng)
{
    int32_t sites = stop - first;
    double weight = sites * process->shape;
    double rate = process->events * (weight > 0 ? sfabc_gamma(rng, weight) / process->shape : sites);
    int status = place_events(mutations, tree, rate, rng);
    if (status)
        return status;

    int32_t count = mutations->count;
    size_t draws = (size_t)count * (weight > 0 ? 3 : 2);
    uint32_t *bits = sfabc_reserve(&mutations->memory[BITS], draws, sizeof(uint32_t));
    int32_t *latest = sfabc_reserve(&mutations->memory[LATEST], (size_t)table->rows + count, sizeof(int32_t));
    if (!bits || !latest || sfabc_table_extend(table, design, count))
        return SFABC_NO_MEMORY;
    sfabc_fill_bits(rng, bits, draws);
    choose_sites(mutations->events, count, bits + count, first, sites, weight);

    /* With few pools, the loops over them cost more than their bodies unless the compiler knows their length. */
#define APPLY(pools, states) apply_events(mutations->events, count, bits, latest, table, tree, process, pools, states)
    switch (design->states == 4 ? design->pools : 0) {
    case 1: APPLY(1, 4); break;
    case 2: APPLY(2, 4); break;
    case 3: APPLY(3, 4); break;
    case 4: APPLY(4, 4); break;
    default: APPLY(design->pools, design->states);
    }
    return 0;
}

void sfabc_write_sequences(const sfabc_mutations *mutations, const sfabc_table *table, sfabc_tree *tree,
                           const sfabc_design *design, const sfabc_process *process, int32_t first, int32_t stop,
                           uint8_t *bases, sfabc_rng *rng)
{
    size_t sites = (size_t)design->sites;
    int32_t *leaf = tree->active, leaves = 0; /* by node: its row in `bases`, or -1 */
    for (int32_t v = 0; v < tree->nodes; v++)
        leaf[v] = tree->size[v] == 1 ? leaves++ : -1;

    for (int32_t site = first; site < stop; site++) {
        int32_t row = sfabc_table_find(table, site);
        bases[site] = row < table->rows ? table->root[row] : (uint8_t)sfabc_choose(process->root, sfabc_below(rng, 65536));
    }
    for (int32_t i = 1; i < leaves; i++)
        memcpy(bases + i * sites + first, bases + first, (size_t)(stop - first));
    for (const sfabc_event *event = mutations->events; event < mutations->events + mutations->count; event++)
        for (int32_t i = event->branch; i < tree->end[event->branch]; i++)
            if (leaf[tree->node[i]] >= 0)
                bases[leaf[tree->node[i]] * sites + event->site] = (uint8_t)event->state;
}

void sfabc_mutations_free(sfabc_mutations *mutations)
{
    SFABC_RELEASE(mutations->memory);
}
