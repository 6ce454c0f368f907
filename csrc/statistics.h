/* Summary statistics of a table of counts, the same for observed and simulated data. docs/statistics.md defines them. */
#ifndef SFABC_STATISTICS_H
#define SFABC_STATISTICS_H

#include "table.h"

#define SFABC_BINS 10
#define SFABC_MAX_ERAS 5

/* Which pools and pairs of pools are described, and which of them are added together. */
typedef struct {
    int32_t groups;
    const int32_t *group;   /* by pool */
    const double *in_group; /* by group: covered sites, summed over its pools */

    int32_t pairs, classes;
    const int32_t *pair;    /* (pair, 4): the earlier pool, the later pool, the class, the lag */
    const double *in_class; /* by class: sites covered in both pools, summed over its pairs */

    /* The spectrum set has larger histograms, and so coarser classes: lags for pairs and eras for pools. */
    int32_t views; /* 0: no spectrum; 1: over all alleles; 2: over distinct ones too */
    int32_t lags, eras;
    const int32_t *era;    /* by pool */
    const int32_t *filled; /* by pool: the depth of a site without gaps */
} sfabc_layout;

/* Scratch space. Start from a zeroed struct. */
typedef struct {
    sfabc_buffer memory[8];
} sfabc_scratch;

int32_t sfabc_statistics_count(const sfabc_layout *layout);
SFABC_CHECKED int sfabc_statistics(const sfabc_table *table, const sfabc_layout *layout, sfabc_scratch *scratch,
                                   float *out);
void sfabc_scratch_free(sfabc_scratch *scratch);

/* Between statistics.c, alleles.c and spectrum.c. */

enum {
    SFABC_FREQUENCIES, SFABC_STATUS, SFABC_SUMS, SFABC_TALLIES, SFABC_ALLELES, SFABC_WEIGHTS, SFABC_SEEN, SFABC_CELLS
};

/* One tile of one pool. */
typedef struct {
    float depth[SFABC_TILE];
    int32_t major[SFABC_TILE]; /* -1 where the site is missing */
    int32_t fixed[SFABC_TILE];
} sfabc_status;

#define SFABC_SITE_COUNTS 3 /* sites with two, three, and more alleles */
#define SFABC_KINDS 12      /* at a site with two alleles or more; transition, transversion or deletion; rare or common */

/* The frequency vectors of minor alleles, in tiles of shape (pool, SFABC_TILE), with -1 for missing. */
typedef struct {
    int32_t count;
    float *frequency;
    uint64_t *weight; /* low half: the alleles that have this vector; high half: 1 if it counts as distinct */
    int32_t sites[SFABC_SITE_COUNTS], kinds[SFABC_KINDS];
    size_t slots; /* of the hash table */
} sfabc_alleles;

int32_t sfabc_spectrum_count(const sfabc_layout *layout);
SFABC_CHECKED int sfabc_collect_alleles(sfabc_alleles *alleles, const sfabc_table *table, const sfabc_layout *layout,
                                        const float *frequency, const sfabc_status *status, sfabc_scratch *scratch);
SFABC_CHECKED int sfabc_spectrum(const sfabc_alleles *alleles, int32_t pools, const sfabc_layout *layout,
                                 sfabc_scratch *scratch, float *out);

#endif
