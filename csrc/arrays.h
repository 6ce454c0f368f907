/* Growing arrays, and arithmetic that compilers can turn into vector instructions. */
#ifndef SFABC_ARRAYS_H
#define SFABC_ARRAYS_H

#include <string.h>

#include "common.h"

#define SFABC_TILE 64 /* sites handled side by side */

/* Memory that is kept between simulations and only ever grows. */
typedef struct {
    void *data, *block; /* `data` starts at the block's first whole cache line */
    size_t bytes;
} sfabc_buffer;

/* Room for `count` items and a tile more, keeping the contents. New memory is zeroed. NULL if there is none. */
SFABC_INLINE void *sfabc_reserve(sfabc_buffer *buffer, size_t count, size_t item)
{
    size_t bytes = (count + SFABC_TILE) * item;
    if (bytes > buffer->bytes) {
        bytes += bytes / 4;
        char *block = calloc(bytes + 64, 1);
        if (!block)
            return NULL;
        char *larger = block + -(uintptr_t)block % 64;
        if (buffer->data)
            memcpy(larger, buffer->data, buffer->bytes);
        free(buffer->block);
        *buffer = (sfabc_buffer){larger, block, bytes};
    }
    return buffer->data;
}

static inline void sfabc_release(sfabc_buffer *buffers, size_t count)
{
    for (size_t i = 0; i < count; i++)
        free(buffers[i].block);
}

#define SFABC_RELEASE(buffers) sfabc_release(buffers, sizeof(buffers) / sizeof(sfabc_buffer))

/* With x = 2^e m and m within a factor sqrt(2) of 1, log m = 2 atanh((m - 1) / (m + 1)); four terms of that series
 * reach single precision. x must be positive. */
SFABC_INLINE float sfabc_log(float x)
{
    uint32_t word;
    memcpy(&word, &x, sizeof word);
    word += 0x3f800000u - 0x3f3504f3u;
    float e = (float)((int32_t)(word >> 23) - 127), m;
    word = (word & 0x007fffffu) + 0x3f3504f3u;
    memcpy(&m, &word, sizeof m);
    float s = (m - 1) / (m + 1), s2 = s * s;
    return e * 0.69314718f + s * (2 + s2 * (2.0f / 3 + s2 * (2.0f / 5 + s2 * (2.0f / 7))));
}

/* The sum of a tile, in an order that does not depend on the vector width. */
SFABC_INLINE float sfabc_tile_sum(const float *restrict x)
{
    float s[8];
#pragma GCC unroll 1
    for (int i = 0; i < 8; i++)
        s[i] = ((x[i] + x[i + 8]) + (x[i + 16] + x[i + 24])) + ((x[i + 32] + x[i + 40]) + (x[i + 48] + x[i + 56]));
    return ((s[0] + s[4]) + (s[2] + s[6])) + ((s[1] + s[5]) + (s[3] + s[7]));
}

#define SFABC_EACH(i) for (int i = 0; i < SFABC_TILE; i++)

#endif
