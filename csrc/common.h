/* Status codes and compiler differences. */
#ifndef SFABC_COMMON_H
#define SFABC_COMMON_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define SFABC_NO_MEMORY (-1)
#define SFABC_OUT_OF_RANGE (-2) /* parameters beyond what the simulator takes */

#if defined(__GNUC__)
#define SFABC_CHECKED __attribute__((warn_unused_result))
#define SFABC_INLINE static inline __attribute__((always_inline))
#else
#define SFABC_CHECKED
#define SFABC_INLINE static inline
#endif

/* Compiles a function for AVX2 and AVX-512 too; the loader picks. Sums keep their written order, so all give the same
 * bits. */
#if defined(__x86_64__) && defined(__GLIBC__) && __GNUC__ >= 12 && !defined(__clang__) && !defined(SFABC_PORTABLE)
#define SFABC_VECTOR __attribute__((target_clones("arch=x86-64-v4", "avx2", "default")))
#elif defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__) && !defined(SFABC_PORTABLE)
#define SFABC_VECTOR __attribute__((target_clones("avx2", "default")))
#else
#define SFABC_VECTOR
#endif

#endif
