#include "simulator.h"

#include "sequencing.h"

#define POOL_SCATTER 0.4 /* the standard deviation of log size among pools of unknown size */
#define MIN_UNKNOWN_POOL 4

static int32_t clamp(double value, int32_t low, int32_t high)
{
    return value < low ? low : value > high ? high : (int32_t)(value + 0.5);
}

static int mutate_block(sfabc_simulator *simulator, const sfabc_process *process, int32_t first, int32_t stop,
                        uint8_t *bases, sfabc_rng *rng)
{
    int status = sfabc_mutate(&simulator->mutations, &simulator->table, &simulator->tree, simulator->design, process,
                              stop - first, rng);
    if (!status && (bases || simulator->design->depth))
        status = sfabc_choose_sites(&simulator->mutations, &simulator->table, first, stop, rng);
    if (!status && bases)
        sfabc_write_sequences(&simulator->mutations, &simulator->table, &simulator->tree, simulator->design, process,
                              first, stop, bases, rng);
    return status;
}

int sfabc_simulate(sfabc_simulator *simulator, const double *parameters, uint8_t *bases, sfabc_rng *rng)
{
    const sfabc_design *design = simulator->design;
    int32_t *genomes = sfabc_reserve(simulator->memory, (size_t)design->timepoints, sizeof(int32_t));
    if (!genomes)
        return SFABC_NO_MEMORY;
    for (int32_t t = 0; t < design->timepoints; t++)
        genomes[t] = design->genomes[t] ? design->genomes[t]
                                        : clamp(parameters[SFABC_GENOMES] * exp(POOL_SCATTER * sfabc_normal(rng)),
                                                MIN_UNKNOWN_POOL, SFABC_MAX_GENOMES);
    sfabc_process process;
    sfabc_process_init(&process, design, parameters);
    simulator->table.rows = 0;
    simulator->mean_rate = 1;

    for (int32_t segment = 0, first = 0; segment < design->segments; segment++) {
        int32_t end = design->segment_end[segment];
        int32_t most = end - first < SFABC_MAX_BLOCKS ? end - first : SFABC_MAX_BLOCKS;
        for (int32_t blocks = clamp(parameters[SFABC_BLOCKS], 1, most); blocks > 0; blocks--) {
            int32_t stop = first + (end - first) / blocks;
            int status = sfabc_tree_draw(&simulator->tree, design, parameters, genomes, rng);
            if (status)
                return status;
            sfabc_tree_order(&simulator->tree);
            if (parameters[SFABC_SLOW] < 1)
                simulator->mean_rate =
                    sfabc_tree_vary_rates(&simulator->tree, parameters[SFABC_SLOW], parameters[SFABC_INHERIT], rng);
            if ((status = mutate_block(simulator, &process, first, stop, bases, rng)))
                return status;
            first = stop;
        }
    }

    if (design->cutoff) {
        if (sfabc_add_artefacts(&simulator->table, design, &process, parameters[SFABC_ARTEFACTS], rng))
            return SFABC_NO_MEMORY;
        sfabc_sequence(&simulator->table, design, rng);
    } else if (design->depth) {
        sfabc_thin(&simulator->table, design, rng);
    }
    return 0;
}

int sfabc_evolve(sfabc_simulator *simulator, const double *parameters, int32_t nodes, const int32_t *parent,
                 const double *length, uint8_t *bases, sfabc_rng *rng)
{
    sfabc_tree *tree = &simulator->tree;
    if (sfabc_tree_reserve(tree, nodes, simulator->design->pools))
        return SFABC_NO_MEMORY;
    tree->nodes = nodes;
    memcpy(tree->parent, parent, (size_t)nodes * sizeof(int32_t));
    memset(tree->below, 0, (size_t)nodes * tree->stride * sizeof(float));
    tree->height[nodes - 1] = 0;
    for (int32_t v = nodes - 2; v >= 0; v--)
        tree->height[v] = tree->height[parent[v]] - length[v];
    sfabc_tree_order(tree);

    sfabc_process process;
    sfabc_process_init(&process, simulator->design, parameters);
    simulator->table.rows = 0;
    return mutate_block(simulator, &process, 0, simulator->design->sites, bases, rng);
}

int sfabc_load(sfabc_simulator *simulator, int32_t rows, const int32_t *counts)
{
    sfabc_table *table = &simulator->table;
    table->rows = 0;
    if (sfabc_table_reserve(table, simulator->design, rows))
        return SFABC_NO_MEMORY;
    table->rows = rows;
    sfabc_table_clear_tail(table, 0);
    for (int32_t row = 0; row < rows; row++)
        for (size_t i = 0; i < (size_t)table->pools * table->states; i++)
            sfabc_table_at(table, row)[i * SFABC_TILE] = (float)*counts++;
    return 0;
}

void sfabc_simulator_free(sfabc_simulator *simulator)
{
    sfabc_table_free(&simulator->table);
    sfabc_tree_free(&simulator->tree);
    sfabc_mutations_free(&simulator->mutations);
    SFABC_RELEASE(simulator->memory);
}
