/* Counts the bases of BAM alignment records (SAM specification, section 4.2). */
#ifndef SFABC_PILEUP_H
#define SFABC_PILEUP_H

#include "readers/mates.h"
#include "readers/tally.h"

#define SFABC_BAD_RECORD (-11)
#define SFABC_NEEDS_REFERENCE (-12) /* a read has "=" for a base */
#define SFABC_OUT_OF_ORDER (-13)    /* a mate may have been forgotten too soon: count again with `sorted` off */

enum {
    SFABC_COUNTED,
    SFABC_UNMAPPED,
    SFABC_SECONDARY,
    SFABC_QC_FAIL,
    SFABC_LOW_MAPPING_QUALITY,
    SFABC_NO_SEQUENCE,
    SFABC_DUPLICATE,
    SFABC_FATES
};

typedef struct {
    sfabc_tally tally;
    int min_base_quality, min_mapping_quality, keep_duplicates;
    int sorted; /* assumed until the reads show otherwise; a header's word is not trusted */
    int64_t fates[SFABC_FATES];

    sfabc_mates mates;
    int64_t furthest, horizon;
    uint8_t base_pairs[256][2];
    uint8_t *bytes;
    sfabc_segment *segments;
    size_t byte_room, segment_room;
} sfabc_pileup;

/* `self` must be zeroed. Set the options and the contigs' windows afterwards. Free it even after a failure. */
SFABC_CHECKED int sfabc_pileup_init(sfabc_pileup *self, int32_t contig_count, int64_t max_sites);
void sfabc_pileup_free(sfabc_pileup *self);

/* Counts the whole records at the start of `data`. Returns the number of bytes used, or a negative status. */
SFABC_CHECKED int64_t sfabc_pileup_feed(sfabc_pileup *self, const uint8_t *data, int64_t size);

#endif
