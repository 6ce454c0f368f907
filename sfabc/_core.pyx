"""The bridge to the C core. Every call has a workspace of its own and runs without the GIL."""

import numpy as np

from sfabc.errors import InputError

from libc.math cimport NAN
from libc.stdint cimport int32_t, uint8_t, uint64_t

TILE = SFABC_TILE
MAX_BLOCKS = SFABC_MAX_BLOCKS
MAX_DIMENSION = SFABC_MAX_DIMENSION
MAX_ERAS = SFABC_MAX_ERAS
MAX_GENOMES = SFABC_MAX_GENOMES
SIZES = SFABC_SIZES
PLACES = {
    "kappa": SFABC_KAPPA,
    "gamma_shape": SFABC_SHAPE,
    "deletion_ratio": SFABC_DELETION,
    "growth": SFABC_GROWTH,
    "slow_ratio": SFABC_SLOW,
    "inherit": SFABC_INHERIT,
    "blocks": SFABC_BLOCKS,
    "genomes": SFABC_GENOMES,
    "artefacts": SFABC_ARTEFACTS,
}


cdef int check(int status) except -1:
    if status == SFABC_NO_MEMORY:
        raise MemoryError
    if status == SFABC_OUT_OF_RANGE:
        raise InputError(f"these parameters need more than the limit of {SFABC_MAX_MUTATIONS:,} mutations a genealogy")
    return status


cdef const void *hold(list held, values, dtype, Py_ssize_t size) except? NULL:
    """The address of `values` as a C array, which lives as long as `held`."""
    if values is None:
        return NULL
    array = np.ascontiguousarray(values, dtype)
    if array.size != size:
        raise ValueError(f"expected {size} values, found {array.size}")
    held.append(array)
    return <const void *><size_t>array.ctypes.data


cdef class Workspace:
    cdef sfabc_simulator simulator
    cdef sfabc_scratch scratch
    cdef sfabc_rng rng
    cdef list held

    def __cinit__(self, Core core, uint64_t seed=0, uint64_t stream=0):
        self.simulator.design = &core.design
        self.held = []
        sfabc_rng_seed(&self.rng, seed, stream)

    def __dealloc__(self):
        sfabc_simulator_free(&self.simulator)
        sfabc_scratch_free(&self.scratch)


