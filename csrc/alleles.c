/* Finds the minor alleles of a tile of sites, for the spectrum set. */
#include "statistics.h"

#define MOST (SFABC_MAX_STATES * SFABC_TILE)

typedef struct {
    uint64_t hash;
    int32_t vector;
} slot;

/* Lists the minor alleles as state x SFABC_TILE + lane, counts their kinds, and returns their number. */
SFABC_INLINE int32_t find_minor(sfabc_alleles *alleles, const float *restrict frequency, int32_t pools, int32_t states,
                                int32_t *restrict found)
{
    /* The major allele has the greatest sum of frequencies, in whole 4096ths so that ties are exact. */
    int32_t present[SFABC_TILE], common[SFABC_TILE], best[SFABC_TILE]; /* two sets of states as bits, and a key */
    SFABC_EACH(i) present[i] = common[i] = best[i] = 0;
    for (int32_t k = 0; k < states; k++) {
        int32_t sum[SFABC_TILE], bit = 1 << k;
        float high[SFABC_TILE];
        SFABC_EACH(i) sum[i] = (int32_t)(4096 * (high[i] = frequency[k * SFABC_TILE + i]));
        for (int32_t p = 1; p < pools; p++)
            SFABC_EACH(i)
            {
                float f = frequency[((size_t)p * states + k) * SFABC_TILE + i];
                sum[i] += (int32_t)(4096 * f);
                high[i] = f > high[i] ? f : high[i];
            }
        SFABC_EACH(i)
        {
            int32_t key = sum[i] << 3 | (7 - k);
            best[i] = key > best[i] ? key : best[i];
            present[i] |= -(high[i] > 0) & bit;
            common[i] |= -(high[i] >= 0.2f) & bit;
        }
    }

    /* Sites with two alleles are the many, and take the path without jumps. */
    int32_t major[SFABC_TILE], lowest[SFABC_TILE], crowded[SFABC_TILE + 1];
    int32_t count = 0, crowds = 0, low_kinds = 0, high_kinds = 0; /* six counters of 8 bits */
    SFABC_EACH(i)
    {
        major[i] = 1 << (7 - (best[i] & 7));
        int32_t minor = present[i] &= ~major[i], both = minor | major[i];
        int32_t some = minor != 0, alone = some & ((minor & (minor - 1)) == 0), deletion = -(both > 15);
        int32_t unit = alone << 8 * ((minor & common[i]) != 0);
        low_kinds += ~deletion & unit << 16 * ((both != 5) & (both != 10));
        high_kinds += deletion & unit;
        int32_t state = (minor > 1) + (minor > 2) + (minor > 4) + (minor > 8);
        lowest[i] = (-alone & (state * SFABC_TILE + i + 2)) - 1 - some; /* -1 without a minor allele, -2 with several */
    }
    SFABC_EACH(i)
    {
        found[count] = lowest[i];
        crowded[crowds] = i;
        count += lowest[i] >= 0;
        crowds += lowest[i] == -2;
    }
    alleles->sites[0] += count;
    for (int kind = 0; kind < SFABC_KINDS / 2; kind++)
        alleles->kinds[kind] += (kind < 4 ? low_kinds >> 8 * kind : high_kinds >> 8 * (kind - 4)) & 0xff;

    for (int32_t c = 0; c < crowds; c++) {
        int32_t i = crowded[c], before = count;
        for (int32_t k = 0; k < states; k++) {
            int32_t both = 1 << k | major[i], here = present[i] >> k & 1;
            int32_t change = 2 * (both > 15) + (both <= 15) * (both != 5) * (both != 10);
            alleles->kinds[SFABC_KINDS / 2 + 2 * change + (common[i] >> k & 1)] += here;
            found[count] = k * SFABC_TILE + i;
            count += here;
        }
        alleles->sites[1 + (count - before > 2)]++;
    }
    return count;
}

/* Mutations on one branch share their frequencies, so each distinct vector stands for a branch. This adds repeats to
 * the weight of the first, and leaves only new vectors in `found`. Gaps would tell a branch's mutations apart, so
 * alleles at sites with gaps stay on their own and are not distinct. Vectors are compared by a 64-bit hash. */
