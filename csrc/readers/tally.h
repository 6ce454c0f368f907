/* Counters by site, in pages that exist only where reads fall. */
#ifndef SFABC_TALLY_H
#define SFABC_TALLY_H

#include "common.h"

#define SFABC_TOO_MANY_SITES (-10)

/* The slots of one site. Every read is entered by itself, as evidence for the artefact screen; what overlapping mates
 * should not have added is entered apart, and taken off at the end. All counters thus only grow. */
enum {
    SFABC_ZONE_END = 4,   /* evidence slot = strand + zone + base; the middle of a read is zone 0 */
    SFABC_ZONE_INDEL = 8,
    SFABC_REVERSE = 12,
    SFABC_EVIDENCE = 24,  /* the number of evidence slots */
    SFABC_DELETED = 24,
    SFABC_SURPLUS = 25,   /* A, C, G, T and deletion */
    SFABC_IGNORED = 30,   /* takes the bases that do not count, to spare the inner loop a branch */
    SFABC_SLOTS = 32,
    SFABC_PAGE = 256
};

/* 16-bit counters keep a site within one cache line. They spill into 32 bits before they can overflow. */
typedef struct {
    uint16_t slots[SFABC_PAGE * SFABC_SLOTS];
    uint32_t *spilled;
    uint32_t visits;
} sfabc_page;

typedef struct {
    int64_t start, end;       /* the sites to count, from 0 and half open */
    const uint8_t *reference; /* base codes up to `end`, or NULL */
    sfabc_page **pages;
} sfabc_contig;

typedef struct {
    sfabc_contig *contigs;
    int32_t contig_count;
    int64_t pages_left;
} sfabc_tally;

SFABC_CHECKED int sfabc_tally_init(sfabc_tally *self, int32_t contig_count, int64_t max_sites);
void sfabc_tally_free(sfabc_tally *self);

/* Adds one to a slot at each of `length` sites from `start`: to slots[i], or to `slot` if `slots` is NULL. */
SFABC_CHECKED int sfabc_tally_add(
    sfabc_tally *self, int32_t contig, int64_t start, int64_t length, const uint8_t *slots, uint8_t slot);

/* Lists the covered sites: keys (contig << 32 | position from 1) and five counts each. For those with a second allele
 * in at least 1% and 3 reads, also their row and evidence. With `keys` NULL it only fills in the two `sizes`. */
void sfabc_tally_export(
    const sfabc_tally *self, int64_t sizes[2], int64_t *keys, int32_t *counts, int64_t *rows, int32_t *evidence);

#endif
