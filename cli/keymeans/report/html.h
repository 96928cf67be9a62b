/* What the parts of the report share. Only put_text writes what a user's file held. */
#ifndef KEYMEANS_CLI_REPORT_HTML_H
#define KEYMEANS_CLI_REPORT_HTML_H

#include <inttypes.h>

#include "cli/keymeans/findings.h"
#include "cli/keymeans/palette.h"
#include "io/escape.h"

typedef struct page {
    FILE *out;
    const job *work;
    const findings *found;
    const profile *clusters;
} page;

/* Set apart, so that right-to-left text cannot turn its neighbours round. It may be shown cut
 * short. */
static inline void put_text(const page *to, const char *text) {
    fputs("<bdi title=\"", to->out);
    km_write_xml_text(to->out, text);
    fputs("\">", to->out);
    km_write_xml_text(to->out, text);
    fputs("</bdi>", to->out);
}

/* `start` opens a cell, such as "<td>", which the next one closes. */
static inline void put_cell(const page *to, const char *start, const char *text) {
    fputs(start, to->out);
    put_text(to, text);
}

static inline void put_share(const page *to, double share) {
    char text[KM_NUMBER_CHARS];
    km_write_xml_text(to->out, spell_share(text, share));
}

/* Opens a row with a link to the cluster's card. */
static inline void begin_cluster_row(const page *to, int32_t cluster) {
    fprintf(to->out,
            "<tr><td><span class=\"dot\" style=\"--colour:#%06" PRIx32
            "\"></span><a href=\"#cluster-%" PRId32 "\">%" PRId32 "</a>",
            cluster_colour(to->work, cluster), cluster, cluster);
}

/* Each writes one section. */
void put_overview(const page *to);
void put_cards(const page *to);
void put_breakdowns(const page *to);
void put_choices(const page *to);

#endif
