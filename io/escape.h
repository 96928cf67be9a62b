/* Keeps users' text as text in what we write. Bytes that are not UTF-8 become U+FFFD or '?'. */
#ifndef KM_IO_ESCAPE_H
#define KM_IO_ESCAPE_H

#include <stdbool.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* A JSON string, with its quotes. */
void km_write_json_string(FILE *out, const char *text);

/* Character data, or the inside of an attribute. */
void km_write_xml_text(FILE *out, const char *text);

/* A quoted CSV cell. Text that a spreadsheet would run as a formula gets an apostrophe in front,
 * as does text that starts with one, so that a reader can undo it. */
void km_write_csv_text(FILE *out, const char *text);

/* A user's own cell as it is, in quotes only if the delimiter needs them. */
void km_write_cell(FILE *out, const char *begin, const char *end, char delimiter);

bool km_is_utf8(const char *bytes, size_t size);

/* Replaces, in place, what a terminal would not show as text. */
void km_make_printable(char *text);

/* The number of characters, which is near enough to the width on a terminal. */
int km_text_width(const char *text);

#ifdef __cplusplus
}
#endif
#endif
