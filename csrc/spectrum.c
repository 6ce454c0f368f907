/* The spectrum set: how the frequency of each minor allele moves between pools. */
#include "statistics.h"

#define MISSING SFABC_BINS     /* the bin of a site without data */
#define EDGE (SFABC_BINS + 1)  /* so histograms are this wide until they are written out */
#define STAYS 6                /* classes for the number of pools that hold an allele */
#define DRIFT_CLASSES 3
#define KINDS 6                /* transition, transversion or deletion, at a site with two alleles or with more */
#define GAPLESS 8              /* a flag beside the kind */
#define SITE_COUNTS 3          /* sites with two, three, and more alleles */

/* Where each histogram starts in the tally. A cell counts all alleles in its low half and distinct ones in its high. */
typedef struct {
    int32_t joint, pattern, stay, private, steady, kind, end;
} offsets;

static offsets find_offsets(const sfabc_layout *layout)
{
    offsets at = {0};
    at.pattern = layout->lags * EDGE * EDGE;
    at.stay = at.pattern + (1 << layout->eras);
    at.private = at.stay + STAYS;
    at.steady = at.private + layout->eras * SFABC_BINS;
    at.kind = at.steady + SFABC_BINS;
    at.end = at.kind + 2 * KINDS;
    return at;
}

static int32_t view_count(const sfabc_layout *layout)
{
    offsets at = find_offsets(layout);
    return 2 * DRIFT_CLASSES * layout->classes + SFABC_BINS * SFABC_BINS * layout->lags + at.end - at.pattern;
}

int32_t sfabc_spectrum_count(const sfabc_layout *layout)
{
    return layout->views ? SITE_COUNTS + layout->views * view_count(layout) : 0;
}

SFABC_VECTOR int sfabc_collect_alleles(sfabc_alleles *alleles, const sfabc_table *table, const sfabc_layout *layout,
                                       const float *frequency, const sfabc_status *status, sfabc_scratch *scratch)
{
    int32_t pools = table->pools, states = table->states;
    size_t room = (size_t)alleles->count + SFABC_MAX_STATES * SFABC_TILE, step = (size_t)states * SFABC_TILE;
    if (!(alleles->frequency = sfabc_reserve(scratch->memory + SFABC_ALLELES, room * pools, sizeof(float)))
        || !(alleles->kind = sfabc_reserve(scratch->memory + SFABC_CODES, room, sizeof(int32_t))))
        return SFABC_NO_MEMORY;

    /* The major allele has the greatest sum of frequencies, in whole 4096ths so that ties are exact. */
    int32_t present[SFABC_MAX_STATES][SFABC_TILE], number[SFABC_TILE] = {0}, flags[SFABC_TILE];
    int32_t major[SFABC_TILE] = {0}, best[SFABC_TILE] = {0};
    for (int32_t k = 0; k < states; k++) {
        int32_t weight[SFABC_TILE] = {0}, seen[SFABC_TILE] = {0};
        for (int32_t p = 0; p < pools; p++)
            SFABC_EACH(i)
            {
                float f = frequency[p * step + k * SFABC_TILE + i];
                weight[i] += (int32_t)(4096 * f);
                seen[i] |= f > 0;
            }
        SFABC_EACH(i)
        {
            major[i] = weight[i] > best[i] ? k : major[i];
            best[i] = weight[i] > best[i] ? weight[i] : best[i];
            number[i] += present[k][i] = seen[i];
        }
    }
    SFABC_EACH(i) flags[i] = GAPLESS + (number[i] > 2 ? KINDS / 2 : 0);
    if (layout->views > 1)
        for (int32_t p = 0; p < pools; p++)
            SFABC_EACH(i) flags[i] &= status[p].depth[i] == (float)layout->filled[p] ? ~0 : ~GAPLESS;
    for (int32_t n = 2; n <= states; n++) {
        int32_t sites = 0;
        SFABC_EACH(i) sites += number[i] == n;
        alleles->sites[n] += sites;
    }

    int32_t found[SFABC_MAX_STATES * SFABC_TILE], kind[SFABC_MAX_STATES * SFABC_TILE], count = 0;
    for (int32_t k = 0; k < states; k++) {
        SFABC_EACH(i)
        {
            present[k][i] &= major[i] != k;
            kind[k * SFABC_TILE + i] = flags[i] + ((k | major[i]) > 3 ? 2 : (k ^ major[i]) != 2);
        }
        SFABC_EACH(i)
        {
            found[count] = k * SFABC_TILE + i;
            count += present[k][i];
        }
    }
    for (int32_t j = 0; j < count; j++) {
        size_t allele = (size_t)alleles->count + j, lane = allele % SFABC_TILE;
        float *out = alleles->frequency + (allele - lane) * pools + lane;
        alleles->kind[allele] = kind[found[j]];
        for (int32_t p = 0; p < pools; p++)
            out[p * SFABC_TILE] = frequency[p * step + found[j]] - (float)(status[p].major[found[j] % SFABC_TILE] < 0);
    }
    alleles->count += count;
    return 0;
}

