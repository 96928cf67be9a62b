/* The `encode` stage. */
#include "ops/cpu/grow/grow.h"
#include "ops/cpu/reader/reader.h"

typedef struct encode_job {
    const km_model *model;
    const km_grid *grid;
    const km_chunk *chunk;
    const km_codes *codes;
    km_cutoff *loss;
    per_thread reading_rooms;
} encode_job;

/* Whether every coordinate was on the grid. If not, the code is wrong. */
static bool encode_floats(const float *restrict row, const float *restrict centre, float scale,
                          int64_t d, int8_t *restrict code) {
    const float shift = 0x1.8p23F; /* adding it leaves the nearest whole number in the low bits */
    uint32_t zero, furthest = 0;
    memcpy(&zero, &shift, sizeof zero);
    for (int64_t j = 0; j < d; j++) {
        float shifted = (row[j] - centre[j]) * scale + shift;
        uint32_t bits;
        memcpy(&bits, &shifted, sizeof bits);
        code[j] = (int8_t)bits;
        furthest = KM_MAX(furthest, bits - zero + KM_MOST_CODE);
    }
    return furthest <= 2 * KM_MOST_CODE;
}

static void encode_turn(void *state, const turn *own) {
    const encode_job *job = state;
    const km_grid grid = *job->grid;
    const reader r = reader_of(job->model, &job->chunk->rows, job->reading_rooms, own->member);
    int64_t width = km_code_width(r.d);
    km_cutoff loss = {0, 0};
    for (int64_t i = own->begin; i < own->end; i++) {
        const void *row = read_row(&r, i);
        int8_t *code = job->codes->values + i * width;
        memset(code + width - KM_CODE_ALIGNMENT, 0, KM_CODE_ALIGNMENT);
        bool fits =
            r.type == KM_FLOAT32 && encode_floats(row, grid.centre, (float)grid.scale, r.d, code);
        int64_t lost = 0;
        for (int64_t j = 0; j < r.d && !fits; j++) {
            int32_t steps = km_steps(&grid, r.type, km_load_real(r.type, row, j), j);
            code[j] = km_clipped(steps);
            lost += km_lost(steps);
        }
        job->codes->squares[i] = km_dot(code, code, width);
        km_add_cutoff(&loss, km_weigh_code(&grid, job->chunk, job->codes, i, lost));
    }
    km_cpu_lock(own);
    km_add_cutoff(job->loss, loss);
    km_cpu_unlock(own);
}

void encode_rows(km_model *model, const km_grid *grid, km_chunk *chunk, const km_codes *codes,
                 km_cutoff *loss) {
    km_mark mark = km_take_mark(model->ws);
    encode_job job = {model, grid, chunk, codes, loss, alloc_reading_rooms(model)};
    km_cpu_share(model->ws, row_pass(model, chunk), encode_turn, &job);
    km_release(model->ws, mark);
}
