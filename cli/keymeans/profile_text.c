/* No line here opens with a number, so a script can still pick out the table's rows. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "cli/keymeans/profile.h"
#include "io/escape.h"

enum { LINE_WIDTH = 100, NAME_WIDTH = 26, VALUE_WIDTH = 26 };
enum { TRAITS_SHOWN = 4, BREAKDOWNS_SHOWN = 4, VALUES_SHOWN = 4 };

const char *spell_figure(char text[KM_NUMBER_CHARS], double value, double deviation) {
    if (isnan(value))
        return "-";
    double size = value != 0 ? floor(log10(fabs(value))) : 0,
           digits = size < 12 ? fmax(3, size + 1) : 3;
    if (deviation > 0)
        digits = fmin(fmax(digits, size - floor(log10(deviation)) + 2), 17);
    /* Rounding may carry into one more digit before the point. */
    bool carries = size < 12 && fabs(round(value)) >= pow(10, digits);
    snprintf(text, KM_NUMBER_CHARS, "%.*g", (int)digits + carries, value);
    return text;
}

const char *spell_share(char text[KM_NUMBER_CHARS], double share) {
    if (share > 0 && share < 0.005)
        return "<1%";
    if (share >= 0.995 && share < 1 - 1e-9)
        return ">99%";
    snprintf(text, KM_NUMBER_CHARS, "%.0f%%", 100 * share);
    return text;
}

/* Fit for a terminal, and of at most that many characters. */
static const char *shorten(char text[KM_CELL_CHARS], const char *whole, int most) {
    snprintf(text, KM_CELL_CHARS, "%s", whole);
    km_make_printable(text);
    if (km_text_width(text) <= most)
        return text;
    char *end = text;
    for (int width = 0; width < most - 3; width += (*end & 0xC0) != 0x80)
        end++;
    memcpy(end, "...", 4);
    return text;
}

static int traits_shown(const portrait *cluster) {
    int count = 0;
    while (count < KM_MIN(cluster->trait_count, TRAITS_SHOWN) && cluster->traits[count].verdict)
        count++;
    return count;
}

/* The strongest is shown even when it has no link with the clusters. */
static int breakdowns_shown(const profile *found) {
    int count = 0;
    while (count < KM_MIN(found->breakdown_count, BREAKDOWNS_SHOWN) &&
           (count == 0 || found->breakdowns[count].strength >= FAINTEST_LINK))
        count++;
    return count;
}

static int name_width(const profile *found) {
    int width = 0;
    for (const portrait *cluster = found->portraits; cluster < found->portraits + found->count;
         cluster++)
        for (int i = 0; i < traits_shown(cluster); i++)
            width = KM_MAX(width, km_text_width(cluster->traits[i].name));
    for (int i = 0; i < breakdowns_shown(found); i++)
        width = KM_MAX(width, km_text_width(found->breakdowns[i].name));
    return KM_MIN(width, NAME_WIDTH);
}

static void print_name(const char *name, int width, FILE *out) {
    char text[KM_CELL_CHARS];
    shorten(text, name, NAME_WIDTH);
    fprintf(out, "  - %s%*s  ", text, width - km_text_width(text), "");
}

static void print_trait(const trait *column, FILE *out) {
    char texts[4][KM_NUMBER_CHARS];
    fprintf(out, "%s: %s against %s overall; 80%% from %s to %s\n", column->verdict,
            spell_figure(texts[0], column->mean, column->deviation),
            spell_figure(texts[1], column->overall, column->deviation),
            spell_figure(texts[2], column->low, column->deviation),
            spell_figure(texts[3], column->high, column->deviation));
}

static void print_breakdown(const profile *found, const breakdown *column, int group, int room,
                            FILE *out) {
    char texts[2][KM_NUMBER_CHARS], value[KM_CELL_CHARS];
    if (column->count == 0)
        fprintf(out, "%s against %s overall",
                spell_figure(texts[0], column->figures[group], column->deviation),
                spell_figure(texts[1], column->figures[found->count + 1], column->deviation));
    leaders commonest = commonest_values(column, group, VALUES_SHOWN + 1);
    for (int i = 0; i < commonest.count; i++) {
        shorten(value, value_name(column->values[commonest.items[i]]), VALUE_WIDTH);
        const char *share = spell_share(texts[0], commonest.scores[i]);
        room -= km_text_width(value) + (int)strlen(share) + 5;
        if (i == VALUES_SHOWN || room < (int)strlen(", ...")) {
            fputs(", ...", out);
            break;
        }
        fprintf(out, "%s%s (%s)", i ? ", " : "", value, share);
    }
    fputc('\n', out);
}

void print_profile(const job *work, const profile *found, FILE *out) {
    int width = name_width(found);
    for (int g = 0; g < found->count; g++) {
        const portrait *cluster = &found->portraits[g];
        char share[KM_NUMBER_CHARS];
        fprintf(out, "\nCluster %" PRId32 ": %" PRId64 " row%s, %s\n", cluster->cluster,
                cluster->size, plural(cluster->size),
                spell_share(share, (double)cluster->size / (double)work->n));
        if (traits_shown(cluster) == 0)
            fputs("  no column sets it apart\n", out);
        for (int i = 0; i < traits_shown(cluster); i++) {
            print_name(cluster->traits[i].name, width, out);
            print_trait(&cluster->traits[i], out);
        }
        for (int i = 0; i < breakdowns_shown(found); i++) {
            print_name(found->breakdowns[i].name, width, out);
            print_breakdown(found, &found->breakdowns[i], g, LINE_WIDTH - width - 6, out);
        }
    }
    if (found->others > 0 || found->rows.n < work->n)
        fputc('\n', out);
    if (found->others > 0)
        fprintf(out, "Those are the %d largest clusters.\n", found->count);
    if (found->rows.n < work->n)
        fprintf(out, "The profiles are estimated from %" PRId64 " rows.\n", found->rows.n);
}
