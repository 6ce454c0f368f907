"""The bridge to csrc/likelihood."""

from libc.stdint cimport int64_t, uint8_t, uint64_t

import numpy as np

from sfabc.errors import InputError


cdef extern from "likelihood/sampler.h" nogil:
    enum:
        SFABC_NO_MEMORY
        SFABC_CATEGORIES
        SFABC_PARAMETERS
        SFABC_COLUMNS
        SFABC_MOST_LEVELS

    ctypedef struct sfabc_alignment:
        int tips, patterns
        const uint8_t *bases
        const double *weight
        const double *age

    ctypedef struct sfabc_model:
        double frequency[4]
        int f84, categories

    ctypedef struct sfabc_prior:
        double mean, precision, tilt, decay, lower, upper

    ctypedef struct sfabc_problem:
        sfabc_alignment data
        sfabc_model model
        sfabc_prior prior[SFABC_PARAMETERS]
        double start[SFABC_PARAMETERS]
        int relaxed

    ctypedef struct sfabc_tree:
        int nodes

    ctypedef struct sfabc_state:
        sfabc_tree tree
        double log_likelihood

    ctypedef struct sfabc_chain:
        sfabc_state now

    ctypedef struct sfabc_level:
        double power

    ctypedef struct sfabc_sampler:
        int levels
        int64_t sweeps
        sfabc_chain chain[SFABC_MOST_LEVELS]
        sfabc_level level[SFABC_MOST_LEVELS]
        int64_t swaps[SFABC_MOST_LEVELS]
        sfabc_state best

    void sfabc_model_set_kappa(sfabc_model *model, double kappa)
    void sfabc_model_set_shape(sfabc_model *model, double shape)
    void sfabc_tree_export(const sfabc_tree *tree, int *parent, double *height, double *length)
    int sfabc_sampler_init(sfabc_sampler *, const sfabc_problem *, int levels, uint64_t seed, uint64_t stream)
    void sfabc_sampler_free(sfabc_sampler *sampler)
    void sfabc_sampler_run(sfabc_sampler *sampler, size_t sweeps, double *draws)


cdef extern from "likelihood/ratio.h" nogil:
    int sfabc_clock_ratio(
        const sfabc_alignment *, const sfabc_model *, double mu, double *log_likelihood, int *, double *, double *
    )


PARAMETERS = ("N", "mu", "kappa", "gamma_shape", "rate_spread")
COLUMNS = (*PARAMETERS, "area", "log_likelihood", "depth", "tree_length")
CATEGORIES = SFABC_CATEGORIES
MOST_LEVELS = SFABC_MOST_LEVELS


cdef int check(int status) except -1:
    if status == SFABC_NO_MEMORY:
        raise MemoryError
    if status:
        raise InputError("mu is so high that the sequences would be unrelated: check its value, prior and time unit")
    return 0


cdef int describe(alignment, substitution, sfabc_alignment *data, sfabc_model *model) except -1:
    """`data` borrows the alignment's arrays."""
    cdef const uint8_t[:, ::1] bases = alignment.patterns
    cdef const double[::1] weight = alignment.weights, age = alignment.ages
    if not (bases.shape[0] == age.shape[0] > 1 and bases.shape[1] == weight.shape[0] > 0):
        raise ValueError("the alignment's arrays do not fit together")
    data[0] = sfabc_alignment(<int>bases.shape[0], <int>bases.shape[1], &bases[0, 0], &weight[0], &age[0])
    for i, frequency in zip(range(4), alignment.frequencies(substitution), strict=True):
        model.frequency[i] = frequency
    model.f84 = substitution.family == "F84"
    model.categories = SFABC_CATEGORIES if substitution.gamma else 1
    return 0


cdef class Genealogy:
    """Tips come first, then inner nodes by height. `length` is in substitutions per site above each node."""

    cdef readonly object parent, height, length
    cdef readonly double log_likelihood
    cdef int[::1] parents
    cdef double[::1] heights, lengths

    def __cinit__(self, int nodes):
        self.parents = self.parent = np.empty(nodes, np.intc)
        self.heights = self.height = np.empty(nodes)
        self.lengths = self.length = np.empty(nodes)


cdef class Sampler:
    """A cold chain and its heated companions. Only one thread at a time may use it."""

    cdef sfabc_sampler sampler
    cdef object alignment

    def __cinit__(self, alignment, substitution, parameters, bint relaxed, int levels, uint64_t seed, uint64_t stream):
        cdef sfabc_problem problem
        cdef int status
        self.alignment = alignment
        describe(alignment, substitution, &problem.data, &problem.model)
        for i, name in enumerate(PARAMETERS):
            start, prior, decay = parameters[name]
            problem.start[i] = start
            problem.prior[i] = sfabc_prior(prior.mean, prior.precision, prior.tilt, decay, prior.lower, prior.upper)
        problem.relaxed = relaxed
        with nogil:
            status = sfabc_sampler_init(&self.sampler, &problem, levels, seed, stream)
        check(status)

    def __dealloc__(self):
        sfabc_sampler_free(&self.sampler)

    def run(self, size_t sweeps):
        """One row of COLUMNS per sweep."""
        result = np.empty((sweeps, SFABC_COLUMNS))
        cdef double[:, ::1] draws = result
        with nogil:
            sfabc_sampler_run(&self.sampler, sweeps, &draws[0, 0])
        return result

    def genealogy(self, bint best=False):
        """The cold chain's present genealogy, or that of the highest likelihood so far."""
        cdef sfabc_state *state = &self.sampler.best if best else &self.sampler.chain[0].now
        cdef Genealogy tree = Genealogy(state.tree.nodes)
        sfabc_tree_export(&state.tree, &tree.parents[0], &tree.heights[0], &tree.lengths[0])
        tree.log_likelihood = state.log_likelihood
        return tree

    def temperatures(self):
        return [1 / self.sampler.level[i].power for i in range(self.sampler.levels)]

    def swap_rates(self):
        return [self.sampler.swaps[i] / <double>self.sampler.sweeps for i in range(self.sampler.levels - 1)]


def fit_clock(alignment, substitution, double kappa, double gamma_shape, double mu):
    """The greatest log-likelihood under a clock, and the same topology with the best free lengths."""
    cdef sfabc_alignment data
    cdef sfabc_model model
    cdef double log_likelihood[2]
    cdef int status
    describe(alignment, substitution, &data, &model)
    sfabc_model_set_kappa(&model, kappa)
    sfabc_model_set_shape(&model, gamma_shape)
    cdef Genealogy tree = Genealogy(2 * data.tips - 1)
    with nogil:
        status = sfabc_clock_ratio(
            &data, &model, mu, log_likelihood, &tree.parents[0], &tree.heights[0], &tree.lengths[0]
        )
    check(status)
    tree.log_likelihood = log_likelihood[1]
    return log_likelihood[0], tree
