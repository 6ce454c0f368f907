#include "mutation.h"

#define WALKERS 4

enum { BRANCH, SITE, FIRST, FIRST_STATE, REPEAT, REPEAT_STATE, POSITIONS, ENDS, BITS, LATEST, ABOVE };

static int32_t *reserve(sfabc_mutations *mutations, int which, size_t count)
{
    return sfabc_reserve(&mutations->memory[which], count, sizeof(int32_t));
}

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

/* How many of the first `steps` items, in the merged order of two sorted lists, come from `positions`. */
SFABC_INLINE size_t events_among(const int64_t *positions, size_t events, const int64_t *ends, size_t branches,
                                 size_t steps)
{
    size_t low = steps > branches ? steps - branches : 0, high = steps < events ? steps : events;
    while (low < high) {
        size_t middle = (low + high) / 2;
        int inside = positions[middle] < ends[steps - middle - 1];
        low = inside ? middle + 1 : low;
        high = inside ? high : middle;
    }
    return low;
}

/* Lays the branches end to end and walks along them by exponential gaps. Sets each event's branch. */
SFABC_INLINE int place_events(sfabc_mutations *mutations, const sfabc_tree *tree, double rate, sfabc_rng *rng)
{
    /* Whole numbers of 2^-24 events add up without rounding, and quicker than floating point. */
    const double unit = 0x1p24;
    size_t branches = (size_t)tree->nodes, count = 0;
    int64_t *restrict ends = sfabc_reserve(&mutations->memory[ENDS], branches, sizeof(int64_t)), *positions;
    if (!ends)
        return SFABC_NO_MEMORY;
    int64_t total = 0, reached = 0;
    for (size_t i = 0; i < branches; i++) {
        double expected = tree->length[i] * (rate * unit);
        if (!(expected < SFABC_MAX_MUTATIONS * unit))
            return SFABC_OUT_OF_RANGE;
        if ((ends[i] = total += (int64_t)expected) > SFABC_MAX_MUTATIONS * (int64_t)unit)
            return SFABC_OUT_OF_RANGE;
    }
    ends[branches] = INT64_MAX;
    do {
        float gaps[SFABC_TILE];
        int32_t steps[SFABC_TILE];
        if (!(positions = sfabc_reserve(&mutations->memory[POSITIONS], count + 1, sizeof(int64_t))))
            return SFABC_NO_MEMORY;
        sfabc_fill_exponential(rng, gaps, SFABC_TILE);
        SFABC_EACH(i) steps[i] = (int32_t)(gaps[i] * (float)unit);
#pragma GCC unroll 8
        SFABC_EACH(i) positions[count + i] = reached += steps[i];
        count += SFABC_TILE;
    } while (reached < total);
    while (count && positions[count - 1] >= total)
        count--;
    for (size_t i = 0; i < WALKERS; i++)
        positions[count + i] = total;
    int32_t *restrict branch = mutations->branch = reserve(mutations, BRANCH, count);
    if (!branch)
        return SFABC_NO_MEMORY;
    mutations->count = (int32_t)count;

    /* A merge without jumps has nothing to mispredict, but each step waits for the one before. So several walkers
     * share it. A walker's last write may be a guess at the next one's first event, which is then set again. */
    size_t steps = (count + branches + WALKERS - 1) / WALKERS, start[WALKERS], event[WALKERS];
    for (size_t w = 0; w < WALKERS; w++)
        event[w] = start[w] = events_among(positions, count, ends, branches,
                                           w * steps < count + branches ? w * steps : count + branches);
    for (size_t step = 0; step < steps; step++)
#pragma GCC unroll 4
        for (size_t w = 0; w < WALKERS; w++) {
            size_t here = w * steps + step - event[w];
            branch[event[w]] = (int32_t)here;
            event[w] += positions[event[w]] < ends[here];
        }
    for (size_t w = 1; w < WALKERS && start[w] < count; w++) {
        size_t here = w * steps - start[w];
        while (positions[start[w]] >= ends[here])
            here++;
        branch[start[w]] = (int32_t)here;
    }
    return 0;
}

/* With gamma rates integrated out, sites follow a Polya urn: after i events, the next repeats the site of a random
 * one of them with chance i / (i + weight), where weight = sites x shape. No site's rate is ever drawn. */