SFABC_INLINE int32_t merge_repeats(sfabc_alleles *alleles, slot *restrict seen, const float *frequency,
                                   const int32_t *gapless, int32_t pools, size_t step, int32_t *found, int32_t count)
{
    uint64_t hashes[MOST], *restrict weight = alleles->weight;
    int32_t vectors = alleles->count;
    size_t mask = alleles->slots - 1;
    for (int32_t j = 0; j < count; j++) {
        hashes[j] = 0;
        weight[vectors + j] = UINT64_C(1) << 32;
    }
    for (int32_t p = 0; p < pools; p++)
        for (int32_t j = 0; j < count; j++) {
            uint32_t word;
            memcpy(&word, frequency + p * step + found[j], sizeof word);
            hashes[j] = (hashes[j] + word + 1) * UINT64_C(0x9e3779b97f4a7c15);
        }
    for (int32_t j = 0; j < count; j++) {
        found[vectors - alleles->count] = found[j];
        if (!gapless[found[j] % SFABC_TILE]) {
            weight[vectors++] = 1;
            continue;
        }
        uint64_t hash = hashes[j] | 1;
        size_t at = (size_t)(hash >> 40 ^ hash >> 28) & mask;
        while ((seen[at].hash ^ hash) & -(seen[at].hash & 1)) /* taken, and by another */
            at = (at + 1) & mask;
        int32_t fresh = seen[at].hash == 0, vector = seen[at].vector + (-fresh & vectors);
        seen[at] = (slot){hash, vector};
        weight[vector]++;
        vectors += fresh;
    }
    return vectors - alleles->count;
}

SFABC_VECTOR int sfabc_collect_alleles(sfabc_alleles *alleles, const sfabc_table *table, const sfabc_layout *layout,
                                       const float *frequency, const sfabc_status *status, sfabc_scratch *scratch)
{
    int32_t pools = table->pools, found[MOST];
    size_t room = (size_t)alleles->count + MOST, step = (size_t)table->states * SFABC_TILE;
    if (!(alleles->frequency = sfabc_reserve(scratch->memory + SFABC_ALLELES, room * pools, sizeof(float)))
        || !(alleles->weight = sfabc_reserve(scratch->memory + SFABC_WEIGHTS, room, sizeof(uint64_t))))
        return SFABC_NO_MEMORY;
    int32_t count = find_minor(alleles, frequency, pools, table->states, found);

    if (layout->views > 1) {
        if (!alleles->slots) { /* more slots than there can be alleles */
            for (alleles->slots = 1; alleles->slots <= (size_t)table->rows * (table->states - 1);)
                alleles->slots *= 2;
            if (!sfabc_reserve(scratch->memory + SFABC_SEEN, alleles->slots, sizeof(slot)))
                return SFABC_NO_MEMORY;
            memset(scratch->memory[SFABC_SEEN].data, 0, alleles->slots * sizeof(slot));
        }
        int32_t gapless[SFABC_TILE];
        SFABC_EACH(i) gapless[i] = 1;
        for (int32_t p = 0; p < pools; p++)
            SFABC_EACH(i) gapless[i] &= status[p].depth[i] == (float)layout->filled[p];
        count = merge_repeats(alleles, scratch->memory[SFABC_SEEN].data, frequency, gapless, pools, step, found, count);
    } else {
        for (int32_t j = 0; j < count; j++)
            alleles->weight[alleles->count + j] = 1;
    }

    for (int32_t j = 0; j < count; j++) {
        size_t vector = (size_t)alleles->count + j, lane = vector % SFABC_TILE, site = (size_t)found[j] % SFABC_TILE;
        float *out = alleles->frequency + (vector - lane) * pools + lane;
        for (int32_t p = 0; p < pools; p++)
            out[p * SFABC_TILE] = frequency[p * step + found[j]] - (float)(status[p].major[site] < 0);
    }
    alleles->count += count;
    return 0;
}
