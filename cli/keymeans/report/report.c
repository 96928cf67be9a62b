#include <string.h>

#include "cli/keymeans/report/html.h"

static const char style[] = {
#include "style.css.inc"
    0};

static void put_heading(const page *to) {
    const job *work = to->work;
    fputs("<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
          "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
          "'unsafe-inline'\">\n"
          "<meta name=\"viewport\" content=\"width=device-width, "
          "initial-scale=1\">\n<title>Clusters of ",
          to->out);
    km_write_xml_text(to->out, short_name(work->table));
    fprintf(to->out, "</title>\n<style>\n%s</style>\n</head>\n<body>\n<h1>Clusters of ", style);
    put_text(to, short_name(work->table));
    if (work->files.count > 1)
        fprintf(to->out, " and %d more file%s", work->files.count - 1,
                plural(work->files.count - 1));
    fprintf(to->out,
            "</h1>\n<p>%" PRId64 " %s%s in %" PRId64 " cluster%s%s, by %" PRId64 " column%s.</p>\n",
            work->n, has_palette(work) ? "pixel" : "row", plural(work->n), work->model.k,
            plural(work->model.k), work->given->command == PREDICT ? " of a saved model" : "",
            work->model.d, plural(work->model.d));
    if (to->found->chosen.tried)
        fprintf(to->out, "<p>%s</p>\n", to->found->chosen.words);
    static const char mark[] = "warning: ";
    for (int i = 0; i < work->notes->count; i++)
        if (strncmp(work->notes->lines[i], mark, strlen(mark)) == 0) {
            fputs("<p class=\"warning\">Warning: ", to->out);
            put_text(to, work->notes->lines[i] + strlen(mark));
            fputs("</p>\n", to->out);
        }
}

void write_report(const job *work, const findings *found, FILE *out) {
    page to = {out, work, found, found->reported};
    put_heading(&to);
    put_overview(&to);
    draw_picture(found->plot, out);
    put_cards(&to);
    put_breakdowns(&to);
    put_choices(&to);
    fprintf(out, "<p class=\"aside\">Made by keymeans %s.</p>\n</body>\n</html>\n", km_version());
}
