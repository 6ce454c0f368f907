#include "readers/pileup.h"

#include <string.h>

enum { DELETION = 4, NO_BASE = 5, AS_REFERENCE = 6 }; /* base codes after A, C, G, T */
enum { MATCH, INSERT, DELETE, SKIP, SOFT_CLIP, HARD_CLIP, PAD, EQUAL, DIFFER };
enum {
    FIXED_FIELDS = 32,
    MAX_RECORD = 1 << 28,
    NEAR = 10,   /* bases from an end of the alignment, or from an indel */
    SLACK = 1000 /* how far out of order a sorted file may be, as after primer trimming */
};

#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

static uint32_t u16(const uint8_t *p) { return p[0] | (uint32_t)p[1] << 8; }
static uint32_t u32(const uint8_t *p) { return u16(p) | u16(p + 2) << 16; }

int sfabc_pileup_init(sfabc_pileup *self, int32_t contig_count, int64_t max_sites)
{
    uint8_t codes[16]; /* of "=ACMGRSVTWYHKDBN" */
    memset(codes, NO_BASE, sizeof codes);
    codes[0] = AS_REFERENCE;
    for (uint8_t base = 0; base < 4; base++)
        codes[1 << base] = base;
    for (int byte = 0; byte < 256; byte++) {
        self->base_pairs[byte][0] = codes[byte >> 4];
        self->base_pairs[byte][1] = codes[byte & 15];
    }
    self->furthest = self->horizon = INT64_MIN;
    int status = sfabc_tally_init(&self->tally, contig_count, max_sites);
    return status ? status : sfabc_mates_init(&self->mates);
}

void sfabc_pileup_free(sfabc_pileup *self)
{
    sfabc_tally_free(&self->tally);
    sfabc_mates_free(&self->mates);
    free(self->bytes);
    free(self->segments);
}

static int reserve(sfabc_pileup *self, size_t bytes, size_t segments)
{
    if (bytes > self->byte_room) {
        free(self->bytes);
        self->bytes = malloc(self->byte_room = 2 * bytes);
    }
    if (segments > self->segment_room) {
        free(self->segments);
        self->segments = malloc((self->segment_room = 2 * segments) * sizeof *self->segments);
    }
    return self->bytes && self->segments ? 0 : SFABC_NO_MEMORY;
}

static size_t value_size(uint8_t type)
{
    return memchr("AcC", type, 3) ? 1 : memchr("sS", type, 2) ? 2 : memchr("iIf", type, 3) ? 4 : type == 'd' ? 8 : 0;
}

/* A CIGAR of over 65,535 operations is kept in the tag CG (section 4.2.2). Changes nothing if there is none. */
static void find_long_cigar(const uint8_t *tag, const uint8_t *end, const uint8_t **cigar, size_t *operations)
{
    while (end - tag >= 8) {
        uint64_t size = value_size(tag[2]), left = (uint64_t)(end - tag) - 3;
        if (tag[2] == 'B') {
            size = 5 + (uint64_t)value_size(tag[3]) * u32(tag + 4);
        } else if (!size) {
            const uint8_t *nul = memchr(tag + 3, 0, left);
            size = nul ? (uint64_t)(nul - tag) - 2 : left;
        }
        if (size > left)
            return;
        if (!memcmp(tag, "CGBI", 4) && size > 5) {
            *cigar = tag + 8;
            *operations = u32(tag + 4);
        }
        tag += 3 + size;
    }
}

static void mark(uint8_t *zones, int64_t length, int64_t from, int64_t to, uint8_t zone)
{
    from = MAX(from, 0);
    to = MIN(to, length);
    if (from < to)
        memset(zones + from, zone, (size_t)(to - from));
}

/* Splits the CIGAR into segments and gives each base of the read its zone. */
static int walk(
    sfabc_pileup *self, sfabc_read *read, int64_t at, const uint8_t *cigar, size_t operations, uint8_t *zones)
{
    int64_t offset = 0, first = -1, last = 0, length = (int64_t)read->length;
    memset(zones, 0, read->length);
    for (size_t i = 0; i < operations; i++) {
        uint32_t operation = u32(cigar + 4 * i) & 15;
        int64_t run = u32(cigar + 4 * i) >> 4;
        if (operation == MATCH || operation == EQUAL || operation == DIFFER) {
            self->segments[read->segment_count++] = (sfabc_segment){at, run, offset};
            first = first < 0 ? offset : first;
            last = offset += run;
            at += run;
        } else if (operation == INSERT) {
            mark(zones, length, offset - NEAR, offset + run + NEAR, SFABC_ZONE_INDEL);
            offset += run;
        } else if (operation == DELETE) {
            mark(zones, length, offset - NEAR, offset + NEAR, SFABC_ZONE_INDEL);
            self->segments[read->segment_count++] = (sfabc_segment){at, run, -1};
            at += run;
        } else if (operation == SKIP) {
            at += run;
        } else if (operation == SOFT_CLIP) {
            offset += run;
        } else if (operation != HARD_CLIP && operation != PAD) {
            return SFABC_BAD_RECORD;
        }
    }
    mark(zones, length, first, first + NEAR, SFABC_ZONE_END);
    mark(zones, length, last - NEAR, last, SFABC_ZONE_END);
    read->segments = self->segments;
    read->end = MIN(at, INT32_MAX);
    return offset == length ? 0 : SFABC_BAD_RECORD;
}

