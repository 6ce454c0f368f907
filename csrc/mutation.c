#include "mutation.h"

#define GROUP 32  /* events placed side by side */
#define AHEAD 128 /* gaps drawn at a time */

enum { BRANCH, ROW, FIRST, FIRST_STATE, REPEAT, REPEAT_STATE, BITS, LATEST, ABOVE, SHIFT };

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

/* Lays the branches end to end and walks along them by exponential gaps. Sets each event's branch: for a group of
 * events side by side, that is a count of the branch ends that lie before them. */
SFABC_INLINE int place_events(sfabc_mutations *mutations, const sfabc_tree *tree, double rate, sfabc_rng *rng)
{
    const float unit = 0x1p21f; /* whole numbers add up quicker than floating point, and a group's fit in 31 bits */
    const double *length = tree->length, scale = rate * unit;
    double edge = 0; /* where branch `here` ends, from the start of the group */
    int32_t here = 0, nodes = tree->nodes;
    size_t count = 0;
    if (!(tree->total * rate <= SFABC_MAX_MUTATIONS))
        return SFABC_OUT_OF_RANGE;
    while (here < nodes) {
        float gaps[AHEAD];
        int32_t steps[AHEAD], positions[AHEAD], reached[AHEAD / GROUP] = {0};
        if (!(mutations->branch = reserve(mutations, BRANCH, count + AHEAD)))
            return SFABC_NO_MEMORY;
        sfabc_fill_exponential(rng, gaps, AHEAD);
        for (int i = 0; i < AHEAD; i++)
            steps[i] = (int32_t)(gaps[i] * unit + 0.5f);
#pragma GCC unroll 2
        for (int i = 0; i < GROUP; i++)
            for (int group = 0; group < AHEAD / GROUP; group++)
                positions[group * GROUP + i] = reached[group] += steps[group * GROUP + i];

        for (const int32_t *at = positions; at < positions + AHEAD && here < nodes; at += GROUP) {
            int32_t branch[GROUP];
            double last = at[GROUP - 1];
            for (int i = 0; i < GROUP; i++)
                branch[i] = here;
            for (; edge <= last && here < nodes; edge += length[++here] * scale)
#pragma GCC unroll 4
                for (int i = 0; i < GROUP; i++)
                    branch[i] += at[i] >= (int32_t)edge;
            edge -= last;
            memcpy(mutations->branch + count, branch, sizeof branch);
            count += GROUP;
        }
    }
    int32_t beyond = 0;
    const int32_t *tail = mutations->branch + count - GROUP;
    for (int i = 0; i < GROUP; i++)
        beyond += tail[i] == nodes;
    mutations->count = (int32_t)count - beyond;
    return 0;
}

/* Sites are alike until they are sequenced, so the ones hit so far are numbered from 0, and an event that draws a
 * higher number takes the next row. With gamma rates integrated out, sites follow a Polya urn: after i events, the
 * next repeats the site of a random one of them with chance i / (i + weight), where weight = sites x shape. */
SFABC_INLINE int32_t assign_rows(sfabc_mutations *mutations, uint32_t *restrict bits, int32_t sites, double weight)
{
    int32_t *restrict first = mutations->first, *restrict repeat = mutations->repeat, *restrict row = mutations->row;
    const int32_t *restrict branch = mutations->branch;
    size_t count = (size_t)mutations->count, rows = 0;
    for (size_t tile = 0; tile < count; tile += SFABC_TILE) {
        const uint32_t *restrict own = bits + tile;
        SFABC_EACH(i) row[tile + i] = (int32_t)sfabc_scale(own[i], (uint32_t)sites);
    }
    if (weight > 0) {
        for (int32_t i = 0; i < (int32_t)count; i++) {
            double pick = (int32_t)(bits[count + i] >> 1) * 0x1p-31 * (i + weight), own = i;
            bits[i] = (uint32_t)(int32_t)(pick < own ? pick : own);
        }
    }
    for (size_t i = 0; i < count; i++) {
        size_t drawn = (uint32_t)row[weight > 0 ? bits[i] : i];
        if (weight > 0)
            row[i] = (int32_t)(drawn < rows ? drawn : rows);
        first[rows] = branch[i];
        repeat[i - rows] = (int32_t)i;
        rows += drawn >= rows;
    }
    SFABC_EACH(i) first[rows + i] = 0;
    mutations->repeats = (int32_t)(count - rows);
    return (int32_t)rows;
}

/* Writes a tile from row `start` on: the genomes under the branch have a new state, the rest the root's. The first
 * `kept` rows belong to an earlier tree. */
