/* The four families of Wu & Rodrigo (2015). Equation numbers are theirs. */
#include "statistics.h"

#define CATEGORIES 20
#define CLASS_TALLIES 3 /* categories 2 to 4 */

static int32_t published_count(const sfabc_layout *layout)
{
    return 3 * layout->groups + 6 * layout->classes;
}

int32_t sfabc_statistics_count(const sfabc_layout *layout)
{
    return published_count(layout) + sfabc_spectrum_count(layout);
}

SFABC_INLINE void add_moments(const float *restrict distance, double *sums)
{
    float squares[SFABC_TILE];
    SFABC_EACH(i) squares[i] = distance[i] * distance[i];
    sums[0] += sfabc_tile_sum(distance);
    sums[1] += sfabc_tile_sum(squares);
}

SFABC_INLINE void describe_pool(const float *restrict counts, const int32_t states, float *restrict frequency,
                                sfabc_status *restrict status, double *sums, int32_t *restrict histogram)
{
    float distance[SFABC_TILE];
    int32_t category[SFABC_TILE];
    SFABC_EACH(i)
    {
        float depth = counts[i], top = counts[i], same = 0;
        int32_t major = 0;
        for (int32_t k = 1; k < states; k++) {
            float count = counts[k * SFABC_TILE + i];
            depth += count;
            major = count > top ? k : major;
            top = count > top ? count : top;
        }
        float divisor = depth > 0 ? depth : 1;
        for (int32_t k = 0; k < states; k++) {
            float f = frequency[k * SFABC_TILE + i] = counts[k * SFABC_TILE + i] / divisor;
            same += f * f;
        }
        /* Whole numbers divide exactly, so a frequency on an edge lands in the category that starts there. */
        int32_t c = (int32_t)(CATEGORIES * top / divisor);
        c = c < CATEGORIES - 1 ? c : CATEGORIES - 1;
        category[i] = depth > 0 ? c : CATEGORIES;
        distance[i] = depth > 0 ? 1 - same : 0; /* equation 1 */
        status->depth[i] = depth;
        status->major[i] = depth > 0 ? major : -1;
        status->fixed[i] = top == depth;
    }
    add_moments(distance, sums);
    /* Scattered counters would wait on one another, so four at a time are summed as the bytes of one word. The major
     * state has at least a fifth, and the last category is found by subtraction. */
    uint32_t words[4] = {0};
    SFABC_EACH(i)
    {
        uint32_t one = 1u << 8 * (category[i] & 3);
        for (int32_t w = 0; w < 4; w++)
            words[w] += one & -(uint32_t)(category[i] >> 2 == w + 1);
    }
    for (int32_t w = 0; w < 4; w++)
        for (int32_t c = 0; c < 4; c++)
            histogram[4 * (w + 1) + c] += (int32_t)(words[w] >> 8 * c & 0xff);
}

SFABC_INLINE void describe_pair(const float *restrict f, const float *restrict g, const sfabc_status *restrict a,
                                const sfabc_status *restrict b, const int32_t states, double *sums, int32_t *tallies)
{
    float distance[SFABC_TILE];
    int32_t packed = 0; /* three tallies of 8 bits */
    SFABC_EACH(i)
    {
        float same = 0;
        for (int32_t k = 0; k < states; k++)
            same += f[k * SFABC_TILE + i] * g[k * SFABC_TILE + i];
        int32_t covered = (a->major[i] | b->major[i]) >= 0, fixed = a->fixed[i] + b->fixed[i];
        int32_t category = a->major[i] != b->major[i] ? 1 << 16 : fixed ? fixed & 1 : 1 << 8;
        distance[i] = covered ? 1 - same : 0; /* equation 2 */
        packed += covered ? category : 0;
    }
    add_moments(distance, sums);
    for (int c = 0; c < CLASS_TALLIES; c++)
        tallies[c] += packed >> (8 * c) & 0xff;
}

