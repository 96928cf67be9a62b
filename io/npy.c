/* NumPy's .npy, versions 1 to 3: a Python dict that gives descr, fortran_order and shape, then the
 * elements. */
#include "io/npy.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "io/array.h"
#include "io/foreign.h"
#include "io/words.h"

enum { MAGIC_BYTES = 6, LONGEST_HEADER = 10000 /* NumPy's own limit */ };

bool km_starts_as_npy(const km_file *file) {
    return file->size >= MAGIC_BYTES && memcmp(file->bytes, "\x93NUMPY", MAGIC_BYTES) == 0;
}

static bool refuse_header(const km_reader *reader) {
    return KM_REFUSE(reader, " has a damaged .npy header");
}

/* Copies out the dict, and finds the elements after it. */
static bool read_dict(const km_reader *reader, char dict[LONGEST_HEADER + 1], km_array *array) {
    const km_file *file = &reader->table->source->file;
    if (file->size < 12)
        return KM_REFUSE(reader, " is truncated inside its header");
    int version = (unsigned char)file->bytes[MAGIC_BYTES];
    if (version < 1 || version > 3)
        return KM_REFUSE(reader, " has version %d of the .npy format; 1 to 3 are known", version);
    size_t start = version == 1 ? 10 : 12, length = 0;
    memcpy(&length, file->bytes + 8, start - 8);
    if (length > file->size - start)
        return KM_REFUSE(reader, " is truncated inside its header");
    if (length > LONGEST_HEADER)
        return refuse_header(reader);
    memcpy(dict, file->bytes + start, length);
    dict[length] = '\0';
    array->bytes = file->bytes + start + length;
    return true;
}

/* The text of a key's value and all after it, or "". */
static const char *value_of(const char *dict, const char *key) {
    const char *at = strstr(dict, key);
    return at ? at + strlen(key) + strspn(at + strlen(key), "'\": ") : "";
}

/* Each with the other names that NumPy takes for it. */
static const char *const types[] = {"f2,e,float16",     "f4,f,float32",  "f8,d,float64,float",
                                    "i1,b,int8",        "i2,h,int16",    "i4,i,int32",
                                    "i8,l,q,int64,int", "u1,B,uint8",    "u2,H,uint16",
                                    "u4,I,uint32",      "u8,L,Q,uint64", "b1,?,bool"};

static bool read_type(const km_reader *reader, const char *descr, km_array *array) {
    if (*descr == '[')
        return KM_REFUSE(reader, " holds records; save a plain array of numbers");
    const char *end = descr + strcspn(descr, "'\"");
    if (end == descr || !*end)
        return refuse_header(reader);
    array->big_endian = *descr == '>';
    const char *name = descr + (strchr("<>|=", *descr) != NULL);
    for (size_t i = 0; i < sizeof types / sizeof *types; i++)
        if (km_is_listed(name, end, types[i], strncmp)) {
            array->kind = types[i][0];
            array->size = types[i][1] - '0';
            return true;
        }
    return KM_REFUSE(reader,
                     " holds elements of type %.*s; save floats of 16, 32 or 64 bits, or "
                     "integers",
                     (int)(end - descr), descr);
}

static bool read_shape(const km_reader *reader, const char *text, km_array *array) {
    int64_t shape[2] = {0, 1};
    int axes = 0;
    if (*text++ != '(')
        return refuse_header(reader);
    for (text += strspn(text, " "); *text != ')'; axes++) {
        if (!isdigit((unsigned char)*text))
            return refuse_header(reader);
        char *end = NULL;
        shape[axes > 0] = strtoll(text, &end, 10);
        text = end + strspn(end, "L, ");
    }
    if (axes < 1 || axes > 2)
        return KM_REFUSE(reader, " has %d axes; reshape it to (points, coordinates)", axes);
    array->rows = shape[0];
    array->columns = shape[1];
    if (array->rows == 0 || array->columns == 0)
        return KM_REFUSE(reader, " holds an empty array");
    if (array->rows > KM_MAX_N || array->columns > KM_MAX_D)
        return KM_REFUSE(reader,
                         " claims %" PRId64 " rows of %" PRId64 " columns; the limits are %" PRId64
                         " and %" PRId64,
                         shape[0], shape[1], KM_MAX_N, KM_MAX_D);
    return true;
}

bool km_read_npy(const km_reader *reader) {
    const km_file *file = &reader->table->source->file;
    if (!km_starts_as_npy(file))
        return km_refuse_foreign(reader) &&
               KM_REFUSE(reader, " is not a .npy file: it lacks NumPy's first bytes");
    char dict[LONGEST_HEADER + 1];
    km_array array = {0};
    if (!read_dict(reader, dict, &array) || !read_type(reader, value_of(dict, "descr"), &array) ||
        !read_shape(reader, value_of(dict, "shape"), &array))
        return false;
    const char *order = value_of(dict, "fortran_order");
    if (strncmp(order, "True", 4) != 0 && strncmp(order, "False", 5) != 0)
        return refuse_header(reader);

    int64_t room = file->bytes + file->size - array.bytes, row_bytes = array.columns * array.size;
    if (array.rows > room / row_bytes)
        return KM_REFUSE(
            reader, " is truncated: its header claims %" PRId64 " rows, and it can hold %" PRId64,
            array.rows, room / row_bytes);
    if (room > array.rows * row_bytes &&
        !km_note(reader, "ignored %" PRId64 " bytes after the array",
                 room - array.rows * row_bytes))
        return false;
    bool by_column = *order == 'T' && array.columns > 1;
    array.row_step = by_column ? array.size : row_bytes;
    array.column_step = by_column ? array.rows * array.size : array.size;
    return km_make_columns(reader, array.columns) && km_read_array(reader, &array);
}
