/* Runs the core without Python. Usage: driver REPLICATES VIEWS READS. Prints a hash of every bit of the statistics. */
#include <stdio.h>

#include "metropolis.h"

#define SITES 750

int main(int count, char **words)
{
    if (count != 4)
        return 2;
    int replicates = atoi(words[1]), views = atoi(words[2]), reads = atoi(words[3]);
    static int32_t depth[3 * SITES], cutoff[3 * SITES];
    for (int i = 0; i < 3 * SITES; i++) {
        depth[i] = 1000 + i;
        cutoff[i] = depth[i] / 50;
    }
    const int32_t pool[] = {0, 1, 2}, known[] = {40, 40, 40}, unknown[] = {0, 0, 0}, end[] = {SITES};
    const int32_t pair[] = {0, 1, 0, 0, 1, 2, 1, 1, 0, 2, 2, 2};
    const double times[] = {0, 400, 800}, sites[] = {SITES, SITES, SITES}, error[] = {1e-3, 1e-3, 1e-3};
    sfabc_design design = {3, SITES, 4, times, reads ? unknown : known, 3, pool, 1, end, {0.25, 0.25, 0.25, 0.25}, 0,
                           reads ? depth : NULL, reads ? cutoff : NULL, error, reads ? 175 : 0};
    sfabc_layout layout = {3, pool, sites, 3, 3, pair, sites, views, 3, 3, pool, known};
    double parameters[SFABC_SIZES + 6] = {[SFABC_KAPPA] = views ? 3 : 1, [SFABC_SHAPE] = views ? 2 : 0, [SFABC_SLOW] = 1,
                                          [SFABC_BLOCKS] = reads, [SFABC_GENOMES] = 400, [SFABC_ARTEFACTS] = 1e-3,
                                          [SFABC_SIZES] = 3000, 3000, 3000, 1e-5, 1e-5, 1e-5};

    sfabc_simulator simulator = {.design = &design};
    sfabc_scratch scratch = {0};
    sfabc_rng rng;
    static float statistics[2000], scale[2000];
    int32_t size = sfabc_statistics_count(&layout);
    for (int32_t i = 0; i < size; i++)
        scale[i] = 1;
    uint64_t hash = 0;
    int status = 0;
    for (int replicate = 0; replicate < replicates && !status; replicate++) {
        sfabc_rng_seed(&rng, 1, (uint64_t)replicate);
        status = sfabc_simulate(&simulator, parameters, NULL, &rng)
                 || sfabc_statistics(&simulator.table, &layout, &scratch, statistics);
        sfabc_features(statistics, scale, size);
        for (int32_t i = 0; i < size; i++) {
            uint32_t word;
            memcpy(&word, statistics + i, sizeof word);
            hash = hash * 31 + word;
        }
    }
    printf("%llx\n", (unsigned long long)hash);
    sfabc_simulator_free(&simulator);
    sfabc_scratch_free(&scratch);
    return status;
}
