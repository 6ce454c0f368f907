#include "random.h"

#include "arrays.h"

#define BATCH 256

static uint64_t split_mix(uint64_t *state)
{
    uint64_t z = (*state += UINT64_C(0x9e3779b97f4a7c15));
    z = (z ^ (z >> 30)) * UINT64_C(0xbf58476d1ce4e5b9);
    z = (z ^ (z >> 27)) * UINT64_C(0x94d049bb133111eb);
    return z ^ (z >> 31);
}

void sfabc_rng_seed(sfabc_rng *rng, uint64_t seed, uint64_t stream)
{
    uint64_t state = split_mix(&seed) ^ stream;
    state = split_mix(&state);
    rng->a = split_mix(&state);
    rng->b = split_mix(&state);
    rng->c = split_mix(&state);
    rng->counter = 1;
    for (int lane = 0; lane < SFABC_LANES; lane++) {
        uint64_t bits = split_mix(&state);
        rng->lane_a[lane] = (uint32_t)bits;
        rng->lane_b[lane] = (uint32_t)(bits >> 32);
        rng->lane_c[lane] = (uint32_t)(split_mix(&state) >> 32);
    }
}

/* Marsaglia's polar method. */
double sfabc_normal(sfabc_rng *rng)
{
    double x, radius;
    do {
        x = 2 * sfabc_uniform(rng) - 1;
        double y = 2 * sfabc_uniform(rng) - 1;
        radius = x * x + y * y;
    } while (radius >= 1);
    return x * sqrt(-2 * log(radius) / radius);
}

/* Marsaglia and Tsang's rejection method. */
double sfabc_gamma(sfabc_rng *rng, double shape)
{
    if (shape < 1) {
        double shrink = pow(sfabc_uniform(rng), 1 / shape);
        return shrink * sfabc_gamma(rng, shape + 1);
    }
    double d = shape - 1.0 / 3, c = 1 / sqrt(9 * d);
    for (;;) {
        double z = sfabc_normal(rng), v = 1 + c * z;
        v = v * v * v;
        if (v > 0 && log(sfabc_uniform(rng)) < z * z / 2 + d * (1 - v + log(v)))
            return d * v;
    }
}

SFABC_VECTOR void sfabc_fill_bits(sfabc_rng *rng, uint32_t *restrict out, size_t count)
{
    uint32_t a[SFABC_LANES], b[SFABC_LANES], c[SFABC_LANES], counter = (uint32_t)rng->counter;
    memcpy(a, rng->lane_a, sizeof a);
    memcpy(b, rng->lane_b, sizeof b);
    memcpy(c, rng->lane_c, sizeof c);
    for (size_t i = 0; i < count; i += SFABC_LANES, counter++) {
#pragma GCC unroll 1
        for (int lane = 0; lane < SFABC_LANES; lane++) {
            uint32_t value = out[i + lane] = a[lane] + b[lane] + counter;
            a[lane] = b[lane] ^ (b[lane] >> 9);
            b[lane] = c[lane] + (c[lane] << 3);
            c[lane] = ((c[lane] << 21) | (c[lane] >> 11)) + value;
        }
    }
    memcpy(rng->lane_a, a, sizeof a);
    memcpy(rng->lane_b, b, sizeof b);
    memcpy(rng->lane_c, c, sizeof c);
    rng->counter += (count + SFABC_LANES - 1) / SFABC_LANES;
}

/* -log(bits / 2^32), kept above zero. */
SFABC_INLINE float to_exponential(uint32_t bits)
{
    return 1e-30f - sfabc_log(((float)(int32_t)(bits >> 1) + 0.5f) * 0x1p-31f);
}

SFABC_INLINE size_t next_batch(size_t left)
{
    return left < BATCH ? (left + SFABC_LANES - 1) / SFABC_LANES * SFABC_LANES : BATCH;
}

SFABC_VECTOR void sfabc_fill_exponential(sfabc_rng *rng, float *out, size_t count)
{
    uint32_t bits[BATCH];
    for (size_t done = 0; done < count; done += BATCH) {
        size_t size = next_batch(count - done);
        sfabc_fill_bits(rng, bits, size);
        for (size_t i = 0; i < size; i++)
            out[done + i] = to_exponential(bits[i]);
    }
}

/* Box and Muller's method. The low 12 bits give the angle and the high 20 the radius, which reaches 5 deviations. */
SFABC_VECTOR void sfabc_fill_normal(sfabc_rng *rng, float *out, size_t count)
{
    uint32_t bits[BATCH];
    for (size_t done = 0; done < count; done += BATCH) {
        size_t size = next_batch(count - done);
        sfabc_fill_bits(rng, bits, size);
        for (size_t i = 0; i < size; i++) {
            float x = ((float)(int32_t)(bits[i] & 0xfff) - 2047.5f) * (3.14159265f / 4096), x2 = x * x;
            float sine = x * (1 - x2 * (1.0f / 6 - x2 * (1.0f / 120 - x2 * (1.0f / 5040))));
            out[done + i] = sqrtf(2 * to_exponential((bits[i] & ~0xfffu) | 0x800u)) * sine;
        }
    }
}
