/* Finite-sites mutation along a tree, at a cost that follows the number of mutations. */
#ifndef SFABC_MUTATION_H
#define SFABC_MUTATION_H

#include "genealogy.h"
#include "table.h"

#define SFABC_MAX_MUTATIONS 50000000

/* Events come at one rate whatever the state, and some change nothing. Choices are cumulative, out of 2^16. */
typedef struct {
    double events; /* per substitution */
    double shape;
    int32_t root[4];
    int32_t next[SFABC_MAX_STATES][4];
} sfabc_process;

/* The events on one tree, in preorder. Start from a zeroed struct. */
typedef struct {
    int32_t count;
    int32_t *branch, *row; /* by event: a place in preorder, and a table row counted from `first_row` */

    /* The branch and outcome of the first event at each site, by row; and the few other events, in order. */
    int32_t first_row, *first, *first_state;
    int32_t repeats, *repeat, *repeat_state;
    sfabc_buffer memory[10];
} sfabc_mutations;

void sfabc_process_init(sfabc_process *process, const sfabc_design *design, const double *parameters);

SFABC_INLINE int32_t sfabc_choose(const int32_t cumulative[4], uint32_t bits)
{
    int32_t u = (int32_t)(bits & 0xffff);
    return (u >= cumulative[0]) + (u >= cumulative[1]) + (u >= cumulative[2]) + (u >= cumulative[3]);
}

/* Mutates this many sites along an ordered tree, and adds the counts of those that were hit to the table. */
SFABC_CHECKED int sfabc_mutate(sfabc_mutations *mutations, sfabc_table *table, const sfabc_tree *tree,
                               const sfabc_design *design, const sfabc_process *process, int32_t sites, sfabc_rng *rng);

/* Gives those rows their places among sites `first` to `stop` - 1, for the steps that need them. */
SFABC_CHECKED int sfabc_choose_sites(sfabc_mutations *mutations, sfabc_table *table, int32_t first, int32_t stop,
                                     sfabc_rng *rng);

/* Writes the same sites into `bases`, of shape (leaf, site), with the leaves in node order. */
void sfabc_write_sequences(const sfabc_mutations *mutations, const sfabc_table *table, sfabc_tree *tree,
                           const sfabc_design *design, const sfabc_process *process, int32_t first, int32_t stop,
                           uint8_t *bases, sfabc_rng *rng);

void sfabc_mutations_free(sfabc_mutations *mutations);

#endif