SFABC_INLINE void apply_first(sfabc_mutations *mutations, const uint32_t *bits, sfabc_table *table,
                              const sfabc_tree *tree, const sfabc_process *process, int32_t start, const int32_t kept)
{
    const sfabc_process own = *process;
    int32_t skip = start - mutations->first_row, used = table->rows - start;
    const int32_t *first = mutations->first + skip;
    int32_t root[SFABC_TILE], state[SFABC_TILE];
    float below[SFABC_TILE][4], *restrict counts = sfabc_table_at(table, start);
    size_t stride = (size_t)tree->stride;
    SFABC_EACH(i)
    {
        int32_t from = sfabc_choose(own.root, bits[i] >> 16), to = sfabc_choose(own.next[0], bits[i]);
        for (int32_t k = 1; k < 4; k++) {
            int32_t other = sfabc_choose(own.next[k], bits[i]);
            to = from == k ? other : to;
        }
        root[i] = ((i >= kept) & (i < used)) ? from : -1;
        state[i] = ((i >= kept) & (i < used)) ? to : -1;
    }
    memcpy(table->root + start + kept, root + kept, (size_t)(SFABC_TILE - kept) * sizeof(int32_t));
    memcpy(mutations->first_state + (skip + kept), state + kept, (size_t)(SFABC_TILE - kept) * sizeof(int32_t));

    for (int32_t pool = 0; pool < table->pools; pool += 4) {
        const float *all = tree->below + (size_t)(tree->nodes - 1) * stride + pool;
        float moved[4][SFABC_TILE];
#pragma GCC unroll 8
        SFABC_EACH(i) memcpy(below[i], tree->below + (uint32_t)tree->node[first[i]] * stride + pool, sizeof below[i]);
        SFABC_EACH(i)
        for (int32_t p = 0; p < 4; p++)
            moved[p][i] = below[i][p];
        for (int32_t p = 0; p < 4 && pool + p < table->pools; p++) {
            float size = all[p];
            for (int32_t k = 0; k < table->states; k++, counts += SFABC_TILE)
                SFABC_EACH(i)
                {
                    float m = moved[p][i];
                    counts[i] = (kept ? counts[i] : 0) + (root[i] == k ? size - m : 0) + (state[i] == k ? m : 0);
                }
        }
    }
}

/* A later event moves the genomes under its branch from the state in force there, which the nearest earlier event on
 * the way to the root has set. Preorder never returns to a finished subtree, so an event is passed over only once. */
SFABC_INLINE void apply_repeats(sfabc_mutations *mutations, const uint32_t *bits, int32_t *latest, int32_t *above,
                                sfabc_table *table, const sfabc_tree *tree, const sfabc_process *process)
{
    const int32_t *branch = mutations->branch, *repeat = mutations->repeat, *end = tree->end;
    int32_t pools = table->pools, first_row = mutations->first_row, repeats = mutations->repeats;
    int32_t *restrict state = mutations->repeat_state;
    size_t step = (size_t)table->states * SFABC_TILE;
    memset(latest, -1, (size_t)(table->rows - first_row) * sizeof(int32_t));
    for (int32_t r = 0; r < repeats; r++) {
        int32_t row = mutations->row[repeat[r]];
        above[r] = latest[row];
        latest[row] = r;
    }
    int32_t *restrict before = latest; /* by repeat, from here on */
    for (int32_t r = 0; r < repeats; r++) {
        int32_t here = branch[repeat[r]], row = mutations->row[repeat[r]], earlier = above[r];
        int32_t inherited = mutations->first_state[row], root = table->root[first_row + row];
        int32_t from = root + ((inherited - root) & -(end[mutations->first[row]] > here));
        if (earlier >= 0) {
            while (earlier >= 0 && end[branch[repeat[earlier]]] <= here)
                earlier = above[earlier];
            from = earlier >= 0 ? state[earlier] : from;
            above[r] = earlier;
        }
        before[r] = from;
        state[r] = sfabc_choose(process->next[from], bits[r]);
    }
    for (int32_t r = 0; r < repeats; r++) {
        const float *moved = tree->below + (size_t)tree->node[branch[repeat[r]]] * tree->stride;
        float *counts = sfabc_table_at(table, first_row + mutations->row[repeat[r]]);
        float *from = counts + before[r] * SFABC_TILE, *to = counts + state[r] * SFABC_TILE;
        for (int32_t p = 0; p < pools; p++) {
            float genomes = moved[p];
            from[p * step] -= genomes;
            to[p * step] += genomes;
        }
    }
}

