/* What happens to true counts on their way to the user: gaps in an alignment, or reads with their errors. */
#ifndef SFABC_SEQUENCING_H
#define SFABC_SEQUENCING_H

#include "mutation.h"

/* Keeps as many genomes at each site as the alignment has bases there. */
void sfabc_thin(sfabc_table *table, const sfabc_design *design, sfabc_rng *rng);

/* Gives this share of sites a false allele of 2% or more in every pool. */
SFABC_CHECKED int sfabc_add_artefacts(sfabc_table *table, const sfabc_design *design, const sfabc_process *process,
                                      double share, sfabc_rng *rng);

/* Turns genomes into reads, and drops the alleles that stay under the cutoff. */
void sfabc_sequence(sfabc_table *table, const sfabc_design *design, sfabc_rng *rng);

#endif
