/* From exact sums to a centroid: one exact division, rounded once (rule 4 of docs/numerics.md). */
#ifndef KM_CORE_MEAN_H
#define KM_CORE_MEAN_H

#include "core/digits.h"

/* Terms run from 2^-1074 to 2^500, and a sum of them needs 64 bits more, and room to double. */
#define KM_WIDE_LIMBS 28

/* An integer of `size` 64-bit limbs, the lowest first. */
typedef struct km_wide {
    uint64_t limb[KM_WIDE_LIMBS];
    int size;
} km_wide;

KM_COLD_FN void km_wide_shift(km_wide *x, int bits) {
    int whole = bits / 64, part = bits % 64;
    for (int i = x->size - 1; i >= 0; i--) {
        uint64_t upper = i >= whole ? x->limb[i - whole] : 0;
        uint64_t lower = i > whole ? x->limb[i - whole - 1] : 0;
        x->limb[i] = upper << part | lower >> 1 >> (63 - part);
    }
}

KM_FN int km_wide_length(const km_wide *x) {
    for (int i = x->size - 1; i >= 0; i--)
        if (x->limb[i])
            return 64 * i + km_bit_length(x->limb[i]);
    return 0;
}

/* Subtracts y from x unless y is the greater, and says whether it did. */
KM_FN bool km_wide_take(km_wide *x, const km_wide *y) {
    int top = x->size - 1;
    while (top > 0 && x->limb[top] == y->limb[top])
        top--;
    if (x->limb[top] < y->limb[top])
        return false;
    bool borrow = false;
    for (int i = 0; i < x->size; i++) {
        uint64_t before = x->limb[i];
        x->limb[i] = before - y->limb[i] - borrow;
        borrow = borrow ? before <= y->limb[i] : before < y->limb[i];
    }
    return true;
}

/* Sets x to sign * (a column's sum), in two's complement and in units of 2^low. */
KM_COLD_FN void km_wide_sum(km_wide *x, const km_layout *layout, const int64_t *column, int digits,
                            int64_t sign) {
    x->size = layout->digits * layout->width / 64 + 2;
    memset(x->limb, 0, sizeof x->limb);
    for (int digit = digits - 1; digit >= 0; digit--) {
        km_wide_shift(x, layout->width);
        __int128 carry = (__int128)sign * column[(int64_t)digit * layout->columns];
        for (int i = 0; i < x->size; i++) {
            carry += x->limb[i];
            x->limb[i] = (uint64_t)carry;
            carry >>= 64;
        }
    }
}

/* Any mean, by long division. */
KM_COLD_FN double km_wide_mean(km_layout layout, km_type type, const int64_t *sums, int column) {
    km_wide sum, weight;
    km_wide_sum(&sum, &layout, sums + column, layout.digits, 1);
    bool negative = sum.limb[sum.size - 1] >> 63 != 0, weighted = layout.columns > layout.d;
    if (negative)
        km_wide_sum(&sum, &layout, sums + column, layout.digits, -1);
    if (weighted)
        km_wide_sum(&weight, &layout, sums + layout.d, layout.digits, 1);
    else
        km_wide_sum(&weight, &layout, sums + layout.entries - 1, 1, 1);

    int lead = km_wide_length(&sum) - km_wide_length(&weight);
    km_wide_shift(lead > 0 ? &weight : &sum, lead > 0 ? lead : -lead);
    uint64_t quotient = 0;
    for (int bit = 0; bit <= 55; bit++) {
        quotient = quotient << 1 | km_wide_take(&sum, &weight);
        km_wide_shift(&sum, 1);
    }
    int exponent = lead - 55 + (weighted ? 0 : layout.low);
    double mean = km_round(type, quotient, exponent, km_wide_length(&sum) > 0);
    return negative ? -mean : mean;
}

/* magnitude * 2^exponent / count, for a count up to 2^40. Two float64 estimates find the 56-bit
 * quotient, and the remainder, exact modulo 2^64, corrects it: a GPU has no integer divider. */
KM_FN double km_short_mean(km_type type, unsigned __int128 magnitude, int exponent, int64_t count) {
    uint64_t upper = (uint64_t)(magnitude >> 64);
    int length = upper ? 64 + km_bit_length(upper) : km_bit_length((uint64_t)magnitude);
    int shift = 56 + km_bit_length((uint64_t)count) - length;
    unsigned __int128 scaled = shift >= 0 ? magnitude << shift : magnitude >> -shift;
    bool inexact = shift < 0 && scaled << -shift != magnitude;

    double inverse = 1 / (double)count;
    double estimate = (double)(uint64_t)(scaled >> 64) * 0x1p64 + (double)(uint64_t)scaled;
    uint64_t quotient = (uint64_t)(estimate * inverse);
    int64_t rest = (int64_t)((uint64_t)scaled - quotient * (uint64_t)count);
    int64_t step = (int64_t)floor((double)rest * inverse);
    rest -= step * count;
    int64_t last = rest < 0 ? -1 : rest >= count;
    quotient += (uint64_t)(step + last);
    return km_round(type, quotient, exponent - shift, inexact || rest != last * count);
}

/* A column's sum in float64 and in units of 2^low, and in `error` a bound on what that loses. */
KM_FN double km_rough_sum(const km_layout *layout, const int64_t *column, double *error) {
    double sum = 0, size = 0, base = (double)(INT64_C(1) << layout->width);
    for (int64_t digit = layout->digits - 1; digit >= 0; digit--) {
        sum = sum * base + (double)column[digit * layout->columns];
        size = size * base + fabs((double)column[digit * layout->columns]);
    }
    *error = size * 0x1p-47; /* 64 roundings, for up to 16 digits */
    return sum;
}

/* One coordinate of a centroid, from the sums of a cluster that is not empty. */
KM_FN double km_mean(const km_layout *layout, km_type type, const int64_t *sums, int column) {
    int64_t count = km_members(layout, sums);
    int bits = layout->high - layout->low + km_bit_length((uint64_t)count);
    if (layout->columns > layout->d && type == KM_FLOAT32 && layout->digits <= 16) {
        /* Nearly always, both ends of a float64 estimate round to the same float32. */
        double error, doubt, sum = km_rough_sum(layout, sums + column, &error);
        double weight = km_rough_sum(layout, sums + layout->d, &doubt);
        float low = (float)((fabs(sum) - error) / (weight + doubt));
        if (weight > doubt && fabs(sum) >= error &&
            low == (float)((fabs(sum) + error) / (weight - doubt)))
            return sum < 0 ? -low : low;
    }
    if (layout->columns > layout->d || bits > 126)
        return km_wide_mean(*layout, type, sums, column);

    unsigned __int128 sum = 0;
    for (int digit = layout->digits - 1; digit >= 0; digit--)
        sum = (sum << layout->width) + (unsigned __int128)sums[digit * layout->columns + column];
    bool negative = sum >> 127 != 0;
    double mean = km_short_mean(type, negative ? -sum : sum, layout->low, count);
    return negative ? -mean : mean;
}

#endif