SFABC_VECTOR int sfabc_mutate(sfabc_mutations *mutations, sfabc_table *table, const sfabc_tree *tree,
                              const sfabc_design *design, const sfabc_process *process, int32_t sites, sfabc_rng *rng)
{
    double weight = sites * process->shape;
    double rate = process->events * (weight > 0 ? sfabc_gamma(rng, weight) / process->shape : sites);
    int status = place_events(mutations, tree, rate, rng);
    if (status)
        return status;

    size_t count = (size_t)mutations->count, for_sites = count * (weight > 0 ? 2 : 1);
    uint32_t *bits = (uint32_t *)reserve(mutations, BITS, SFABC_TILE + count + for_sites);
    int32_t *latest = reserve(mutations, LATEST, count), *above = reserve(mutations, ABOVE, count);
    if (!(bits && latest && above && (mutations->row = reserve(mutations, ROW, count))
          && (mutations->first = reserve(mutations, FIRST, SFABC_TILE + count))
          && (mutations->first_state = reserve(mutations, FIRST_STATE, count))
          && (mutations->repeat = reserve(mutations, REPEAT, count))
          && (mutations->repeat_state = reserve(mutations, REPEAT_STATE, count)))
        || sfabc_table_reserve(table, design, mutations->count))
        return SFABC_NO_MEMORY;

    /* Whole tiles are read, so these two arrays have a margin on either side. */
    mutations->first += SFABC_TILE;
    sfabc_fill_bits(rng, bits += SFABC_TILE, count + for_sites);
    int32_t before = mutations->first_row = table->rows, kept = before % SFABC_TILE, start = before - kept;
    table->rows += weight > 0 ? assign_rows(mutations, bits + count, sites, weight)
                              : assign_rows(mutations, bits + count, sites, 0);
    if (kept && table->rows > before) {
        apply_first(mutations, bits - kept, table, tree, process, start, kept);
        start += SFABC_TILE;
    }
    for (; start >= before && start < table->rows; start += SFABC_TILE)
        apply_first(mutations, bits + (start - before), table, tree, process, start, 0);
    apply_repeats(mutations, bits + (table->rows - before), latest, above, table, tree, process);
    return 0;
}

/* The start of a Fisher-Yates shuffle. Place j holds site j + shift[j], so zeros stand for any list in order. */
int sfabc_choose_sites(sfabc_mutations *mutations, sfabc_table *table, int32_t first, int32_t stop, sfabc_rng *rng)
{
    int32_t start = mutations->first_row, rows = table->rows - start, sites = stop - first;
    int32_t *restrict shift = reserve(mutations, SHIFT, (size_t)sites), *restrict site = table->site + start;
    uint32_t *restrict pick = (uint32_t *)reserve(mutations, BITS, (size_t)rows);
    if (!shift || !pick)
        return SFABC_NO_MEMORY;
    sfabc_fill_bits(rng, pick, (size_t)rows);
    for (int32_t r = 0; r < rows; r++)
        pick[r] = (uint32_t)r + sfabc_scale(pick[r], (uint32_t)(sites - r));
    for (int32_t r = 0; r < rows; r++) {
        int32_t j = (int32_t)pick[r];
        site[r] = first + j + shift[j];
        shift[j] = r + shift[r] - j;
    }
    for (int32_t r = 0; r < rows; r++) {
        shift[pick[r]] = 0;
        table->row[site[r]] = start + r;
    }
    return 0;
}

static void write_event(int32_t branch, int32_t state, const sfabc_tree *tree, const int32_t *leaf, size_t sites,
                        uint8_t *column)
{
    for (int32_t i = branch; i < tree->end[branch]; i++)
        if (leaf[tree->node[i]] >= 0)
            column[leaf[tree->node[i]] * sites] = (uint8_t)state;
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
    const int32_t *site = table->site + mutations->first_row, *repeat = mutations->repeat;
    for (int32_t row = 0; row < table->rows - mutations->first_row; row++)
        write_event(mutations->first[row], mutations->first_state[row], tree, leaf, sites, bases + site[row]);
    for (int32_t r = 0; r < mutations->repeats; r++)
        write_event(mutations->branch[repeat[r]], mutations->repeat_state[r], tree, leaf, sites,
                    bases + site[mutations->row[repeat[r]]]);
}

void sfabc_mutations_free(sfabc_mutations *mutations)
{
    SFABC_RELEASE(mutations->memory);
}