static int copy_reference(const sfabc_contig *contig, const sfabc_read *read, uint8_t *bases)
{
    for (const sfabc_segment *s = read->segments; s < read->segments + read->segment_count; s++) {
        for (int64_t i = 0; s->offset >= 0 && i < s->length && s->start + i < contig->end; i++) {
            if (bases[s->offset + i] != AS_REFERENCE)
                continue;
            if (!contig->reference)
                return SFABC_NEEDS_REFERENCE;
            bases[s->offset + i] = contig->reference[s->start + i] < 4 ? contig->reference[s->start + i] : NO_BASE;
        }
    }
    return 0;
}

static void choose_slots(
    uint8_t *restrict slots, const uint8_t *restrict bases, const uint8_t *restrict qualities, size_t length,
    uint8_t strand, uint8_t floor)
{
    for (size_t i = 0; i < length; i++) {
        uint8_t slot = (uint8_t)(slots[i] + strand + bases[i]);
        slots[i] = (bases[i] < 4) & (qualities[i] >= floor) ? slot : SFABC_IGNORED;
    }
}

/* Where two segments of a pair overlap, takes back what `own` should not have added. If the mates agree and both
 * counted, the one that `yields` gives way; if they differ, any that is not the better; a deletion and a base cancel. */
static int take_back(
    sfabc_pileup *self, const sfabc_read *own, const sfabc_segment *s, const sfabc_read *other, const sfabc_segment *t,
    int yields, uint8_t *restrict slots)
{
    int64_t start = MAX(s->start, t->start), length = MIN(s->start + s->length, t->start + t->length) - start;
    uint8_t floor = (uint8_t)self->min_base_quality, any = 0;
    if (length <= 0)
        return 0;
    if (s->offset < 0 && t->offset < 0)
        return yields ? sfabc_tally_add(&self->tally, own->contig, start, length, NULL, SFABC_SURPLUS + DELETION) : 0;
    int64_t here = s->offset + start - s->start, there = t->offset + start - t->start;
    if (s->offset < 0) {
        for (int64_t i = 0; i < length; i++)
            slots[i] = other->bases[there + i] < 4 ? SFABC_SURPLUS + DELETION : SFABC_IGNORED;
        return sfabc_tally_add(&self->tally, own->contig, start, length, slots, 0);
    }
    const uint8_t *restrict a = own->bases + here, *restrict p = own->qualities + here;
    if (t->offset < 0) {
        for (int64_t i = 0; i < length; i++)
            slots[i] = a[i] < 4 && p[i] >= floor ? (uint8_t)(SFABC_SURPLUS + a[i]) : SFABC_IGNORED;
        return sfabc_tally_add(&self->tally, own->contig, start, length, slots, 0);
    }
    const uint8_t *restrict b = other->bases + there, *restrict q = other->qualities + there;
    uint8_t gives_way = yields != 0;
    for (int64_t i = 0; i < length; i++) {
        uint8_t loses = ((a[i] == b[i]) & gives_way & (q[i] >= floor)) | ((a[i] != b[i]) & (b[i] < 4) & (p[i] <= q[i]));
        uint8_t slot = (uint8_t)(SFABC_SURPLUS + a[i]);
        loses &= (a[i] < 4) & (p[i] >= floor);
        slots[i] = loses ? slot : SFABC_IGNORED;
        any |= loses;
    }
    return any ? sfabc_tally_add(&self->tally, own->contig, start, length, slots, 0) : 0;
}

/* `slots` has room for the longer of the two reads. */
static int merge(sfabc_pileup *self, const sfabc_read *read, const sfabc_read *mate, uint8_t *slots)
{
    const sfabc_segment *s = read->segments, *t = mate->segments;
    int status = 0;
    while (!status && s < read->segments + read->segment_count && t < mate->segments + mate->segment_count) {
        status = take_back(self, read, s, mate, t, 1, slots);
        if (!status)
            status = take_back(self, mate, t, read, s, 0, slots);
        if (s->start + s->length <= t->start + t->length)
            s++;
        else
            t++;
    }
    return status;
}

