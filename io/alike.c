#include "io/alike.h"

#include <string.h>

#include "io/reader.h"

static const char *type_name(km_type type) {
    static const char *const names[] = {
        [KM_FLOAT32] = "float32",   [KM_FLOAT64] = "float64", [KM_FLOAT16] = "float16",
        [KM_BFLOAT16] = "bfloat16", [KM_INT8] = "int8",       [KM_UINT8] = "uint8"};
    return names[type];
}

static bool same_columns(const km_table *first, const km_table *other, km_io_error *error) {
    char label[KM_LABEL_CHARS];
    for (int64_t j = 0; j < first->width; j++) {
        const km_column *ours = &first->source->columns[j], *theirs = &other->source->columns[j];
        if (strcmp(ours->name, theirs->name) != 0)
            return KM_IO_FAIL(error, "%s has %s, where %s has \"%.100s\"", other->path,
                              km_column_label(other, j, label), first->path, ours->name);
        if (ours->used != theirs->used)
            return KM_IO_FAIL(error, "%s %s %s, which %s %s; choose with --columns or --exclude",
                              other->path, theirs->used ? "gives" : "leaves out",
                              km_column_label(other, j, label), first->path,
                              ours->used ? "gives" : "leaves out");
    }
    return true;
}

bool km_tables_alike(const km_table *first, const km_table *other, km_io_error *error) {
    if (other->width != first->width)
        return KM_IO_FAIL(error, "%s has %" PRId64 " column%s, and %s has %" PRId64, other->path,
                          other->width, other->width == 1 ? "" : "s", first->path, first->width);
    if (other->named != first->named)
        return KM_IO_FAIL(error, "%s has %s header, and %s has %s", other->path,
                          other->named ? "a" : "no", first->path, first->named ? "one" : "none");
    if (other->type != first->type)
        return KM_IO_FAIL(error, "%s holds %s, and %s holds %s; convert one, or fit with --float64",
                          other->path, type_name(other->type), first->path, type_name(first->type));
    return same_columns(first, other, error);
}
