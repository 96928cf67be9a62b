#include "demos/strips/data.h"

#include <inttypes.h>
#include <stdlib.h>

enum { DETECTOR, STRIP, NOISE, GAIN, BAD, CALIBRATION_COLUMNS };
enum { EVENT, EVENT_DETECTOR, EVENT_STRIP, ADC, EVENT_COLUMNS };

static const char *const calibration_names[] = {"detector", "strip", "noise", "gain", "bad"};
static const char *const event_names[] = {"event", "detector", "strip", "adc"};

/* A row of either table, to be sorted by (detector, strip) or by (event, channel). */
typedef struct keyed_row {
    int64_t major, minor, row;
} keyed_row;

static int compare_wholes(int64_t a, int64_t b) {
    return (a > b) - (a < b);
}

static int compare_rows(const void *left, const void *right) {
    const keyed_row *a = left, *b = right;
    if (a->major != b->major)
        return compare_wholes(a->major, b->major);
    return a->minor != b->minor ? compare_wholes(a->minor, b->minor)
                                : compare_wholes(a->row, b->row);
}

static int compare_channels(const void *left, const void *right) {
    const channel *a = left, *b = right;
    return a->detector != b->detector ? compare_wholes(a->detector, b->detector)
                                      : compare_wholes(a->strip, b->strip);
}

static void sort_distinct(const km_table *table, keyed_row *rows) {
    qsort(rows, table->n, sizeof *rows, compare_rows);
    for (int64_t i = 1; i < table->n; i++) {
        if (rows[i].major != rows[i - 1].major || rows[i].minor != rows[i - 1].minor)
            continue;
        char first[1024];
        demo_fail_at(table, rows[i].row, -1, "this strip is already listed at %s",
                     km_table_place(table, rows[i - 1].row, -1, first, sizeof first));
    }
}

static int64_t whole_at(const km_table *table, int64_t row, int column, int64_t most) {
    const double value = km_table_at(table, row, column);
    if (value < 0 || value > (double)most || value != floor(value))
        demo_fail_at(table, row, column, "%.15g is not a whole number from 0 to %" PRId64, value,
                     most);
    return (int64_t)value;
}

static channel channel_at(const km_table *table, const keyed_row *key) {
    const channel strip = {km_table_at(table, key->row, NOISE), km_table_at(table, key->row, GAIN),
                           (uint32_t)key->major, (uint16_t)key->minor,
                           whole_at(table, key->row, BAD, 1)};
    if (!strip.bad && strip.noise < 0)
        demo_fail_at(table, key->row, NOISE, "a good strip's noise cannot be negative");
    if (!strip.bad && strip.gain <= 0)
        demo_fail_at(table, key->row, GAIN, "a good strip's gain must be above 0");
    return strip;
}

static void take_calibration(strip_data *data, const km_table *table) {
    if (table->n > UINT32_MAX)
        demo_fail("%s has more than %" PRIu32 " strips", table->path, UINT32_MAX);
    keyed_row *rows = demo_allocate(table->n, sizeof *rows);
    for (int64_t i = 0; i < table->n; i++)
        rows[i] = (keyed_row){whole_at(table, i, DETECTOR, UINT32_MAX),
                              whole_at(table, i, STRIP, MAX_STRIP), i};
    sort_distinct(table, rows);
    data->channel_count = table->n;
    data->channels = demo_allocate(table->n, sizeof *data->channels);
    for (int64_t i = 0; i < table->n; i++)
        data->channels[i] = channel_at(table, &rows[i]);
    free(rows);
}

static int64_t find_channel(const strip_data *data, const km_table *table, int64_t row) {
    const channel wanted = {.detector = whole_at(table, row, EVENT_DETECTOR, UINT32_MAX),
                            .strip = whole_at(table, row, EVENT_STRIP, MAX_STRIP)};
    const channel *found =
        bsearch(&wanted, data->channels, data->channel_count, sizeof wanted, compare_channels);
    if (!found)
        demo_fail_at(table, row, -1, "the calibration has no strip %d in detector %" PRIu32,
                     wanted.strip, wanted.detector);
    return found - data->channels;
}

static void take_events(strip_data *data, const km_table *table) {
    const int64_t largest_exact = (INT64_C(1) << DBL_MANT_DIG) - 1;
    keyed_row *rows = demo_allocate(table->n, sizeof *rows);
    for (int64_t i = 0; i < table->n; i++)
        rows[i] =
            (keyed_row){whole_at(table, i, EVENT, largest_exact), find_channel(data, table, i), i};
    sort_distinct(table, rows);

    data->digis = demo_allocate(table->n, sizeof *data->digis);
    data->starts = demo_allocate(table->n + 1, sizeof *data->starts);
    data->numbers = demo_allocate(table->n, sizeof *data->numbers);
    for (int64_t i = 0; i < table->n; i++) {
        if (i == 0 || rows[i].major != rows[i - 1].major)
            data->numbers[data->event_count++] = rows[i].major;
        data->digis[i] = (digi){rows[i].minor, whole_at(table, rows[i].row, ADC, UINT8_MAX)};
        data->starts[data->event_count] = i + 1;
        const int64_t size = i + 1 - data->starts[data->event_count - 1];
        if (size > MAX_EVENT_DIGIS)
            demo_fail_at(table, rows[i].row, -1, "an event has over %d strips", MAX_EVENT_DIGIS);
        data->largest_event = KM_MAX(data->largest_event, (int)size);
    }
    free(rows);
}

strip_data read_strip_data(const demo_call *call, const char *calibration, const char *events) {
    strip_data data = {0};
    km_table table = demo_read_columns(call, calibration, calibration_names, CALIBRATION_COLUMNS);
    take_calibration(&data, &table);
    km_table_free(&table);
    const km_known_columns known = {
        .names = event_names, .count = EVENT_COLUMNS, .named = true, .width = EVENT_COLUMNS};
    table = demo_read(call, events, (km_table_options){.known = &known, .may_be_empty = true});
    take_events(&data, &table);
    km_table_free(&table);
    return data;
}

void write_strip_data(const strip_data *data, const char *calibration, const char *events) {
    km_writer out =
        demo_start_table(calibration, data->channel_count, CALIBRATION_COLUMNS, calibration_names);
    for (const channel *c = data->channels; c < data->channels + data->channel_count; c++)
        km_writer_row(&out, (double[]){c->detector, c->strip, c->noise, c->gain, c->bad});

    out = demo_start_table(events, data->starts[data->event_count], EVENT_COLUMNS, event_names);
    for (int64_t e = 0; e < data->event_count; e++) {
        for (int64_t i = data->starts[e]; i < data->starts[e + 1]; i++) {
            const channel *c = &data->channels[data->digis[i].channel];
            km_writer_row(&out, (double[]){(double)data->numbers[e], c->detector, c->strip,
                                           data->digis[i].adc});
        }
    }
}

void free_strip_data(strip_data *data) {
    free(data->channels);
    free(data->digis);
    free(data->starts);
    free(data->numbers);
}
