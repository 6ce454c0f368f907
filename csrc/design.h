/* What is fixed about a study (the design), and what varies between simulations (the parameters). */
#ifndef SFABC_DESIGN_H
#define SFABC_DESIGN_H

#include "common.h"

#define SFABC_MAX_STATES 5 /* A, C, G, T and, on request, a deletion */
#define SFABC_MAX_BLOCKS 32
#define SFABC_MAX_GENOMES 1000000

/* The arrays belong to the caller. */
typedef struct {
    int32_t timepoints, sites, states;
    const double *times;    /* increasing */
    const int32_t *genomes; /* per timepoint; 0 where unknown */

    /* Counts are kept by pool. Neighbouring timepoints of an alignment may share one. */
    int32_t pools;
    const int32_t *pool; /* per timepoint */

    /* Each segment has genealogies of its own. */
    int32_t segments;
    const int32_t *segment_end;

    double frequencies[4];
    int32_t f84; /* kappa is Felsenstein's K + 1, not Hasegawa's ratio */

    const int32_t *depth;  /* (site, pool); NULL if every genome is seen once at every site */
    const int32_t *cutoff; /* (site, pool): the fewest reads that make an allele; NULL for exact counts */
    const double *error;   /* per pool: the chance of reading one particular wrong base */
    int32_t ancestors;     /* follow larger pools from this many ancestors only; 0 follows every genome */
} sfabc_design;

/* Places in a parameter vector. It goes on with one N and then one mu per timepoint. Each holds from that timepoint
 * back to the one before it, and the first timepoint's hold for all earlier time. */
enum {
    SFABC_KAPPA,
    SFABC_SHAPE,     /* of gamma rates across sites; 0 for equal rates */
    SFABC_DELETION,  /* rate of gaining or losing a deletion, over mu */
    SFABC_GROWTH,    /* exponential growth per time unit */
    SFABC_SLOW,      /* the rate of slow branches over that of fast ones; 1 or more is a strict clock */
    SFABC_INHERIT,   /* the chance that a branch copies its parent's rate; negative for an exactly even split */
    SFABC_BLOCKS,    /* unlinked blocks in each segment */
    SFABC_GENOMES,   /* the typical size of pools whose size is unknown */
    SFABC_ARTEFACTS, /* the share of sites with a recurrent false allele of 2% or more */
    SFABC_SIZES
};

SFABC_INLINE int32_t sfabc_parameter_count(const sfabc_design *design)
{
    return SFABC_SIZES + 2 * design->timepoints;
}

#endif
