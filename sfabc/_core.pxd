from libc.stdint cimport int32_t, uint8_t, uint64_t


cdef extern from "metropolis.h" nogil:
    enum:
        SFABC_NO_MEMORY
        SFABC_OUT_OF_RANGE
        SFABC_TILE
        SFABC_MAX_BLOCKS
        SFABC_MAX_DIMENSION
        SFABC_MAX_ERAS
        SFABC_MAX_GENOMES
        SFABC_MAX_MUTATIONS
        SFABC_KAPPA
        SFABC_SHAPE
        SFABC_DELETION
        SFABC_GROWTH
        SFABC_SLOW
        SFABC_INHERIT
        SFABC_BLOCKS
        SFABC_GENOMES
        SFABC_ARTEFACTS
        SFABC_SIZES

    ctypedef struct sfabc_rng:
        pass

    ctypedef struct sfabc_design:
        int32_t timepoints, sites, states, pools, segments, f84, ancestors
        const double *times
        const int32_t *genomes
        const int32_t *pool
        const int32_t *segment_end
        double frequencies[4]
        const int32_t *depth
        const int32_t *cutoff
        const double *error

    ctypedef struct sfabc_layout:
        int32_t groups, pairs, classes, views, lags, eras
        const int32_t *group
        const double *in_group
        const int32_t *pair
        const double *in_class
        const int32_t *era
        const int32_t *filled

    ctypedef struct sfabc_table:
        pass

    ctypedef struct sfabc_tree:
        int32_t nodes
        int32_t *parent
        int32_t *node
        double *height
        double *length

    ctypedef struct sfabc_simulator:
        const sfabc_design *design
        sfabc_table table
        sfabc_tree tree
        double mean_rate

    ctypedef struct sfabc_scratch:
        pass

    ctypedef struct sfabc_model:
        int32_t dimension
        const double *base
        const double *loading
        const double *prior

    ctypedef struct sfabc_summaries:
        const float *scale
        const float *weights
        const double *bias

    ctypedef struct sfabc_proposal:
        const double *centre
        const double *cholesky
        double fresh, step

    void sfabc_rng_seed(sfabc_rng *rng, uint64_t seed, uint64_t stream)
    int32_t sfabc_parameter_count(const sfabc_design *design)

    int sfabc_simulate(sfabc_simulator *simulator, const double *parameters, uint8_t *bases, sfabc_rng *rng)
    int sfabc_evolve(sfabc_simulator *simulator, const double *parameters, int32_t nodes, const int32_t *parent,
                     const double *length, uint8_t *bases, sfabc_rng *rng)
    int sfabc_load(sfabc_simulator *simulator, int32_t rows, const int32_t *counts)
    void sfabc_simulator_free(sfabc_simulator *simulator)

    int32_t sfabc_statistics_count(const sfabc_layout *layout)
    int sfabc_statistics(const sfabc_table *table, const sfabc_layout *layout, sfabc_scratch *scratch, float *out)
    void sfabc_scratch_free(sfabc_scratch *scratch)

    double sfabc_log_prior(const sfabc_model *model, const sfabc_design *design, const double *point,
                           double *parameters)
    void sfabc_features(float *statistics, const float *scale, int32_t count)
    int sfabc_advance(sfabc_simulator *simulator, const sfabc_layout *layout, const sfabc_model *model,
                      const sfabc_summaries *summaries, const sfabc_proposal *proposal, double *state, int32_t draws,
                      int32_t thin, double *trace, sfabc_rng *rng)
