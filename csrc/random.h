/* Random numbers. A stream is fixed by (seed, stream), never by the thread that draws from it. */
#ifndef SFABC_RANDOM_H
#define SFABC_RANDOM_H

#include <math.h>

#include "common.h"

#define SFABC_LANES 16

/* Small Fast Chaotic generators: one of 64 bits for single draws, sixteen of 32 bits side by side for arrays. */
typedef struct {
    uint64_t a, b, c, counter;
    uint32_t lane_a[SFABC_LANES], lane_b[SFABC_LANES], lane_c[SFABC_LANES];
} sfabc_rng;

void sfabc_rng_seed(sfabc_rng *rng, uint64_t seed, uint64_t stream);

SFABC_INLINE uint64_t sfabc_bits(sfabc_rng *rng)
{
    uint64_t value = rng->a + rng->b + rng->counter++;
    rng->a = rng->b ^ (rng->b >> 11);
    rng->b = rng->c + (rng->c << 3);
    rng->c = ((rng->c << 24) | (rng->c >> 40)) + value;
    return value;
}

/* Strictly between 0 and 1. */
SFABC_INLINE double sfabc_uniform(sfabc_rng *rng)
{
    return ((double)(int64_t)(sfabc_bits(rng) >> 12) + 0.5) * 0x1p-52;
}

/* Maps 32 random bits to 0 .. bound - 1. */
SFABC_INLINE uint32_t sfabc_scale(uint32_t bits, uint32_t bound)
{
    return (uint32_t)(((uint64_t)bits * bound) >> 32);
}

SFABC_INLINE uint32_t sfabc_below(sfabc_rng *rng, uint32_t bound)
{
    return sfabc_scale((uint32_t)(sfabc_bits(rng) >> 32), bound);
}

SFABC_INLINE double sfabc_exponential(sfabc_rng *rng)
{
    return -log(sfabc_uniform(rng));
}

double sfabc_normal(sfabc_rng *rng);
double sfabc_gamma(sfabc_rng *rng, double shape); /* scale 1 */

/* These fill `count` values rounded up to a multiple of SFABC_LANES: `out` must have room for that. */
void sfabc_fill_bits(sfabc_rng *rng, uint32_t *out, size_t count);
void sfabc_fill_exponential(sfabc_rng *rng, float *out, size_t count);
void sfabc_fill_normal(sfabc_rng *rng, float *out, size_t count);

#endif
