/* One build's stages. */
#include "ops/cpu/grow/grow.h"
#include "ops/cpu/stages.h"

/* A model serves either the loop or k-means++. Each block of memory is also rounded up. */
static km_needs needs(const km_model *model, const km_rows *rows) {
    enum { ROUNDING = 64 * 256 };
    km_needs loop = assign_needs(model, rows), seeding = seeding_needs(model, rows);
    return (km_needs){KM_MAX(loop.fixed, seeding.fixed) + ROUNDING,
                      KM_MAX(loop.each_row, seeding.each_row)};
}

void set_stages(km_stages *stages) IN_BUILD(stages);

void set_stages(km_stages *stages) {
    assign_stages(stages);
    seeding_stages(stages);
    pass_stages(stages);
    nearest_stages(stages);
    distance_stages(stages);
    stages->grow = &grow_table;
    stages->needs = needs;
}

void set_sparse_stages(km_stages *stages) IN_BUILD(sparse_stages);

void set_sparse_stages(km_stages *stages) {
    sparse_assign_stages(stages);
    sparse_seeding_stages(stages);
}
