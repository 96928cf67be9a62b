/* The model reader. Whatever it accepts must come back the same after a save. */
#include <string.h>

#include "io/model.h"
#include "tests/fuzz/fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    km_saved_model model, again;
    km_io_error error = {"", 0};
    if (!km_parse_model(&model, "input", data, size, &error)) {
        REQUIRE(*error.message && !strchr(error.message, '\n'));
        return 0;
    }
    char *text = NULL;
    FILE *out = open_memstream(&text, &size);
    km_write_model(&model, out);
    fclose(out);
    REQUIRE(km_parse_model(&again, "saved", text, size, &error));
    REQUIRE(again.k == model.k && again.d == model.d && again.named == model.named);
    for (int64_t i = 0; i < model.k * model.d; i++)
        REQUIRE(again.centroids[i] == model.centroids[i]);
    for (int64_t j = 0; j < model.d; j++)
        REQUIRE(strcmp(again.names[j], model.names[j]) == 0 || !*model.names[j]);
    km_free_model(&again);
    km_free_model(&model);
    free(text);
    return 0;
}