SFABC_INLINE void choose_sites(int32_t *restrict site, int32_t count, uint32_t *restrict bits, int32_t first,
                               int32_t sites, double weight)
{
    for (int32_t i = 0; i < count; i++)
        site[i] = first + (int32_t)sfabc_scale(bits[i], (uint32_t)sites);
    if (weight == 0)
        return;
    for (int32_t i = 0; i < count; i++) {
        double pick = (int32_t)(bits[count + i] >> 1) * 0x1p-31 * (i + weight), own = i;
        pick = pick < own ? pick : own;
        bits[i] = (uint32_t)(int32_t)pick;
    }
    for (int32_t i = 0; i < count; i++)
        site[i] = site[bits[i]];
}

/* Gives each newly hit site a row, and lists the events that hit a site again. */
SFABC_INLINE void assign_rows(sfabc_mutations *mutations, sfabc_table *table)
{
    int32_t *restrict first = mutations->first, *restrict repeat = mutations->repeat, *restrict row = table->row;
    const int32_t *restrict site = mutations->site;
    int32_t count = mutations->count, start = mutations->first_row = table->rows, rows = start, repeats = 0;
    for (int32_t i = count - 1; i >= 0; i--)
        row[site[i]] = i; /* for now, the earliest event */
    for (int32_t i = 0; i < count; i++) {
        int32_t fresh = row[site[i]] == i;
        first[rows] = repeat[repeats] = i;
        rows += fresh;
        repeats += 1 - fresh;
    }
    for (int32_t r = start; r < rows; r++)
        row[table->site[r] = site[first[r]]] = r;
    table->rows = rows;
    mutations->repeats = repeats;
}

/* Writes rows `start` to `stop` - 1 of one tile: the genomes under the branch have a new state, the rest the root's. */
SFABC_INLINE void apply_first(sfabc_mutations *mutations, const uint32_t *bits, sfabc_table *table,
                              const sfabc_tree *tree, const sfabc_process *process, int32_t start, int32_t stop)
{
    const sfabc_process own = *process;
    const float *below[SFABC_TILE], *all = tree->below + (size_t)(tree->nodes - 1) * tree->stride;
    int32_t *restrict root = table->root + start, *restrict state = mutations->first_state + start, rows = stop - start;
    float *restrict counts = sfabc_table_at(table, start);
    bits += start - mutations->first_row;
    for (int32_t i = 0; i < rows; i++)
        below[i] = tree->below + (size_t)tree->node[mutations->branch[mutations->first[start + i]]] * tree->stride;
    for (int32_t i = 0; i < rows; i++) {
        int32_t from = root[i] = sfabc_choose(own.root, bits[i] >> 16), to = sfabc_choose(own.next[0], bits[i]);
        for (int32_t k = 1; k < 4; k++) {
            int32_t other = sfabc_choose(own.next[k], bits[i]);
            to = from == k ? other : to;
        }
        state[i] = to;
    }
    for (int32_t p = 0; p < table->pools; p++) {
        float moved[SFABC_TILE], size = all[p];
        for (int32_t i = 0; i < rows; i++)
            moved[i] = below[i][p];
        for (int32_t k = 0; k < table->states; k++, counts += SFABC_TILE)
            for (int32_t i = 0; i < rows; i++) {
                float m = moved[i];
                counts[i] = (root[i] == k ? size - m : 0) + (state[i] == k ? m : 0);
            }
    }
}

/* A later event moves the genomes under its branch from the state in force there, which the nearest earlier event on
 * the way to the root has set. Preorder never returns to a finished subtree, so an event is passed over only once. */