static int pair(sfabc_pileup *self, sfabc_read *read, int64_t start, uint8_t *slots)
{
    int64_t key = ((int64_t)read->contig << 32) + start;
    if (key < self->horizon)
        return SFABC_OUT_OF_ORDER;
    if (key + SLACK < self->furthest)
        self->sorted = 0;
    self->furthest = MAX(self->furthest, key);

    sfabc_read *mate = sfabc_mates_take(&self->mates, read);
    if (mate) {
        int status = merge(self, read, mate, slots);
        free(mate);
        return status;
    }
    if (self->mates.count >= self->mates.bucket_count) {
        if (self->sorted)
            self->horizon = self->furthest - SLACK;
        int status = sfabc_mates_make_room(&self->mates, self->horizon);
        if (status)
            return status;
    }
    return sfabc_mates_keep(&self->mates, read);
}

/* Returns the record's fate, or a negative status. */
static int count_record(sfabc_pileup *self, const uint8_t *record, size_t size)
{
    uint32_t flag = u16(record + 14);
    int64_t start = (int32_t)u32(record + 4);
    size_t operations = u16(record + 12);
    sfabc_read read = {
        .contig = (int32_t)u32(record),
        .name = (const char *)record + FIXED_FIELDS,
        .name_length = record[8],
        .length = u32(record + 16),
        .which = flag & 0xc0,
    };
    if (read.length > size || read.contig >= self->tally.contig_count
        || FIXED_FIELDS + read.name_length + 4 * operations + (read.length + 1) / 2 + read.length > size)
        return SFABC_BAD_RECORD;
    if (flag & 0x4 || read.contig < 0 || start < 0 || !operations)
        return SFABC_UNMAPPED;
    if (flag & 0x100)
        return SFABC_SECONDARY;
    if (flag & 0x200)
        return SFABC_QC_FAIL;
    if (record[9] < self->min_mapping_quality)
        return SFABC_LOW_MAPPING_QUALITY;
    if (!read.length)
        return SFABC_NO_SEQUENCE;
    if (flag & 0x400 && !self->keep_duplicates)
        return SFABC_DUPLICATE;

    const uint8_t *cigar = record + FIXED_FIELDS + read.name_length, *packed = cigar + 4 * operations;
    read.qualities = packed + (read.length + 1) / 2; /* all 255 if missing, which passes any floor */
    if (u32(cigar) == (read.length << 4 | SOFT_CLIP))
        find_long_cigar(read.qualities + read.length, record + size, &cigar, &operations);
    /* Scratch only grows, so it also holds the length of any mate that waits. */
    int status = reserve(self, 2 * read.length + 2, operations);
    if (status)
        return status;
    uint8_t *bases = self->bytes, *slots = self->bytes + self->byte_room / 2;
    for (size_t i = 0; i < (read.length + 1) / 2; i++)
        memcpy(bases + 2 * i, self->base_pairs[packed[i]], 2);
    read.bases = bases;
    status = walk(self, &read, start, cigar, operations, slots);
    if (!status && memchr(bases, AS_REFERENCE, read.length))
        status = copy_reference(&self->tally.contigs[read.contig], &read, bases);
    choose_slots(
        slots, bases, read.qualities, read.length, flag & 0x10 ? SFABC_REVERSE : 0, (uint8_t)self->min_base_quality);
    for (const sfabc_segment *s = self->segments; !status && s < self->segments + read.segment_count; s++) {
        const uint8_t *own = s->offset < 0 ? NULL : slots + s->offset;
        status = sfabc_tally_add(&self->tally, read.contig, s->start, s->length, own, SFABC_DELETED);
    }
    /* A supplementary record shares the pair's name but is no mate, and "*" is no name. */
    if (!status && (flag & 0x801) == 1 && !(read.name_length == 2 && read.name[0] == '*'))
        status = pair(self, &read, start, slots);
    return status ? status : SFABC_COUNTED;
}

int64_t sfabc_pileup_feed(sfabc_pileup *self, const uint8_t *data, int64_t size)
{
    int64_t used = 0;
    while (size - used >= 4) {
        int64_t length = u32(data + used);
        if (length < FIXED_FIELDS || length > MAX_RECORD)
            return SFABC_BAD_RECORD;
        if (length > size - used - 4)
            break;
        int fate = count_record(self, data + used + 4, (size_t)length);
        if (fate < 0)
            return fate;
        self->fates[fate]++;
        used += 4 + length;
    }
    return used;
}
