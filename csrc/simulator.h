/* One dataset from parameters: genealogies, mutations and sequencing. Every method simulates through here. */
#ifndef SFABC_SIMULATOR_H
#define SFABC_SIMULATOR_H

#include "mutation.h"

/* One thread's workspace. Start from a zeroed struct with `design` set. */
typedef struct {
    const sfabc_design *design;
    sfabc_table table; /* the latest dataset */
    sfabc_tree tree;   /* its last genealogy */
    double mean_rate;  /* of that genealogy's branches */
    sfabc_mutations mutations;
    sfabc_buffer memory[1];
} sfabc_simulator;

/* `bases`, of shape (genome, site) with the last timepoint first, takes the sequences too unless it is NULL. */
SFABC_CHECKED int sfabc_simulate(sfabc_simulator *simulator, const double *parameters, uint8_t *bases, sfabc_rng *rng);

/* Sequences along a given tree, whose nodes come before their parents. */
SFABC_CHECKED int sfabc_evolve(sfabc_simulator *simulator, const double *parameters, int32_t nodes,
                               const int32_t *parent, const double *length, uint8_t *bases, sfabc_rng *rng);

/* Puts observed counts, of shape (row, pool, state), where a simulation leaves its own. */
SFABC_CHECKED int sfabc_load(sfabc_simulator *simulator, int32_t rows, const int32_t *counts);

void sfabc_simulator_free(sfabc_simulator *simulator);

#endif
