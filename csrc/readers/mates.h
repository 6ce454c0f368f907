/* Reads that wait for their mates, by name. */
#ifndef SFABC_MATES_H
#define SFABC_MATES_H

#include "common.h"

/* A run of aligned bases, or of deleted sites if `offset` into the read is negative. */
typedef struct {
    int64_t start, length, offset;
} sfabc_segment;

typedef struct sfabc_read {
    struct sfabc_read *next;
    const char *name;
    const uint8_t *bases, *qualities;
    const sfabc_segment *segments;
    size_t name_length, length, segment_count;
    uint64_t hash;
    int64_t end;
    int32_t contig;
    unsigned which; /* the flag's first-in-pair and last-in-pair bits */
} sfabc_read;

typedef struct {
    sfabc_read **buckets;
    size_t bucket_count, count;
} sfabc_mates;

SFABC_CHECKED int sfabc_mates_init(sfabc_mates *self);
void sfabc_mates_free(sfabc_mates *self);

/* Removes and returns the waiting mate of `read`, for the caller to free, or NULL. Sets the read's hash. */
sfabc_read *sfabc_mates_take(sfabc_mates *self, sfabc_read *read);

/* Keeps a copy of a read for which `take` found nothing. */
SFABC_CHECKED int sfabc_mates_keep(sfabc_mates *self, const sfabc_read *read);

/* Forgets the reads that end before `horizon` (contig << 32 plus position), and leaves the table at most half full. */
SFABC_CHECKED int sfabc_mates_make_room(sfabc_mates *self, int64_t horizon);

#endif
