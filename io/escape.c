#include "io/escape.h"

#include <string.h>

#define REPLACEMENT "\xEF\xBF\xBD"

/* The bytes of the character at `text`, or 0 when it is malformed or one that XML forbids. */
static int character_length(const char *text) {
    static const unsigned least[] = {0, 0, 0x80, 0x800, 0x10000};
    unsigned code = (unsigned char)*text;
    if (code < 0x80)
        return 1;
    if (code < 0xC0 || code > 0xF4)
        return 0;
    int length = 2 + (code >= 0xE0) + (code >= 0xF0);
    code &= 0x7Fu >> length;
    for (int i = 1; i < length; i++) {
        if ((text[i] & 0xC0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3F);
    }
    bool forbidden = (code >= 0xD800 && code <= 0xDFFF) || code == 0xFFFE || code == 0xFFFF;
    return code < least[length] || code > 0x10FFFF || forbidden ? 0 : length;
}

static bool is_control(char c) {
    return (unsigned char)c < 0x20 || c == 0x7F;
}

static void write_escaped(FILE *out, const char *text, void (*write_ascii)(FILE *, char)) {
    while (*text) {
        int length = character_length(text);
        if (length == 0)
            fputs(REPLACEMENT, out);
        else if (length == 1)
            write_ascii(out, *text);
        else
            fwrite(text, 1, (size_t)length, out);
        text += length ? length : 1;
    }
}

static void write_json_ascii(FILE *out, char c) {
    if (c == '"' || c == '\\')
        fprintf(out, "\\%c", c);
    else if (is_control(c) || strchr("<>&", c)) /* so that it is safe inside HTML too */
        fprintf(out, "\\u%04x", (unsigned)c);
    else
        fputc(c, out);
}

void km_write_json_string(FILE *out, const char *text) {
    fputc('"', out);
    write_escaped(out, text, write_json_ascii);
    fputc('"', out);
}

static void write_xml_ascii(FILE *out, char c) {
    switch (c) {
    case '<':
        fputs("&lt;", out);
        break;
    case '>':
        fputs("&gt;", out);
        break;
    case '&':
        fputs("&amp;", out);
        break;
    case '"':
        fputs("&quot;", out);
        break;
    default:
        fputc(is_control(c) ? ' ' : c, out);
    }
}

void km_write_xml_text(FILE *out, const char *text) {
    write_escaped(out, text, write_xml_ascii);
}

void km_write_csv_text(FILE *out, const char *text) {
    fputc('"', out);
    if (*text && strchr("=+-@\t\r'", *text))
        fputc('\'', out);
    for (; *text; text++) {
        if (*text == '"')
            fputc('"', out);
        fputc(*text, out);
    }
    fputc('"', out);
}

void km_write_cell(FILE *out, const char *begin, const char *end, char delimiter) {
    bool quoted = false;
    for (const char *at = begin; at < end; at++)
        quoted |= *at == delimiter || *at == '"' || *at == '\n' || *at == '\r';
    if (quoted)
        fputc('"', out);
    for (const char *at = begin; at < end; at++) {
        if (*at == '"')
            fputc('"', out);
        fputc(*at, out);
    }
    if (quoted)
        fputc('"', out);
}

bool km_is_utf8(const char *bytes, size_t size) {
    for (size_t at = 0, length = 0; at < size; at += length) {
        char character[5] = ""; /* the bytes need not end with a zero */
        memcpy(character, bytes + at, size - at < 4 ? size - at : 4);
        length = (size_t)character_length(character);
        if (length == 0)
            return false;
    }
    return true;
}

void km_make_printable(char *text) {
    while (*text) {
        int length = character_length(text);
        bool c1_control = length == 2 && text[0] == '\xC2' && (unsigned char)text[1] < 0xA0;
        if (length == 0 || c1_control) {
            *text = '?';
            length = 1;
        } else if (is_control(*text)) {
            *text = ' ';
        }
        text += length;
    }
}

int km_text_width(const char *text) {
    int width = 0;
    for (; *text; text++)
        width += (*text & 0xC0) != 0x80;
    return width;
}
