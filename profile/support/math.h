/* Arithmetic that other programs take from libm and zlib. */
#pragma once

#include "alloc/base/base.h"

#include <stdint.h>
#include <string.h>

/* The three functions that sampling needs from libm, each good to about ten digits. */

/* For a normal, positive x. */
static inline double natural_log(double x)
{
    /* Split x into a power of two and a factor between sqrt(1/2) and sqrt(2). */
    const uint64_t root_half_bits = 0x3fe6a09e667f3bcd;
    const double log_of_two = 0.6931471805599453;
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    int64_t exponent = (int64_t)(bits - root_half_bits) >> 52;
    bits -= (uint64_t)exponent << 52;
    memcpy(&x, &bits, sizeof x);
    /* ln x = 2 artanh((x - 1) / (x + 1)) */
    double s = (x - 1) / (x + 1), s2 = s * s, s4 = s2 * s2;
    double series =
        1 + s2 * (1.0 / 3) + s4 * (1.0 / 5 + s2 * (1.0 / 7) + s4 * (1.0 / 9 + s2 * (1.0 / 11)));
    return (double)exponent * log_of_two + 2 * s * series;
}

/* 1 - exp(-x) for x >= 0, without the cancellation near 0. */
static inline double one_minus_exp_of_minus(double x)
{
    if (x > 40)
        return 1;
    int halvings = 0;
    for (; x > 1.0 / 32; halvings++)
        x /= 2;
    double x2 = x * x;
    double result = x * (1 - x / 2 + x2 * (1.0 / 6 - x * (1.0 / 24) + x2 * (1.0 / 120)));
    for (; halvings > 0; halvings--)
        result *= 2 - result;
    return result;
}

/* 0 unless x is positive. */
static inline double square_root(double x)
{
    if (!(x > 0))
        return 0;
    /* Halving the exponent is within 7%, and each of Newton's steps doubles the digits. */
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    bits = (bits >> 1) + ((uint64_t)1023 << 51);
    double root;
    memcpy(&root, &bits, sizeof root);
    for (int step = 0; step < 4; step++)
        root = (root + x / root) / 2;
    return root;
}

/* ---- crc32.c ----
 * The checksum of gzip files and of .gnu_debuglink. */

struct crc32 {
    uint32_t value; /* of the bytes added so far */
    uint32_t table[UINT8_MAX + 1];
};

void pfa_crc32_start(struct crc32 *crc);
void pfa_crc32_add(struct crc32 *crc, const void *bytes, size_t size);
