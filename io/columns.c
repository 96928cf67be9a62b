#include "io/columns.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "io/match.h"

enum { ABSENT = -1, REPEATED = -2, NAMES_IN_A_MESSAGE = 12 };

/* The unused columns of a role, or all columns for a role below 0. Gives how many there are. */
static int64_t list_columns(const km_table *table, int role, char *text, size_t size) {
    int64_t count = 0;
    *text = '\0';
    for (int64_t i = 0; i < table->width; i++) {
        const km_column *column = &table->source->columns[i];
        bool listed = role < 0 || (!column->used && !column->excluded && (int)column->role == role);
        if (!listed || count++ >= NAMES_IN_A_MESSAGE)
            continue;
        size_t used = strlen(text);
        const char *joint = used ? ", " : "";
        if (column->named)
            snprintf(text + used, size - used, "%s\"%.50s\"", joint, column->name);
        else
            snprintf(text + used, size - used, "%scolumn %" PRId64, joint, i + 1);
    }
    if (count > NAMES_IN_A_MESSAGE) {
        size_t used = strlen(text);
        snprintf(text + used, size - used, " and %" PRId64 " more", count - NAMES_IN_A_MESSAGE);
    }
    return count;
}

static bool refuse_name(const km_reader *reader, const char *name, size_t length, int64_t why) {
    if (why == REPEATED)
        return KM_REFUSE(reader, " has several columns named \"%.*s\"; give its number instead",
                         (int)length, name);
    if (!reader->table->named)
        return KM_REFUSE(reader,
                         " has no column \"%.*s\": it has no header, and %" PRId64
                         " columns, numbered from 1",
                         (int)length, name, reader->table->width);
    char list[800];
    list_columns(reader->table, -1, list, sizeof list);
    return KM_REFUSE(reader, " has no column \"%.*s\"; it has %s", (int)length, name, list);
}

static int64_t find_name(const km_table *table, const char *name, size_t length,
                         int (*compare)(const char *, const char *, size_t)) {
    int64_t found = ABSENT;
    for (int64_t i = 0; i < table->width; i++) {
        const char *own = table->source->columns[i].name;
        if (compare(own, name, length) == 0 && own[length] == '\0')
            found = found == ABSENT ? i : REPEATED;
    }
    return found;
}

/* A number from 1, or else a name, in its own case if need be. */
static int64_t find_column(const km_table *table, const char *word, size_t length) {
    for (; length > 0 && *word == ' '; length--)
        word++;
    while (length > 0 && word[length - 1] == ' ')
        length--;
    if (length > 0 && length < 9 && strspn(word, "0123456789") == length) {
        int64_t number = strtoll(word, NULL, 10);
        if (number >= 1 && number <= table->width)
            return number - 1;
    }
    int64_t found = find_name(table, word, length, strncmp);
    return found == ABSENT ? find_name(table, word, length, strncasecmp) : found;
}

static bool pick(const km_reader *reader, int64_t index) {
    km_table *table = reader->table;
    km_column *column = &table->source->columns[index];
    char label[KM_LABEL_CHARS];
    if (column->used)
        return KM_REFUSE(reader, ": %s is chosen twice", km_column_label(table, index, label));
    if (column->excluded)
        return KM_REFUSE(reader, ": the model needs %s, which --exclude leaves out",
                         km_column_label(table, index, label));
    column->used = true;
    table->source->picks[table->d] = index;
    table->names[table->d++] = column->name;
    return true;
}

/* "a-b" or "a..b", of numbers or names. Without b it runs to the last column. */
static bool find_range(const km_table *table, const char *word, size_t length, int64_t range[2]) {
    for (size_t i = 1; i < length; i++) {
        size_t mark = word[i] == '-' ? 1 : 2 * (size_t)(word[i] == '.' && word[i + 1] == '.');
        if (mark == 0)
            continue;
        size_t rest = length - i - mark;
        range[0] = find_column(table, word, i);
        range[1] = rest ? find_column(table, word + i + mark, rest) : table->width - 1;
        if (range[0] >= 0 && range[1] >= range[0])
            return true;
    }
    return false;
}

/* The length of the list's first item, which is longer when a name with commas fits. */
static size_t item_length(const km_table *table, const char *list) {
    size_t length = strcspn(list, ",");
    for (int64_t i = 0; table->named && i < table->width; i++) {
        const char *name = table->source->columns[i].name;
        size_t own = strlen(name);
        if (own > length && strncmp(list, name, own) == 0 && (!list[own] || list[own] == ','))
            length = own;
    }
    return length;
}

typedef enum purpose { TO_PICK, TO_ADD, TO_EXCLUDE } purpose;

static bool take_column(const km_reader *reader, int64_t index, purpose why) {
    km_column *column = &reader->table->source->columns[index];
    column->added |= why == TO_ADD;
    column->excluded |= why == TO_EXCLUDE;
    return why != TO_PICK || column->excluded || pick(reader, index);
}