SFABC_INLINE int32_t bin_of(float f)
{
    int32_t bin = (f > 0) + (f >= 0.03f) + (f >= 0.06f) + (f >= 0.11f) + (f >= 0.2f) + (f >= 0.35f) + (f >= 0.5f)
                  + (f >= 0.7f) + (f >= 1);
    return f < 0 ? MISSING : bin;
}

/* Mutations on one branch share their frequencies, so the first allele of each vector stands for a branch. Gaps would
 * tell such alleles apart, so only gapless sites take part. Vectors are compared by a 64-bit hash. */
SFABC_INLINE void mark_distinct(const float *frequency, const int32_t *kind, int32_t count, int32_t pools,
                                uint64_t *seen, size_t mask, float *distinct)
{
    for (int32_t i = 0; i < count; i++) {
        if (!(kind[i] & GAPLESS))
            continue;
        uint64_t hash = 1;
        for (int32_t p = 0; p < pools; p++) {
            uint32_t word;
            memcpy(&word, frequency + p * SFABC_TILE + i, sizeof word);
            hash = (hash + word) * UINT64_C(0x9e3779b97f4a7c15);
            hash ^= hash >> 32;
        }
        hash |= UINT64_C(1) << 63;
        size_t slot = hash & mask;
        while ((seen[slot] != 0) & (seen[slot] != hash))
            slot = (slot + 1) & mask;
        distinct[i] = seen[slot] == 0;
        seen[slot] = hash;
    }
}

/* For each class of mean frequency z: the number of alleles, and their sum of (f - g)^2 / (z (1 - z)). */
SFABC_INLINE void add_drift(const float *restrict f, const float *restrict g, const float *restrict distinct,
                            int32_t views, int32_t view_size, float *out)
{
    float change[SFABC_TILE];
    int32_t class[SFABC_TILE];
    SFABC_EACH(i)
    {
        float z = (f[i] + g[i]) / 2, rarer = z < 0.5f ? z : 1 - z;
        int32_t varies = (f[i] >= 0) & (g[i] >= 0) & (rarer > 0);
        change[i] = (f[i] - g[i]) * (f[i] - g[i]) / (varies ? z * (1 - z) : 1);
        class[i] = varies ? (rarer > 0.0501f) + (rarer > 0.2001f) : -1;
    }
    for (int32_t view = 0; view < views; view++, out += view_size) {
        for (int32_t c = 0; c < DRIFT_CLASSES; c++) {
            float chosen[SFABC_TILE];
            int32_t count = 0;
            SFABC_EACH(i)
            {
                count += class[i] == c;
                chosen[i] = class[i] == c ? change[i] : 0;
            }
            out[2 * c] += (float)count;
            out[2 * c + 1] += sfabc_tile_sum(chosen);
        }
        SFABC_EACH(i) class[i] = distinct[i] > 0 ? class[i] : -1;
    }
}

/* The histograms that look at all pools at once. Bin 0 takes the alleles that are not private, or not steady. */
SFABC_INLINE void add_histories(const float *restrict frequency, const int32_t *restrict bins, const int32_t *kind,
                                int32_t count, int32_t pools, const sfabc_layout *layout, offsets at,
                                const uint64_t *restrict weight, uint64_t *restrict tally)
{
    int32_t pattern[SFABC_TILE] = {0}, stay[SFABC_TILE] = {0}, private[SFABC_TILE] = {0};
    int32_t steady[SFABC_TILE], kinds[SFABC_TILE];
    float low[SFABC_TILE], high[SFABC_TILE] = {0};
    SFABC_EACH(i) low[i] = 1;
    for (int32_t p = 0; p < pools; p++) {
        int32_t era = layout->era[p], bit = 1 << era;
        SFABC_EACH(i)
        {
            float f = frequency[p * SFABC_TILE + i];
            int32_t held = -(f > 0);
            pattern[i] |= held & bit;
            stay[i] -= held;
            private[i] += held & (era * SFABC_BINS + bins[p * SFABC_TILE + i]);
            low[i] = ((f >= 0) & (f < low[i])) ? f : low[i];
            high[i] = f > high[i] ? f : high[i];
        }
    }
    SFABC_EACH(i)
    {
        int32_t n = stay[i], bin = bin_of(high[i]);
        private[i] = n == 1 ? private[i] : 0;
        steady[i] = ((n > 1) & (low[i] > 0.6001f * high[i])) ? bin : 0;
        stay[i] = (n > 1) + (n > 2) + (n > 3) + (n > 5) + (n > 9);
        kinds[i] = 2 * (kind[i] & ~GAPLESS) + (high[i] >= 0.2f);
    }
    for (int32_t i = 0; i < count; i++) {
        tally[at.pattern + pattern[i]] += weight[i];
        tally[at.stay + stay[i]] += weight[i];
        tally[at.private + private[i]] += weight[i];
        tally[at.steady + steady[i]] += weight[i];
        tally[at.kind + kinds[i]] += weight[i];
    }
}