cdef class Core:
    """The simulator for one design, with the statistics of one layout. Threads may share it."""

    cdef sfabc_design design
    cdef sfabc_layout layout
    cdef list held
    cdef readonly int32_t parameters, statistics

    def __cinit__(self, design, layout=None):
        cdef sfabc_design *d = &self.design
        cdef sfabc_layout *s = &self.layout
        held = self.held = []
        d.timepoints, d.sites, d.states, d.pools = len(design.times), design.sites, design.states, design.pools
        d.segments, d.f84, d.ancestors = len(design.segment_end), design.f84, design.ancestors
        d.frequencies = list(design.frequencies)
        d.times = <const double *>hold(held, design.times, np.float64, d.timepoints)
        d.genomes = <const int32_t *>hold(held, design.genomes, np.int32, d.timepoints)
        d.pool = <const int32_t *>hold(held, design.pool, np.int32, d.timepoints)
        d.segment_end = <const int32_t *>hold(held, design.segment_end, np.int32, d.segments)
        d.depth = <const int32_t *>hold(held, design.depth, np.int32, design.sites * design.pools)
        d.cutoff = <const int32_t *>hold(held, design.cutoff, np.int32, design.sites * design.pools)
        d.error = <const double *>hold(held, design.error, np.float64, d.pools)
        self.parameters = sfabc_parameter_count(d)
        if layout is None:
            return
        s.groups, s.pairs, s.classes = len(layout.in_group), len(layout.pair), len(layout.in_class)
        s.views, s.lags, s.eras = layout.views, layout.lags, layout.eras
        s.group = <const int32_t *>hold(held, layout.group, np.int32, d.pools)
        s.in_group = <const double *>hold(held, layout.in_group, np.float64, s.groups)
        s.pair = <const int32_t *>hold(held, layout.pair, np.int32, 4 * s.pairs)
        s.in_class = <const double *>hold(held, layout.in_class, np.float64, s.classes)
        s.era = <const int32_t *>hold(held, layout.era, np.int32, d.pools)
        s.filled = <const int32_t *>hold(held, design.filled, np.int32, d.pools)
        self.statistics = sfabc_statistics_count(s)

    def describe(self, counts, scale=None):
        """The statistics, or with `scale` the features, of counts of shape (variable site, pool, state)."""
        cdef Workspace work = Workspace(self)
        cdef int32_t rows = len(counts)
        cdef const int32_t *cells = <const int32_t *>hold(
            work.held, counts, np.int32, len(counts) * self.design.pools * self.design.states)
        cdef const float *scales = <const float *>hold(work.held, scale, np.float32, self.statistics)
        cdef float[::1] out = np.empty(self.statistics, np.float32)
        check(sfabc_load(&work.simulator, rows, cells))
        check(sfabc_statistics(&work.simulator.table, &self.layout, &work.scratch, &out[0]))
        if scales:
            sfabc_features(&out[0], scales, self.statistics)
        return out.base

    def simulate_statistics(self, parameters, float[:, ::1] out, uint64_t seed, uint64_t stream, scale=None):
        """Fills row i of `out` from random stream `stream` + i; with NaN if it needs too many mutations."""
        cdef Workspace work = Workspace(self)
        cdef const double *values = <const double *>hold(
            work.held, parameters, np.float64, out.shape[0] * self.parameters)
        cdef const float *scales = <const float *>hold(work.held, scale, np.float32, out.shape[1])
        cdef Py_ssize_t row
        cdef int status = 0
        if out.shape[1] != self.statistics:
            raise ValueError(f"expected {self.statistics} columns")
        with nogil:
            for row in range(out.shape[0]):
                sfabc_rng_seed(&work.rng, seed, stream + row)
                status = sfabc_simulate(&work.simulator, values + row * self.parameters, NULL, &work.rng)
                if status == SFABC_OUT_OF_RANGE:
                    out[row, :] = NAN
                    status = 0
                    continue
                status = status or sfabc_statistics(&work.simulator.table, &self.layout, &work.scratch, &out[row, 0])
                if status:
                    break
                if scales:
                    sfabc_features(&out[row, 0], scales, self.statistics)
        check(status)

    def simulate(self, parameters, uint64_t seed, uint64_t stream, uint8_t[:, ::1] bases):
        """Fills `bases` with one dataset's sequences, and returns its last genealogy."""
        cdef Workspace work = Workspace(self, seed, stream)
        cdef const double *values = <const double *>hold(work.held, parameters, np.float64, self.parameters)
        cdef sfabc_tree *tree = &work.simulator.tree
        cdef int status
        with nogil:
            status = sfabc_simulate(&work.simulator, values, &bases[0, 0], &work.rng)
        check(status)

        tree.parent[tree.nodes - 1] = -1
        length = np.empty(tree.nodes)
        length[np.asarray(<int32_t[:tree.nodes]>tree.node)] = <double[:tree.nodes]>tree.length
        return {
            "parent": np.array(<int32_t[:tree.nodes]>tree.parent),
            "height": np.array(<double[:tree.nodes]>tree.height),
            "length": length,
            "mean_rate": work.simulator.mean_rate,
        }

    def evolve(self, parameters, parent, length, uint8_t[:, ::1] bases, uint64_t seed, uint64_t stream):
        cdef Workspace work = Workspace(self, seed, stream)
        cdef int32_t nodes = len(parent)
        cdef const double *values = <const double *>hold(work.held, parameters, np.float64, self.parameters)
        cdef const int32_t *parents = <const int32_t *>hold(work.held, parent, np.int32, nodes)
        cdef const double *lengths = <const double *>hold(work.held, length, np.float64, nodes)
        cdef int status
        with nogil:
            status = sfabc_evolve(&work.simulator, values, nodes, parents, lengths, &bases[0, 0], &work.rng)
        check(status)

    cdef sfabc_model convert(self, model, list held) except *:
        cdef sfabc_model c
        c.dimension = len(model.prior)
        if c.dimension > SFABC_MAX_DIMENSION:
            raise ValueError(f"more than {SFABC_MAX_DIMENSION} coordinates")
        c.base = <const double *>hold(held, model.base, np.float64, self.parameters)
        c.loading = <const double *>hold(held, model.loading, np.float64, self.parameters * c.dimension)
        c.prior = <const double *>hold(held, model.prior, np.float64, 5 * c.dimension)
        return c

    def decode(self, model, points):
        """The simulator's parameters and the log prior density at each point."""
        held = []
        cdef sfabc_model c = self.convert(model, held)
        cdef const double *x = <const double *>hold(held, points, np.float64, len(points) * c.dimension)
        cdef double[:, ::1] parameters = np.empty((len(points), self.parameters))
        cdef double[::1] density = np.empty(len(points))
        cdef Py_ssize_t row
        with nogil:
            for row in range(density.shape[0]):
                density[row] = sfabc_log_prior(&c, &self.design, x + row * c.dimension, &parameters[row, 0])
        return parameters.base, density.base

    def advance(self, model, kernel, start, int32_t draws, int32_t thin, uint64_t seed, uint64_t stream):
        """The next `draws` kept states of a chain, and the number of moves that it accepted."""
        cdef Workspace work = Workspace(self, seed, stream)
        cdef sfabc_model c = self.convert(model, work.held)
        cdef sfabc_summaries summaries
        cdef sfabc_proposal proposal
        padded = np.zeros((c.dimension, (self.statistics + SFABC_TILE - 1) // SFABC_TILE * SFABC_TILE), np.float32)
        padded[:, :self.statistics] = kernel.weights
        summaries.scale = <const float *>hold(work.held, kernel.scale, np.float32, self.statistics)
        summaries.weights = <const float *>hold(work.held, padded, np.float32, padded.size)
        summaries.bias = <const double *>hold(work.held, kernel.bias, np.float64, c.dimension)
        proposal.centre = <const double *>hold(work.held, kernel.centre, np.float64, c.dimension)
        proposal.cholesky = <const double *>hold(work.held, kernel.cholesky, np.float64, c.dimension * c.dimension)
        proposal.fresh, proposal.step = kernel.fresh, kernel.step
        cdef double[::1] state = np.array(start, np.float64).reshape(2 * c.dimension)
        cdef double[:, ::1] trace = np.empty((draws, 2 * c.dimension))
        cdef int status
        with nogil:
            status = sfabc_advance(&work.simulator, &self.layout, &c, &summaries, &proposal, &state[0], draws, thin,
                                   &trace[0, 0], &work.rng)
        return trace.base, check(status)
