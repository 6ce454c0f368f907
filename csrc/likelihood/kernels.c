#include "kernels.h"

#include <string.h>

#define LN2 0.69314718055994531
#define SHORTEST 1e-20 /* added to every branch, which then costs about 100 bits at most */
#define MOST_LOSS 200  /* three such partials and their branches stay clear of underflow at 1022 bits */

#if defined(__GNUC__) && !defined(__clang__)
#define INDEPENDENT _Pragma("GCC ivdep")
#else
#define INDEPENDENT
#endif

/* Over a branch, v_i becomes stay v_i + within (sum of pi v over i's class) + any (sum of pi v). */
typedef struct {
    double stay[2], within[2], any;
} transition;

typedef struct {
    double a, c, g, t;
} quartet;

SFABC_INLINE uint64_t to_word(double x)
{
    uint64_t word;
    memcpy(&word, &x, sizeof word);
    return word;
}

SFABC_INLINE double from_word(uint64_t word)
{
    double x;
    memcpy(&x, &word, sizeof x);
    return x;
}

/* The binary exponent of a positive number. AVX2 cannot convert 64-bit integers, so it is set into 2^52's mantissa. */
SFABC_INLINE double exponent_of(uint64_t word)
{
    return from_word(word >> 52 | to_word(0x1p52)) - (0x1p52 + 1023);
}

/* exp(x) - 1 for x <= 0, in a form that compilers vectorise: x = k log 2 + r, and Taylor's series in r. */
SFABC_INLINE double decay(double x)
{
    x = x < -700 ? -700 : x;
    double rounded = x * (1 / LN2) + 0x1.8p52, r = x - (rounded - 0x1.8p52) * LN2, r2 = r * r, r4 = r2 * r2;
    double low = (1.0 / 2 + r * (1.0 / 6)) + r2 * (1.0 / 24 + r * (1.0 / 120));
    double middle = (1.0 / 720 + r * (1.0 / 5040)) + r2 * (1.0 / 40320 + r * (1.0 / 362880));
    double high = (1.0 / 3628800 + r * (1.0 / 39916800)) + r2 * (1.0 / 479001600);
    double power = from_word((to_word(rounded) + 1023) << 52);
    return power * (r + r2 * (low + r4 * (middle + r4 * high))) + (power - 1);
}

/* Likewise log x: x = 2^e m with m within a factor sqrt(2) of 1, and log m = 2 atanh((m - 1) / (m + 1)). */
SFABC_INLINE double logarithm(double x)
{
    const uint64_t root_half = UINT64_C(0x3fe6a09e667f3bcd);
    uint64_t word = to_word(x) + (to_word(1) - root_half);
    double m = from_word((word & UINT64_C(0xfffffffffffff)) + root_half);
    double s = (m - 1) / (m + 1), s2 = s * s, s4 = s2 * s2;
    double low = (2 + s2 * (2.0 / 3)) + s4 * (2.0 / 5 + s2 * (2.0 / 7));
    double high = (2.0 / 9 + s2 * (2.0 / 11)) + s4 * ((2.0 / 13 + s2 * (2.0 / 15)) + s4 * (2.0 / 17));
    return exponent_of(word) * LN2 + s * (low + s4 * s4 * high);
}

/* Fills in a transition per category, and returns the bits that the branch can cost. */
SFABC_INLINE int prepare(const sfabc_model *model, double length, transition *step)
{
    const double *pi = model->frequency;
    const double speed[4] = {model->any, model->any + model->within[0], model->any + model->within[1], 0};
    const double purines = 1 / (pi[0] + pi[2]), pyrimidines = 1 / (pi[1] + pi[3]);
    for (int k = 0; k < model->categories; k++) {
        double distance = length * model->rate[k] + SHORTEST, lost[4];
#pragma GCC unroll 1
        for (int i = 0; i < 4; i++)
            lost[i] = decay(-distance * speed[i]);
        step[k] = (transition){
            {1 + lost[1], 1 + lost[2]}, {(lost[0] - lost[1]) * purines, (lost[0] - lost[2]) * pyrimidines}, -lost[0]};
    }
    double rarest = pi[0];
    for (int i = 1; i < 4; i++)
        rarest = pi[i] < rarest ? pi[i] : rarest;
    return 1023 - (int)(to_word(step[model->categories - 1].any * rarest) >> 52);
}

SFABC_INLINE quartet carry(const double *rows, size_t width, quartet pi, transition step)
{
    quartet v = {rows[0], rows[width], rows[2 * width], rows[3 * width]};
    double purines = pi.a * v.a + pi.g * v.g, pyrimidines = pi.c * v.c + pi.t * v.t;
    double all = step.any * (purines + pyrimidines);
    purines = step.within[0] * purines + all;
    pyrimidines = step.within[1] * pyrimidines + all;
    return (quartet){step.stay[0] * v.a + purines, step.stay[1] * v.c + pyrimidines, step.stay[0] * v.g + purines,
                     step.stay[1] * v.t + pyrimidines};
}