SFABC_INLINE void apply_repeats(sfabc_mutations *mutations, const uint32_t *bits, int32_t *latest, int32_t *above,
                                sfabc_table *table, const sfabc_tree *tree, const sfabc_process *process)
{
    const int32_t *branch = mutations->branch, *repeat = mutations->repeat, *end = tree->end;
    size_t step = (size_t)table->states * SFABC_TILE;
    for (int32_t row = mutations->first_row; row < table->rows; row++)
        latest[row] = -1;
    for (int32_t r = 0; r < mutations->repeats; r++) {
        int32_t here = branch[repeat[r]], row = table->row[mutations->site[repeat[r]]], earlier = latest[row];
        int32_t inherited = mutations->first_state[row], root = table->root[row];
        int32_t from = end[branch[mutations->first[row]]] > here ? inherited : root;
        while (earlier >= 0 && end[branch[repeat[earlier]]] <= here)
            earlier = above[earlier];
        if (earlier >= 0)
            from = mutations->repeat_state[earlier];
        int32_t to = mutations->repeat_state[r] = sfabc_choose(process->next[from], bits[r]);
        above[r] = earlier;
        latest[row] = r;

        const float *moved = tree->below + (size_t)tree->node[here] * tree->stride;
        float *counts = sfabc_table_at(table, row);
        for (int32_t p = 0; p < table->pools; p++, counts += step) {
            counts[from * SFABC_TILE] -= moved[p];
            counts[to * SFABC_TILE] += moved[p];
        }
    }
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

    size_t count = (size_t)mutations->count, rows = (size_t)table->rows + count, draws = count * (weight > 0 ? 3 : 2);
    uint32_t *bits = (uint32_t *)reserve(mutations, BITS, draws);
    int32_t *latest = reserve(mutations, LATEST, rows), *above = reserve(mutations, ABOVE, count);
    if (!(bits && latest && above && (mutations->site = reserve(mutations, SITE, count))
          && (mutations->first = reserve(mutations, FIRST, rows))
          && (mutations->first_state = reserve(mutations, FIRST_STATE, rows))
          && (mutations->repeat = reserve(mutations, REPEAT, count))
          && (mutations->repeat_state = reserve(mutations, REPEAT_STATE, count)))
        || sfabc_table_reserve(table, design, mutations->count))
        return SFABC_NO_MEMORY;

    sfabc_fill_bits(rng, bits, draws);
    choose_sites(mutations->site, mutations->count, bits + count, first, sites, weight);
    assign_rows(mutations, table);
    sfabc_table_clear_tail(table, mutations->first_row);
    for (int32_t row = mutations->first_row, next; row < table->rows; row = next) {
        next = (row / SFABC_TILE + 1) * SFABC_TILE;
        if (row % SFABC_TILE == 0 && next <= table->rows) /* a length that the compiler knows */
            apply_first(mutations, bits, table, tree, process, row, row + SFABC_TILE);
        else
            apply_first(mutations, bits, table, tree, process, row, next < table->rows ? next : table->rows);
    }
    apply_repeats(mutations, bits + (table->rows - mutations->first_row), latest, above, table, tree, process);
    return 0;
}

static void write_event(const sfabc_mutations *mutations, int32_t event, int32_t state, const sfabc_tree *tree,
                        const int32_t *leaf, size_t sites, uint8_t *bases)
{
    for (int32_t i = mutations->branch[event]; i < tree->end[mutations->branch[event]]; i++)
        if (leaf[tree->node[i]] >= 0)
            bases[leaf[tree->node[i]] * sites + mutations->site[event]] = (uint8_t)state;
}

void sfabc_write_sequences(const sfabc_mutations *mutations, const sfabc_table *table, sfabc_tree *tree,
                           const sfabc_design *design, const sfabc_process *process, int32_t first, int32_t stop,
                           uint8_t *bases, sfabc_rng *rng)
{
    size_t sites = (size_t)design->sites;
    int32_t *leaf = tree->active, leaves = 0; /* by node: its row in `bases`, or -1 */
    for (int32_t v = 0; v < tree->nodes; v++)
        leaf[v] = tree->size[v] == 1 ? leaves++ : -1;

    for (int32_t site = first; site < stop; site++)
        bases[site] = (uint8_t)sfabc_choose(process->root, sfabc_below(rng, 65536));
    for (int32_t row = mutations->first_row; row < table->rows; row++)
        bases[table->site[row]] = (uint8_t)table->root[row];
    for (int32_t i = 1; i < leaves; i++)
        memcpy(bases + i * sites + first, bases + first, (size_t)(stop - first));
    for (int32_t row = mutations->first_row; row < table->rows; row++)
        write_event(mutations, mutations->first[row], mutations->first_state[row], tree, leaf, sites, bases);
    for (int32_t r = 0; r < mutations->repeats; r++)
        write_event(mutations, mutations->repeat[r], mutations->repeat_state[r], tree, leaf, sites, bases);
}

void sfabc_mutations_free(sfabc_mutations *mutations)
{
    SFABC_RELEASE(mutations->memory);
}
