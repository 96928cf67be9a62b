/* The stages of growing as plain loops. */
#include "host_ref/host_ref.h"

#include "core/extras/buds.h"

static void encode(km_model *model, const km_grid *grid, km_chunk *chunk, const km_codes *codes,
                   km_cutoff *loss) {
    for (int64_t i = 0; i < chunk->n && !km_interrupted(model->ws); i++)
        km_add_cutoff(loss, km_encode_row(model, grid, chunk, codes, i));
}

static void link_buds(km_model *model, const km_growth *growth) {
    for (int64_t label = 0; label < growth->labels && !km_interrupted(model->ws); label++)
        for (int32_t bucket = 0; bucket < growth->buckets; bucket++)
            growth->lists[label * growth->buckets + bucket] = km_neighbour(growth, label, bucket);
}

static void step(km_model *model, const km_growth *growth, km_chunk *chunk, const km_codes *codes) {
    for (int64_t i = 0; i < chunk->n && !km_interrupted(model->ws); i++) {
        km_choice_made choice = km_choose(growth, codes, i, chunk->labels[i]);
        growth->tallies[chunk->labels[i]].margins += choice.margin;
        chunk->labels[i] = choice.label;

        const int8_t *code = codes->values + i * growth->width;
        int64_t copies = km_copies(codes, i);
        int half = km_half_of(growth, code, choice.label);
        growth->tallies[choice.label].copies[half] += copies;
        growth->tallies[choice.label].squares += copies * codes->squares[i];
        for (int64_t j = 0; j < model->d; j++)
            km_half_sums(growth, choice.label, half)[j] += copies * code[j];
    }
}

static void update(km_model *model, const km_growth *growth, km_worth *worths) {
    for (int64_t c = 0; c < growth->k; c++)
        km_update_bud(model, growth, c, &worths[c], km_alone());
}

static void split(km_model *model, const km_growth *growth, const km_split *splits, int64_t count) {
    for (int64_t s = 0; s < count; s++)
        km_split_bud(model, growth, splits[s], km_alone());
}

static void decode(km_model *model, const km_growth *growth, void *centroids) {
    for (int64_t c = 0; c < growth->k; c++)
        km_decode_bud(model, growth, c, centroids, km_alone());
}

static km_needs needs(const km_workspace *ws, int64_t k, int64_t width) {
    (void)ws, (void)k, (void)width;
    return (km_needs){0, 0};
}

void km_ref_grow_stages(km_stages *stages) {
    static const km_grow_stages table = {encode, link_buds, step, update, split, decode, needs};
    stages->grow = &table;
}