SFABC_VECTOR int sfabc_spectrum(const sfabc_alleles *alleles, int32_t pools, const sfabc_layout *layout,
                                sfabc_scratch *scratch, float *out)
{
    offsets at = find_offsets(layout);
    int32_t view_size = view_count(layout), views = layout->views;
    size_t slots = 1;
    while (views > 1 && slots < 4 * (size_t)alleles->count)
        slots *= 2;
    uint64_t *seen = sfabc_reserve(scratch->memory + SFABC_SEEN, slots, sizeof(uint64_t));
    uint64_t *tally = sfabc_reserve(scratch->memory + SFABC_CELLS, (size_t)at.end, sizeof(uint64_t));
    int32_t *bins = sfabc_reserve(scratch->memory + SFABC_TALLIES, (size_t)pools * SFABC_TILE, sizeof(int32_t));
    if (!seen || !tally || !bins)
        return SFABC_NO_MEMORY;
    memset(seen, 0, slots * sizeof(uint64_t));
    memset(tally, 0, (size_t)at.end * sizeof(uint64_t));

    *out++ = (float)alleles->sites[2];
    *out++ = (float)alleles->sites[3];
    *out++ = (float)(alleles->sites[4] + alleles->sites[5]);
    memset(out, 0, (size_t)views * view_size * sizeof(float));

    for (int32_t first = 0; first < alleles->count; first += SFABC_TILE) {
        int32_t count = alleles->count - first < SFABC_TILE ? alleles->count - first : SFABC_TILE;
        float *frequency = alleles->frequency + (size_t)first * pools, distinct[SFABC_TILE] = {0};
        uint64_t weight[SFABC_TILE];
        for (int32_t p = 0; p < pools; p++) {
            for (int32_t i = count; i < SFABC_TILE; i++)
                frequency[p * SFABC_TILE + i] = -1;
            SFABC_EACH(i) bins[p * SFABC_TILE + i] = bin_of(frequency[p * SFABC_TILE + i]);
        }
        if (views > 1)
            mark_distinct(frequency, alleles->kind + first, count, pools, seen, slots - 1, distinct);
        SFABC_EACH(i) weight[i] = 1 + ((uint64_t)(distinct[i] > 0) << 32);

        for (const int32_t *pair = layout->pair; pair < layout->pair + 4 * layout->pairs; pair += 4) {
            int32_t a = pair[0] * SFABC_TILE, b = pair[1] * SFABC_TILE, cell[SFABC_TILE];
            uint64_t *joint = tally + pair[3] * EDGE * EDGE;
            add_drift(frequency + a, frequency + b, distinct, views, view_size, out + 2 * DRIFT_CLASSES * pair[2]);
            SFABC_EACH(i) cell[i] = bins[a + i] * EDGE + bins[b + i];
            for (int32_t i = 0; i < count; i++)
                joint[cell[i]] += weight[i];
        }
        add_histories(frequency, bins, alleles->kind + first, count, pools, layout, at, weight, tally);
    }

    for (int32_t view = 0; view < views; view++) {
        out += 2 * DRIFT_CLASSES * layout->classes;
        for (int32_t lag = 0; lag < layout->lags; lag++)
            for (int32_t a = 0; a < SFABC_BINS; a++)
                for (int32_t b = 0; b < SFABC_BINS; b++)
                    *out++ = (float)(int32_t)(tally[(lag * EDGE + a) * EDGE + b] >> 32 * view & 0x7fffffff);
        for (int32_t i = at.pattern; i < at.end; i++)
            *out++ = (float)(int32_t)(tally[i] >> 32 * view & 0x7fffffff);
    }
    return 0;
}
