#include "readers/tally.h"

static int64_t page_count(const sfabc_contig *contig)
{
    return contig->pages ? contig->end / SFABC_PAGE + 1 : 0;
}

int sfabc_tally_init(sfabc_tally *self, int32_t contig_count, int64_t max_sites)
{
    self->contigs = calloc((size_t)contig_count + 1, sizeof *self->contigs);
    self->contig_count = self->contigs ? contig_count : 0;
    self->pages_left = max_sites / SFABC_PAGE + 1;
    return self->contigs ? 0 : SFABC_NO_MEMORY;
}

void sfabc_tally_free(sfabc_tally *self)
{
    for (int32_t c = 0; c < self->contig_count; c++) {
        sfabc_contig *contig = &self->contigs[c];
        for (int64_t p = 0; p < page_count(contig); p++) {
            if (contig->pages[p])
                free(contig->pages[p]->spilled);
            free(contig->pages[p]);
        }
        free(contig->pages);
    }
    free(self->contigs);
}

/* Makes a page ready for one more count in any of its slots. */
static int visit(sfabc_tally *self, sfabc_page **place)
{
    if (!*place) {
        if (self->pages_left-- <= 0)
            return SFABC_TOO_MANY_SITES;
        if (!(*place = calloc(1, sizeof **place)))
            return SFABC_NO_MEMORY;
    }
    sfabc_page *page = *place;
    if (page->visits == UINT16_MAX) {
        if (!page->spilled && !(page->spilled = calloc(SFABC_PAGE * SFABC_SLOTS, sizeof *page->spilled)))
            return SFABC_NO_MEMORY;
        for (int i = 0; i < SFABC_PAGE * SFABC_SLOTS; i++) {
            page->spilled[i] += page->slots[i];
            page->slots[i] = 0;
        }
        page->visits = 0;
    }
    page->visits++;
    return 0;
}

int sfabc_tally_add(sfabc_tally *self, int32_t index, int64_t start, int64_t length, const uint8_t *slots, uint8_t slot)
{
    sfabc_contig *contig = &self->contigs[index];
    int64_t at = start > contig->start ? start : contig->start;
    int64_t end = start + length < contig->end ? start + length : contig->end;
    if (at >= end)
        return 0;
    if (!contig->pages && !(contig->pages = calloc((size_t)(contig->end / SFABC_PAGE + 1), sizeof *contig->pages)))
        return SFABC_NO_MEMORY;
    while (at < end) {
        int status = visit(self, &contig->pages[at / SFABC_PAGE]);
        if (status)
            return status;
        uint16_t *site = contig->pages[at / SFABC_PAGE]->slots + at % SFABC_PAGE * SFABC_SLOTS;
        int64_t room = SFABC_PAGE - at % SFABC_PAGE, run = end - at < room ? end - at : room;
        if (slots) {
            const uint8_t *next = slots + (at - start);
            for (int64_t i = 0; i < run; i++)
                site[i * SFABC_SLOTS + next[i]]++;
        } else {
            for (int64_t i = 0; i < run; i++)
                site[i * SFABC_SLOTS + slot]++;
        }
        at += run;
    }
    return 0;
}

static void export_site(
    const uint32_t *slots, int64_t key, int64_t sizes[2], int64_t *keys, int32_t *counts, int64_t *rows,
    int32_t *evidence)
{
    uint32_t net[5] = {0, 0, 0, 0, slots[SFABC_DELETED]};
    for (int i = 0; i < SFABC_EVIDENCE; i += 4) {
        for (int b = 0; b < 4; b++)
            net[b] += slots[i + b];
    }
    for (int b = 0; b < 5; b++)
        net[b] -= slots[SFABC_SURPLUS + b];
    uint64_t depth = (uint64_t)net[0] + net[1] + net[2] + net[3];
    if (!depth && !net[4])
        return;
    int alleles = 0;
    for (int b = 0; b < 4; b++)
        alleles += net[b] >= 3 && 100 * (uint64_t)net[b] >= depth;
    if (keys) {
        keys[sizes[0]] = key;
        for (int b = 0; b < 5; b++)
            counts[5 * sizes[0] + b] = (int32_t)net[b];
        if (alleles > 1) {
            rows[sizes[1]] = sizes[0];
            for (int i = 0; i < SFABC_EVIDENCE; i++)
                evidence[SFABC_EVIDENCE * sizes[1] + i] = (int32_t)slots[i];
        }
    }
    sizes[0]++;
    sizes[1] += alleles > 1;
}

void sfabc_tally_export(
    const sfabc_tally *self, int64_t sizes[2], int64_t *keys, int32_t *counts, int64_t *rows, int32_t *evidence)
{
    sizes[0] = sizes[1] = 0;
    for (int64_t c = 0; c < self->contig_count; c++) {
        for (int64_t p = 0; p < page_count(&self->contigs[c]); p++) {
            const sfabc_page *page = self->contigs[c].pages[p];
            for (int site = 0; page && site < SFABC_PAGE; site++) {
                uint32_t slots[SFABC_SLOTS];
                for (int i = 0; i < SFABC_SLOTS; i++)
                    slots[i] = page->slots[site * SFABC_SLOTS + i];
                for (int i = 0; page->spilled && i < SFABC_SLOTS; i++)
                    slots[i] += page->spilled[site * SFABC_SLOTS + i];
                export_site(slots, c << 32 | (p * SFABC_PAGE + site + 1), sizes, keys, counts, rows, evidence);
            }
        }
    }
}
