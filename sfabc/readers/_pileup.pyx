"""The bridge to csrc/readers."""

from libc.stdint cimport int32_t, int64_t, uint8_t

import numpy as np

from sfabc.errors import InputError


cdef extern from "readers/pileup.h" nogil:
    enum:
        SFABC_NO_MEMORY, SFABC_TOO_MANY_SITES, SFABC_NEEDS_REFERENCE, SFABC_OUT_OF_ORDER, SFABC_FATES

    ctypedef struct sfabc_contig:
        int64_t start, end
        const uint8_t *reference

    ctypedef struct sfabc_tally:
        sfabc_contig *contigs

    ctypedef struct sfabc_pileup:
        sfabc_tally tally
        int min_base_quality, min_mapping_quality, keep_duplicates, sorted
        int64_t fates[SFABC_FATES]

    int sfabc_pileup_init(sfabc_pileup *, int32_t, int64_t)
    void sfabc_pileup_free(sfabc_pileup *)
    int64_t sfabc_pileup_feed(sfabc_pileup *, const uint8_t *, int64_t)
    void sfabc_tally_export(const sfabc_tally *, int64_t *, int64_t *, int32_t *, int64_t *, int32_t *)


FATES = ("counted", "unmapped", "secondary", "qc_fail", "low_mapping_quality", "no_sequence", "duplicate")


class OutOfOrder(Exception):
    """The reads looked sorted at first, but are not."""


cdef class Pileup:
    """Counts BAM records. For one thread at a time."""

    cdef sfabc_pileup state
    cdef list references
    cdef int64_t max_sites

    def __cinit__(
        self, windows, references, int min_base_quality, int min_mapping_quality, bint keep_duplicates,
        bint assume_sorted, int64_t max_sites,
    ):
        cdef bytes reference
        if sfabc_pileup_init(&self.state, len(windows), max_sites):
            raise MemoryError
        self.state.min_base_quality = min_base_quality
        self.state.min_mapping_quality = min_mapping_quality
        self.state.keep_duplicates = keep_duplicates
        self.state.sorted = assume_sorted
        self.references = list(references)
        self.max_sites = max_sites
        for index, (start, end) in enumerate(windows):
            self.state.tally.contigs[index].start = start
            self.state.tally.contigs[index].end = end
            reference = self.references[index]
            if len(reference) >= end:
                self.state.tally.contigs[index].reference = reference

    def __dealloc__(self):
        sfabc_pileup_free(&self.state)

    def feed(self, const uint8_t[::1] data not None):
        cdef const uint8_t *start = &data[0]
        cdef int64_t used, size = data.shape[0]
        with nogil:
            used = sfabc_pileup_feed(&self.state, start, size)
        if used >= 0:
            return used
        if used == SFABC_NO_MEMORY:
            raise MemoryError
        if used == SFABC_OUT_OF_ORDER:
            raise OutOfOrder
        if used == SFABC_TOO_MANY_SITES:
            raise InputError(f"the reads cover more than the limit of {self.max_sites:,} sites: choose a --region")
        record = sum(self.fates().values()) + 1
        if used == SFABC_NEEDS_REFERENCE:
            raise InputError(f"record {record:,} writes bases as '=': give the reference with --reference FASTA")
        raise InputError(f"record {record:,} is malformed")

    def fates(self):
        return {name: self.state.fates[index] for index, name in enumerate(FATES)}

    def export(self):
        cdef int64_t sizes[2]
        with nogil:
            sfabc_tally_export(&self.state.tally, sizes, NULL, NULL, NULL, NULL)
        # One spare row each, so that an empty array has an address.
        cdef int64_t[::1] keys = np.empty(sizes[0] + 1, np.int64)
        cdef int32_t[:, ::1] counts = np.empty((sizes[0] + 1, 5), np.int32)
        cdef int64_t[::1] rows = np.empty(sizes[1] + 1, np.int64)
        cdef int32_t[:, :, :, ::1] evidence = np.empty((sizes[1] + 1, 2, 3, 4), np.int32)
        with nogil:
            sfabc_tally_export(&self.state.tally, sizes, &keys[0], &counts[0, 0], &rows[0], &evidence[0, 0, 0, 0])
        return (
            np.asarray(keys)[: sizes[0]],
            np.asarray(counts)[: sizes[0]],
            np.asarray(rows)[: sizes[1]],
            np.asarray(evidence)[: sizes[1]],
        )