SFABC_INLINE void describe_tile(const float *counts, int32_t pools, const int32_t states, const sfabc_layout *layout,
                                float *frequency, sfabc_status *status, double *sums, int32_t *tallies)
{
    size_t step = (size_t)states * SFABC_TILE;
    for (int32_t p = 0; p < pools; p++)
        describe_pool(counts + p * step, states, frequency + p * step, status + p, sums + 2 * layout->group[p],
                      tallies + CATEGORIES * layout->group[p]);
    sums += 2 * layout->groups;
    tallies += CATEGORIES * layout->groups;
    for (const int32_t *pair = layout->pair; pair < layout->pair + 4 * layout->pairs; pair += 4)
        describe_pair(frequency + pair[0] * step, frequency + pair[1] * step, status + pair[0], status + pair[1], states,
                      sums + 2 * pair[2], tallies + CLASS_TALLIES * pair[2]);
}

/* Sites outside the table have distance 0, lie in the last frequency category, and belong to category 1. */
static void finish(const sfabc_layout *layout, const double *sums, const int32_t *tallies, float *out)
{
    int32_t distances = layout->groups + layout->classes;
    for (int32_t d = 0; d < distances; d++) {
        double sites = d < layout->groups ? layout->in_group[d] : layout->in_class[d - layout->groups];
        double each = sites > 0 ? 1 / sites : 0, mean = sums[2 * d] * each;
        double variance = sums[2 * d + 1] * each - mean * mean;
        out[d] = (float)mean;                                      /* equations 3 and 4 */
        out[distances + d] = (float)(variance > 0 ? variance : 0); /* equations 11 and 12 */
    }
    out += 2 * distances;
    for (int32_t g = 0; g < layout->groups; g++, tallies += CATEGORIES) {
        int64_t others = 0, squares = 0;
        for (int c = 0; c < CATEGORIES - 1; c++) {
            others += tallies[c];
            squares += (int64_t)tallies[c] * tallies[c];
        }
        double sites = layout->in_group[g], last = sites - (double)others;
        /* Equation 13, multiplied out. */
        *out++ = sites > 0 ? (float)(CATEGORIES * ((double)squares + last * last) / (sites * sites) - 1) : 0;
    }
    for (int32_t c = 0; c < layout->classes; c++, tallies += CLASS_TALLIES) {
        *out++ = (float)(layout->in_class[c] - tallies[0] - tallies[1] - tallies[2]);
        for (int category = 0; category < CLASS_TALLIES; category++)
            *out++ = (float)tallies[category];
    }
}

SFABC_VECTOR int sfabc_statistics(const sfabc_table *table, const sfabc_layout *layout, sfabc_scratch *scratch,
                                  float *out)
{
    size_t pools = (size_t)table->pools, sum_count = 2 * (size_t)(layout->groups + layout->classes);
    size_t tally_count = CATEGORIES * (size_t)layout->groups + CLASS_TALLIES * (size_t)layout->classes;
    sfabc_buffer *memory = scratch->memory;
    float *frequency = sfabc_reserve(memory + SFABC_FREQUENCIES, pools * table->states * SFABC_TILE, sizeof(float));
    sfabc_status *status = sfabc_reserve(memory + SFABC_STATUS, pools * sizeof(sfabc_status), 1);
    double *sums = sfabc_reserve(memory + SFABC_SUMS, sum_count, sizeof(double));
    int32_t *tallies = sfabc_reserve(memory + SFABC_TALLIES, tally_count, sizeof(int32_t));
    if (!frequency || !status || !sums || !tallies)
        return SFABC_NO_MEMORY;
    memset(sums, 0, sum_count * sizeof(double));
    memset(tallies, 0, tally_count * sizeof(int32_t));

    sfabc_alleles alleles = {0};
    for (int32_t row = 0; row < table->rows; row += SFABC_TILE) {
        if (table->states == 4)
            describe_tile(sfabc_table_at(table, row), table->pools, 4, layout, frequency, status, sums, tallies);
        else
            describe_tile(sfabc_table_at(table, row), table->pools, 5, layout, frequency, status, sums, tallies);
        if (layout->views && sfabc_collect_alleles(&alleles, table, layout, frequency, status, scratch))
            return SFABC_NO_MEMORY;
    }
    finish(layout, sums, tallies, out);
    return layout->views ? sfabc_spectrum(&alleles, table->pools, layout, scratch, out + published_count(layout)) : 0;
}

void sfabc_scratch_free(sfabc_scratch *scratch)
{
    SFABC_RELEASE(scratch->memory);
}
