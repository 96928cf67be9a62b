/* A camera stores the pixels as its sensor lay, and says in one tag how to turn them. */
#include <stdlib.h>

#include "io/packed/codecs.h"

enum { HEADER_BYTES = 8, ENTRY_BYTES = 12, ORIENTATION_TAG = 0x112 };

static size_t number_at(const uint8_t *tiff, size_t place, size_t length) {
    size_t number = 0;
    for (size_t i = 0; i < length; i++)
        number = number << 8 | tiff[place + (*tiff == 'M' ? i : length - 1 - i)];
    return number;
}

int km_exif_orientation(const uint8_t *bytes, size_t size) {
    size_t directory = size < HEADER_BYTES ? size : number_at(bytes, 4, 4);
    size_t entries = directory + 2 <= size ? number_at(bytes, directory, 2) : 0;
    for (size_t at = directory + 2; entries-- > 0 && at + ENTRY_BYTES <= size; at += ENTRY_BYTES) {
        size_t value = number_at(bytes, at + 8, 2);
        if (number_at(bytes, at, 2) == ORIENTATION_TAG && value >= 1 && value <= 8)
            return (int)value;
    }
    return 1;
}

bool km_turn_upright(km_image *image, int orientation) {
    if (orientation == 1)
        return true;
    bool swaps = orientation > 4;
    bool flips_across = orientation % 4 >= 2, flips_down = (orientation - 1) % 4 >= 2;
    km_image turned = {swaps ? image->height : image->width, swaps ? image->width : image->height,
                       malloc((size_t)(image->width * image->height) * sizeof(km_pixel))};
    if (!turned.pixels)
        return false;
    for (int64_t y = 0; y < turned.height; y++)
        for (int64_t x = 0; x < turned.width; x++) {
            int64_t across = flips_across ? turned.width - 1 - x : x;
            int64_t down = flips_down ? turned.height - 1 - y : y;
            turned.pixels[y * turned.width + x] =
                image->pixels[swaps ? across * image->width + down : down * image->width + across];
        }
    free(image->pixels);
    *image = turned;
    return true;
}
