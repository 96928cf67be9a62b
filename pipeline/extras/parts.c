#include "pipeline/extras/parts.h"

#include "pipeline/options.h"

/* What is wrong with a part that may have up to `most` rows, or null. */
static const char *fault_of(const km_points *points, const km_part *part, int64_t most) {
    if (part->n < 0 || part->n > most)
        return "has under 0 rows, or more than are left of n";
    if (part->stride && (part->stride < points->d || part->stride > KM_MAX_N))
        return "has a stride that is neither 0 nor from d to 2^40";
    if ((double)part->n * (double)part->stride > 0x1p50)
        return "is more than memory can hold";
    if (part->n && !part->data)
        return "has rows, but its data is NULL";
    if ((uintptr_t)part->data % (uintptr_t)km_type_bytes(points->type))
        return "is not aligned for its type";
    return NULL;
}

bool km_check_parts(km_workspace *ws, const km_points *points) {
    if (points->part_count == 0)
        return false;
    km_require_range(ws, "part_count", points->part_count, 0, KM_MAX_N);
    km_require_pointer(ws, "the points' parts", points->parts);
    if (points->data || points->memory != KM_MEMORY_HOST)
        km_fail(ws, KM_ERROR_ARGUMENT, "points in parts must be on the host, with their data NULL");
    int64_t left = points->n;
    for (int64_t at = 0; at < points->part_count && km_ok(ws); at++) {
        const char *fault = fault_of(points, &points->parts[at], left);
        if (fault)
            km_fail(ws, KM_ERROR_ARGUMENT, "part %lld %s", (long long)at, fault);
        else
            left -= points->parts[at].n;
    }
    if (left)
        km_fail(ws, KM_ERROR_ARGUMENT, "n is %lld, but the parts hold %lld rows",
                (long long)points->n, (long long)(points->n - left));
    return true;
}

void km_describe_parts(km_workspace *ws, const km_points *points, km_data_column *column) {
    km_stretch *parts = km_alloc_host(ws, points->part_count * (int64_t)sizeof *parts);
    if (!parts)
        return;
    int64_t count = 0, end = 0;
    for (const km_part *part = points->parts; end < points->n; part++) {
        int64_t pitch = (part->stride ? part->stride : points->d) * km_type_bytes(points->type);
        end += part->n;
        if (part->n)
            parts[count++] = (km_stretch){(char *)part->data, pitch, end};
    }
    column->host = parts->start;
    column->host_pitch = parts->pitch;
    if (count > 1) {
        column->parts = parts;
        column->part_count = count;
    }
}
