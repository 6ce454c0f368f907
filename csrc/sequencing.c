#include "sequencing.h"

/* Artefact levels follow a Pareto law. In a sequenced synthetic RNA, 118 sites passed 2%, 25 passed 5% and 6 passed
 * 10%, which gives the index. A level wobbles a little between samples. */
#define ARTEFACT_INDEX 1.7
#define ARTEFACT_LOWEST 0.01
#define ARTEFACT_HIGHEST 0.5
#define ARTEFACT_WOBBLE 0.4

SFABC_INLINE float cell_total(const float *counts, int32_t states)
{
    float total = 0;
    for (int32_t k = 0; k < states; k++)
        total += counts[k * SFABC_TILE];
    return total;
}

/* Draws `depth` of the genomes without replacement, by drawing whichever is fewer: those kept or those lost. */
static void thin_cell(float *counts, int32_t states, int32_t depth, sfabc_rng *rng)
{
    int32_t before[SFABC_MAX_STATES], left[SFABC_MAX_STATES], total = (int32_t)cell_total(counts, states);
    if (depth >= total)
        return;
    for (int32_t k = 0; k < states; k++)
        if ((before[k] = left[k] = (int32_t)counts[k * SFABC_TILE]) == total) {
            counts[k * SFABC_TILE] = (float)depth;
            return;
        }
    int keeping = 2 * depth < total;
    for (int32_t draws = keeping ? depth : total - depth; draws > 0; draws--) {
        int32_t pick = (int32_t)sfabc_below(rng, (uint32_t)total--), k = 0;
        while ((pick -= left[k]) >= 0)
            k++;
        left[k]--;
    }
    for (int32_t k = 0; k < states; k++)
        counts[k * SFABC_TILE] = (float)(keeping ? before[k] - left[k] : left[k]);
}

void sfabc_thin(sfabc_table *table, const sfabc_design *design, sfabc_rng *rng)
{
    for (int32_t row = 0; row < table->rows; row++)
        for (int32_t p = 0; p < table->pools; p++)
            thin_cell(sfabc_table_at(table, row) + (size_t)p * table->states * SFABC_TILE, table->states,
                      design->depth[(size_t)table->site[row] * table->pools + p], rng);
}

int sfabc_add_artefacts(sfabc_table *table, const sfabc_design *design, const sfabc_process *process, double share,
                        sfabc_rng *rng)
{
    double expected = design->sites * fmin(share * pow(0.02 / ARTEFACT_LOWEST, ARTEFACT_INDEX), 1);
    size_t step = (size_t)table->states * SFABC_TILE;
    int32_t count = 0;
    while ((expected -= sfabc_exponential(rng)) > 0)
        count++;
    if (sfabc_table_reserve(table, design, count))
        return SFABC_NO_MEMORY;

    double transitions = sfabc_uniform(rng); /* each protocol has its own kinds of damage */
    for (; count > 0; count--) {
        int32_t site = (int32_t)sfabc_below(rng, (uint32_t)design->sites), row = sfabc_table_find(table, site);
        float *counts = sfabc_table_at(table, row);
        if (row == table->rows) {
            table->rows++;
            sfabc_table_clear_tail(table, row);
            table->row[site] = row;
            table->site[row] = site;
            table->root[row] = sfabc_choose(process->root, sfabc_below(rng, 65536));
            for (int32_t p = 0; p < table->pools; p++)
                counts[p * step + table->root[row] * SFABC_TILE] = 1;
        }
        size_t from = (size_t)table->root[row];
        size_t to = from ^ (sfabc_uniform(rng) < transitions ? 2 : 1 + 2 * sfabc_below(rng, 2));
        double level = ARTEFACT_LOWEST * exp(sfabc_exponential(rng) / ARTEFACT_INDEX);
        double wobble = ARTEFACT_WOBBLE * sfabc_uniform(rng);
        for (int32_t p = 0; p < table->pools; p++, counts += step) {
            double here = fmin(level * (1 + wobble * (2 * sfabc_uniform(rng) - 1)), ARTEFACT_HIGHEST);
            float moved = (float)here * counts[from * SFABC_TILE];
            counts[from * SFABC_TILE] -= moved;
            counts[to * SFABC_TILE] += moved;
        }
    }
    return 0;
}

/* Independent Poisson counts are multinomial given their sum, which stays near the depth. Each comes from a normal
 * draw by the Cornish-Fisher expansion, which is accurate from the few reads up that any cutoff asks for. */
SFABC_VECTOR void sfabc_sequence(sfabc_table *table, const sfabc_design *design, sfabc_rng *rng)
{
    int32_t pools = table->pools, states = table->states;
    for (int32_t first = 0; first < table->rows; first += SFABC_TILE) {
        float *restrict counts = sfabc_table_at(table, first);
        int32_t rows = table->rows - first < SFABC_TILE ? table->rows - first : SFABC_TILE;
        for (int32_t p = 0; p < pools; p++) {
            float depth[SFABC_TILE] = {0}, cutoff[SFABC_TILE] = {0}, total[SFABC_TILE] = {0};
            float normal[SFABC_MAX_STATES * SFABC_TILE], error = (float)design->error[p];
            for (int32_t i = 0; i < rows; i++) {
                size_t cell = (size_t)table->site[first + i] * pools + p;
                depth[i] = (float)design->depth[cell];
                cutoff[i] = (float)design->cutoff[cell];
            }
            for (int32_t k = 0; k < states; k++)
                SFABC_EACH(i) total[i] += counts[k * SFABC_TILE + i];
            SFABC_EACH(i) total[i] = (1 - 4 * error) / (total[i] + 1e-30f);

            sfabc_fill_normal(rng, normal, (size_t)states * SFABC_TILE);
            for (int32_t k = 0; k < states; k++, counts += SFABC_TILE)
                SFABC_EACH(i)
                {
                    float mean = depth[i] * (counts[i] * total[i] + error), root = sqrtf(mean);
                    float z = normal[k * SFABC_TILE + i];
                    z = z > -3 * root ? z : -3 * root; /* where the expansion would turn back up */
                    float reads = mean + root * z + (z * z - 1) * (1.0f / 6);
                    reads -= z * (2 + z * z) / (72 * (root > 0.5f ? root : 0.5f));
                    reads = (float)(int32_t)(reads + 0.5f);
                    counts[i] = ((counts[i] > 0) & (reads >= cutoff[i])) ? reads : 0;
                }
        }
    }
}
