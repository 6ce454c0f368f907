/* The spectrum set: how the frequency of each minor allele moves between pools. */
#include "statistics.h"

#define MISSING SFABC_BINS     /* the bin of a site without data */
#define EDGE (SFABC_BINS + 1)  /* so histograms are this wide until they are written out */
#define STAYS 6                /* classes for the number of pools that hold an allele */
#define DRIFT_CLASSES 3

/* Where each histogram starts in the tally. A cell counts all alleles in its low half and distinct ones in its high. */
typedef struct {
    int32_t joint, pattern, stay, private, steady, end;
} offsets;

static offsets find_offsets(const sfabc_layout *layout)
{
    offsets at = {0};
    at.pattern = layout->lags * EDGE * EDGE;
    at.stay = at.pattern + (1 << layout->eras);
    at.private = at.stay + STAYS;
    at.steady = at.private + layout->eras * SFABC_BINS;
    at.end = at.steady + SFABC_BINS;
    return at;
}

static int32_t view_count(const sfabc_layout *layout)
{
    offsets at = find_offsets(layout);
    return 2 * DRIFT_CLASSES * layout->classes + SFABC_BINS * SFABC_BINS * layout->lags + at.end - at.pattern;
}

int32_t sfabc_spectrum_count(const sfabc_layout *layout)
{
    return layout->views ? SFABC_SITE_COUNTS + SFABC_KINDS + layout->views * view_count(layout) : 0;
}

SFABC_INLINE int32_t bin_of(float f)
{
    int32_t bin = (f > 0) + (f >= 0.03f) + (f >= 0.06f) + (f >= 0.11f) + (f >= 0.2f) + (f >= 0.35f) + (f >= 0.5f)
                  + (f >= 0.7f) + (f >= 1);
    return f < 0 ? MISSING : bin;
}

/* For each class of mean frequency z: the number of alleles, and their sum of (f - g)^2 / (z (1 - z)). */
SFABC_INLINE void add_drift(const float *restrict f, const float *restrict g, float weights[2][SFABC_TILE],
                            int32_t views, int32_t view_size, float *out)
{
    float change[SFABC_TILE];
    int32_t class[SFABC_TILE];
    SFABC_EACH(i)
    {
        float z = (f[i] + g[i]) / 2, rarer = z < 0.5f ? z : 1 - z;
        int32_t varies = (f[i] >= 0) & (g[i] >= 0) & (rarer > 0);
        change[i] = (f[i] - g[i]) * (f[i] - g[i]) / (varies ? z * (1 - z) : 1);
        class[i] = varies ? (rarer > 0.0501f) + (rarer > 0.2001f) : -1; /* clear of the means that small pools give */
    }
    for (int32_t view = 0; view < views; view++, out += view_size)
        for (int32_t c = 0; c < DRIFT_CLASSES; c++) {
            float alleles[SFABC_TILE], sums[SFABC_TILE];
            SFABC_EACH(i)
            {
                float weight = weights[view][i];
                alleles[i] = class[i] == c ? weight : 0;
                sums[i] = alleles[i] * change[i];
            }
            out[2 * c] += sfabc_tile_sum(alleles);
            out[2 * c + 1] += sfabc_tile_sum(sums);
        }
}

/* The histograms that look at all pools at once. Bin 0 takes the alleles that are not private, or not steady. */
SFABC_INLINE void add_histories(const float *restrict frequency, const int32_t *restrict bins, int32_t count,
                                int32_t pools, const sfabc_layout *layout, offsets at, const uint64_t *restrict weight,
                                uint64_t *restrict tally)
{
    int32_t pattern[SFABC_TILE] = {0}, stay[SFABC_TILE] = {0}, private[SFABC_TILE] = {0}, steady[SFABC_TILE];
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
    }
    for (int32_t i = 0; i < count; i++) {
        tally[at.pattern + pattern[i]] += weight[i];
        tally[at.stay + stay[i]] += weight[i];
        tally[at.private + private[i]] += weight[i];
        tally[at.steady + steady[i]] += weight[i];
    }
}

SFABC_INLINE float *write_cells(const uint64_t *restrict cells, int32_t count, int32_t view, float *restrict out)
{
#pragma GCC unroll 1
    for (int32_t i = 0; i < count; i++)
        out[i] = (float)(int32_t)(cells[i] >> 32 * view & INT32_MAX);
    return out + count;
}

SFABC_VECTOR int sfabc_spectrum(const sfabc_alleles *alleles, int32_t pools, const sfabc_layout *layout,
                                sfabc_scratch *scratch, float *out)
{
    offsets at = find_offsets(layout);
    int32_t view_size = view_count(layout), views = layout->views;
    uint64_t *tally = sfabc_reserve(scratch->memory + SFABC_CELLS, (size_t)at.end, sizeof(uint64_t));
    int32_t *bins = sfabc_reserve(scratch->memory + SFABC_TALLIES, (size_t)pools * SFABC_TILE, sizeof(int32_t));
    if (!tally || !bins)
        return SFABC_NO_MEMORY;
    memset(tally, 0, (size_t)at.end * sizeof(uint64_t));
    for (int i = 0; i < SFABC_SITE_COUNTS; i++)
        *out++ = (float)alleles->sites[i];
    for (int i = 0; i < SFABC_KINDS; i++)
        *out++ = (float)alleles->kinds[i];
    memset(out, 0, (size_t)views * view_size * sizeof(float));

    for (int32_t first = 0; first < alleles->count; first += SFABC_TILE) {
        int32_t count = alleles->count - first < SFABC_TILE ? alleles->count - first : SFABC_TILE;
        float *frequency = alleles->frequency + (size_t)first * pools, weights[2][SFABC_TILE];
        const uint64_t *weight = alleles->weight + first;
        for (int32_t p = 0; p < pools; p++)
            SFABC_EACH(i)
            {
                float f = frequency[p * SFABC_TILE + i];
                f = frequency[p * SFABC_TILE + i] = i < count ? f : -1;
                bins[p * SFABC_TILE + i] = bin_of(f);
            }
        SFABC_EACH(i)
        {
            weights[0][i] = (float)(int32_t)(weight[i] & INT32_MAX);
            weights[1][i] = (float)(int32_t)(weight[i] >> 32);
        }

        for (const int32_t *pair = layout->pair; pair < layout->pair + 4 * layout->pairs; pair += 4) {
            int32_t a = pair[0] * SFABC_TILE, b = pair[1] * SFABC_TILE, cell[SFABC_TILE];
            uint64_t *joint = tally + pair[3] * EDGE * EDGE;
            add_drift(frequency + a, frequency + b, weights, views, view_size, out + 2 * DRIFT_CLASSES * pair[2]);
            const int32_t *restrict earlier = bins + a, *restrict later = bins + b;
            SFABC_EACH(i) cell[i] = earlier[i] * EDGE + later[i];
            for (int32_t i = 0; i < count; i++)
                joint[cell[i]] += weight[i];
        }
        add_histories(frequency, bins, count, pools, layout, at, weight, tally);
    }

    for (int32_t view = 0; view < views; view++) {
        out += 2 * DRIFT_CLASSES * layout->classes;
        for (int32_t lag = 0; lag < layout->lags; lag++)
            for (int32_t a = 0; a < SFABC_BINS; a++)
                out = write_cells(tally + (lag * EDGE + a) * EDGE, SFABC_BINS, view, out);
        out = write_cells(tally + at.pattern, at.end - at.pattern, view, out);
    }
    return 0;
}