static bool take_list(const km_reader *reader, const char *list, purpose why) {
    for (;; list++) {
        list += why == TO_ADD && *list == '+';
        size_t length = item_length(reader->table, list);
        int64_t found = find_column(reader->table, list, length);
        int64_t range[2] = {found, found};
        if (found < 0 && !find_range(reader->table, list, length, range))
            return refuse_name(reader, list, length, found);
        for (int64_t i = range[0]; i <= range[1]; i++)
            if (!take_column(reader, i, why))
                return false;
        list += length;
        if (!*list)
            return true;
    }
}

static bool pick_known(const km_reader *reader, const km_known_columns *known) {
    const km_table *table = reader->table;
    const char **names = calloc((size_t)table->width, sizeof *names);
    int64_t *places = calloc((size_t)known->count, sizeof *places);
    for (int64_t j = 0; names && j < table->width; j++)
        names[j] = table->source->columns[j].name;
    bool done = (names && places &&
                 km_match_names(known->names, known->count, names, table->width, places)) ||
                km_out_of_memory(reader);
    for (int64_t i = 0; done && places && i < known->count; i++)
        done = places[i] >= 0
                   ? pick(reader, places[i])
                   : refuse_name(reader, known->names[i], strlen(known->names[i]), ABSENT);
    free(names);
    free(places);
    return done;
}

static const char *const reasons[KM_ROLES] = {[KM_ROLE_TEXT] = "as text",
                                              [KM_ROLE_NOMINAL] = "as not declared numeric",
                                              [KM_ROLE_EMPTY] = "as empty",
                                              [KM_ROLE_INDEX] = "as row numbers",
                                              [KM_ROLE_IDENTIFIER] = "as identifiers",
                                              [KM_ROLE_POSTAL] = "as postal codes",
                                              [KM_ROLE_DATE] = "as dates",
                                              [KM_ROLE_CLUSTER] =
                                                  "as the labels of an earlier run"};

static bool note_left_out(const km_reader *reader) {
    for (int role = KM_ROLE_TEXT; role < KM_ROLES; role++) {
        char list[800];
        if (list_columns(reader->table, role, list, sizeof list) > 0 &&
            !km_note(reader, "left out %s: %s", reasons[role], list))
            return false;
    }
    return true;
}

static bool refuse_none(const km_reader *reader) {
    for (int role = KM_ROLE_INDEX; role < KM_ROLES; role++) {
        char list[800];
        if (list_columns(reader->table, role, list, sizeof list) > 0)
            return KM_REFUSE(reader, " has no column of numbers but %s, left out %s%s", list,
                             reasons[role], km_hint(reader, "; choose some with --columns"));
    }
    return KM_REFUSE(reader, " has no column of numbers to use%s",
                     km_hint(reader, "; choose some with --columns"));
}

static bool ask_about(const km_reader *reader, int64_t index) {
    char label[KM_LABEL_CHARS];
    return KM_REFUSE(reader,
                     ": %s %s; give --columns +%" PRId64 " to use it, or --exclude %" PRId64,
                     km_column_label(reader->table, index, label),
                     reader->table->source->columns[index].doubt, index + 1, index + 1);
}

static bool pick_numbers(const km_reader *reader) {
    const km_table_source *source = reader->table->source;
    for (int64_t i = 0; i < reader->table->width; i++) {
        const km_column *column = &source->columns[i];
        bool wanted = column->added || reader->options->every_column;
        if (column->excluded || i == source->weight_pick)
            continue;
        if (column->doubt && !wanted && !reader->options->flags_absent)
            return ask_about(reader, i);
        if ((wanted || column->role == KM_ROLE_NUMBERS) && !pick(reader, i))
            return false;
    }
    return note_left_out(reader);
}

static bool pick_asked(const km_reader *reader) {
    const char *list = reader->options->columns;
    if (!list)
        return pick_numbers(reader);
    if (*list == '+' &&
        find_column(reader->table, list, item_length(reader->table, list)) == ABSENT)
        return take_list(reader, list, TO_ADD) && pick_numbers(reader);
    return take_list(reader, list, TO_PICK);
}

static bool pick_weights(const km_reader *reader) {
    const char *word = reader->options->weights;
    int64_t found = word ? find_column(reader->table, word, strlen(word)) : ABSENT;
    reader->table->source->weight_pick = found;
    return !word || found >= 0 || refuse_name(reader, word, strlen(word), found);
}

bool km_pick_columns(const km_reader *reader) {
    const km_table *table = reader->table;
    const km_table_options *options = reader->options;
    const km_known_columns *known = options->known;
    if (!pick_weights(reader) ||
        (options->exclude && !take_list(reader, options->exclude, TO_EXCLUDE)))
        return false;
    if (known && !options->columns && known->named == table->named &&
        (known->named || known->width == table->width))
        return pick_known(reader, known);
    if (!pick_asked(reader))
        return false;
    if (table->d == 0)
        return refuse_none(reader);
    if (known && known->count != table->d)
        return KM_REFUSE(reader,
                         " gives %" PRId64 " columns of numbers, where %" PRId64 " are needed",
                         table->d, known->count);
    return true;
}