SFABC_INLINE const double *category(const sfabc_arm *arm, size_t width, int k)
{
    return arm->partial->rows + width + (size_t)k * arm->partial->stride;
}

/* Brings each pattern's greatest value to between 1 and 2. Powers of two make that exact. */
SFABC_INLINE void rescale(double *rows, size_t count, size_t width, double *restrict factor)
{
    memcpy(factor, rows + width, width * sizeof *factor);
    for (size_t row = 2; row <= count; row++)
        for (size_t p = 0; p < width; p++)
            factor[p] = rows[row * width + p] > factor[p] ? rows[row * width + p] : factor[p];
    for (size_t p = 0; p < width; p++) {
        uint64_t word = to_word(factor[p]);
        rows[p] += exponent_of(word);
        factor[p] = from_word((2046 - (word >> 52)) << 52);
    }
    for (size_t row = 1; row <= count; row++)
        for (size_t p = 0; p < width; p++)
            rows[row * width + p] *= factor[p];
}

SFABC_VECTOR void sfabc_join(const sfabc_columns *columns, const sfabc_model *model, const sfabc_arm arm[2],
                             sfabc_partial *out)
{
    const size_t width = columns->width / SFABC_WIDTH_STEP * SFABC_WIDTH_STEP;
    const quartet pi = {model->frequency[0], model->frequency[1], model->frequency[2], model->frequency[3]};
    transition step[2][SFABC_CATEGORIES];
    out->loss = 0;
    for (int i = 0; i < 2; i++)
        out->loss += arm[i].partial->loss + prepare(model, arm[i].length, step[i]);
    INDEPENDENT
    for (size_t p = 0; p < width; p++)
        out->rows[p] = arm[0].partial->rows[p] + arm[1].partial->rows[p];
    for (int k = 0; k < model->categories; k++) {
        const double *first = category(arm, width, k), *second = category(arm + 1, width, k);
        const transition one = step[0][k], two = step[1][k];
        double *rows = out->rows + width + (size_t)k * out->stride;
        INDEPENDENT
        for (size_t p = 0; p < width; p++) {
            quartet x = carry(first + p, width, pi, one), y = carry(second + p, width, pi, two);
            rows[p] = x.a * y.a;
            rows[width + p] = x.c * y.c;
            rows[2 * width + p] = x.g * y.g;
            rows[3 * width + p] = x.t * y.t;
        }
    }
    if (out->loss > MOST_LOSS) {
        rescale(out->rows, 4 * (size_t)model->categories, width, columns->scratch);
        out->loss = 0;
    }
}

SFABC_VECTOR double sfabc_meet(const sfabc_columns *columns, const sfabc_model *model, const sfabc_arm arm[3])
{
    const size_t width = columns->width / SFABC_WIDTH_STEP * SFABC_WIDTH_STEP;
    const quartet pi = {model->frequency[0], model->frequency[1], model->frequency[2], model->frequency[3]};
    const double *weight = columns->weight, share = 1.0 / model->categories;
    double *restrict site = columns->scratch;
    transition step[3][SFABC_CATEGORIES];
    for (int i = 0; i < 3; i++)
        prepare(model, arm[i].length, step[i]);
    memset(site, 0, width * sizeof *site);
    for (int k = 0; k < model->categories; k++) {
        const double *first = category(arm, width, k), *second = category(arm + 1, width, k);
        const double *third = category(arm + 2, width, k);
        const transition one = step[0][k], two = step[1][k], three = step[2][k];
        INDEPENDENT
        for (size_t p = 0; p < width; p++) {
            quartet x = carry(first + p, width, pi, one), y = carry(second + p, width, pi, two);
            quartet z = carry(third + p, width, pi, three);
            site[p] += (pi.a * x.a * (y.a * z.a) + pi.c * x.c * (y.c * z.c))
                       + (pi.g * x.g * (y.g * z.g) + pi.t * x.t * (y.t * z.t));
        }
    }
    const double *first = arm[0].partial->rows, *second = arm[1].partial->rows, *third = arm[2].partial->rows;
    INDEPENDENT
    for (size_t p = 0; p < width; p++)
        site[p] = weight[p] * (logarithm(site[p] * share) + LN2 * (first[p] + second[p] + third[p]));
    double sum[SFABC_WIDTH_STEP] = {0};
    for (size_t p = 0; p < width; p += SFABC_WIDTH_STEP)
        for (size_t lane = 0; lane < SFABC_WIDTH_STEP; lane++)
            sum[lane] += site[p + lane];
    return (sum[0] + sum[1]) + (sum[2] + sum[3]);
}
