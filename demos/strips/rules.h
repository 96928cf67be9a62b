/* The rules for one strip, one gap and one candidate, which every engine applies. */
#pragma once

#include "demos/strips/strips.h"

#include <math.h>

/* Noises, gains and thresholds are decimals, which float64 rounds: 21 / 0.56 comes out just under
 * 37.5. Raising a value by far more than such errors lets a tie be a tie. */
KM_FN double up_to_tie(double value) {
    return value * (1 + 1e-12);
}

KM_FN bool strip_counts(const strip_rules *rules, const channel *strip, int adc) {
    return !strip->bad && adc >= floor(up_to_tie(rules->channel_threshold * strip->noise));
}

/* For a strip that counts. */
KM_FN bool strip_seeds(const strip_rules *rules, const channel *strip, int adc) {
    return adc >= floor(up_to_tie(rules->seed_threshold * strip->noise));
}

/* Whether two counting strips, with none between them, belong to one candidate. */
KM_FN bool strips_join(const strip_rules *rules, const channel *left, const channel *right) {
    if (left->detector != right->detector)
        return false;
    const int gap = right->strip - left->strip - 1;
    if (gap <= rules->max_holes)
        return true;
    /* A strip that the calibration leaves out is a hole, not a bad strip. */
    if (gap > rules->max_bad || right - left - 1 != gap)
        return false;
    for (const channel *between = left + 1; between < right; between++)
        if (!between->bad)
            return false;
    return true;
}

KM_FN bool charge_suffices(const strip_rules *rules, double adc_sum, double variance) {
    return up_to_tie(adc_sum * adc_sum) >=
           rules->cluster_threshold * rules->cluster_threshold * variance;
}

/* The readout has 8 bits for a 10-bit charge: 254 means up to 1022, and 255 means more. */
KM_FN uint8_t adjusted_adc(const channel *strip, int adc) {
    if (adc >= 254)
        return (uint8_t)adc;
    const double charge = round(up_to_tie(adc / strip->gain));
    return charge > 1022 ? 255 : charge > 253 ? 254 : (uint8_t)charge;
}
