#include <float.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

#include "cli/keymeans/settings.h"
#include "cli/kmeans/grade.h"
#include "io/args.h"

/* Options with a letter have it as their id. */
enum {
    INIT = 256,
    TRIALS,
    N_INIT,
    MAX_ITER,
    TOL,
    SEED,
    SAMPLE,
    REFINE,
    NO_REFINE,
    ALGORITHM,
    EFFORT,
    MAX_SIZE,
    BALANCE,
    CENTROIDS_ONLY,
    METRIC,
    STANDARDIZE,
    ENCODING,
    SHEET,
    COLUMNS,
    EXCLUDE,
    WEIGHTS,
    DROP_MISSING,
    FLOAT32,
    FLOAT64,
    DELIMITER,
    DECIMAL,
    HEADER,
    SKIP,
    FOOTER,
    COMMENTS,
    INPUT_FORMAT,
    NA,
    ENGINE,
    DEVICE,
    THREADS,
    MEMORY_LIMIT,
    JSON,
    LABELS,
    NEAREST,
    MODEL,
    PLOT,
    REPORT,
    BRIEF,
    DISTANCES,
    VERBOSE,
    SPREAD,
    FORMAT,
    ANSWER,
    TOLERANCE
};

enum { TRAINS = FIT | SWEEP, LABELLING = FIT | PREDICT, READS = TRAINS | PREDICT, EVERY = 63 };

typedef struct option_row {
    int id;
    unsigned commands;
    const char *name, *value, *help; /* without a name, `help` is a heading */
} option_row;

// clang-format off
static const option_row options[] = {
    {0, TRAINS, NULL, NULL, "Clustering"},
    {'k', FIT, "clusters", "K", "the number of clusters, or a list such as 2..30 to choose from [chosen]"},
    {'k', SWEEP, "clusters", "LIST", "the numbers to try, such as 2..12 or 4,8,16"},
    {ALGORITHM, TRAINS, "algorithm", "NAME", "lloyd, grow (large jobs), optimal (one column) or auto [auto]"},
    {EFFORT, TRAINS, "effort", "X", "from 0.125 to 64: grow X times as long, for a lower error [1]"},
    {INIT, FIT, "init", "START", "kmeans++, random, scalable, or a file of centroids [kmeans++]"},
    {INIT, SWEEP, "init", "START", "kmeans++, random or scalable [kmeans++]"},
    {TRIALS, TRAINS, "trials", "N", "candidates for each centre in kmeans++ [2 + ln K]"},
    {N_INIT, TRAINS, "n-init", "N", "restarts; the lowest inertia wins [1]"},
    {MAX_ITER, TRAINS, "max-iter", "N", "the most iterations of a run [300]"},
    {TOL, TRAINS, "tol", "X", "stop at a squared move of X times the variance [automatic]"},
    {SEED, TRAINS, "seed", "N", "one seed gives one result, on every machine [0]"},
    {SAMPLE, TRAINS, "sample", "N", "train on N rows, then label them all"},
    {REFINE, TRAINS, "refine", NULL, "improve the result by breathing k-means [if it is cheap]"},
    {NO_REFINE, TRAINS, "no-refine", NULL, "never do so"},
    {MAX_SIZE, TRAINS, "max-size", "N", "the most rows in a cluster; labels are not always nearest"},
    {BALANCE, TRAINS, "balance", "X", "from 0 to 1: how hard to even the sizes, likewise [0]"},
    {METRIC, TRAINS, "metric", "NAME", "euclidean or cosine [euclidean]"},
    {STANDARDIZE, TRAINS, "standardize", NULL, "give every column mean 0 and variance 1 first"},

    {0, READS, NULL, NULL, "Reading"},
    {MODEL, PREDICT, "model", "FILE", "the model that fit saved"},
    {COLUMNS, READS, "columns", "LIST", "names, numbers and ranges, such as mass,3-6; +year adds one"},
    {EXCLUDE, READS, "exclude", "LIST", "columns to leave out, also of the report"},
    {WEIGHTS, READS, "weights", "COLUMN", "the column that holds each row's weight"},
    {DROP_MISSING, READS, "drop-missing", NULL, "give the label -1 to rows with a missing value"},
    {FLOAT32, TRAINS, "float32", NULL, "hold the points as float32"},
    {FLOAT64, TRAINS, "float64", NULL, "hold the points as float64, even those of a narrow array"},
    {DELIMITER, READS, "delimiter", "CHAR", "a character, tab or space [guessed]"},
    {DECIMAL, READS, "decimal", "CHAR", "the decimal mark, . or , [guessed]"},
    {HEADER, READS, "header", "yes|no", "whether the first row names the columns [guessed]"},
    {SKIP, READS, "skip", "N", "pass over the first N lines"},
    {FOOTER, READS, "footer", "N", "pass over the last N lines [rows of totals]"},
    {COMMENTS, READS, "comments", NULL, "take every line that opens with # as a comment"},
    {NA, READS, "na", "LIST", "more words or numbers for a missing value, such as ?,-999"},
    {ENCODING, READS, "encoding", "NAME", "such as UTF-16 or windows-1252 [UTF-8]"},
    {SHEET, READS, "sheet", "NAME", "the sheet of an xlsx file [the first with numbers]"},
    {INPUT_FORMAT, READS, "format", "NAME", "text, arff, libsvm, npy, fvecs, ivecs or bvecs [guessed]"},

    {0, GENERATE, NULL, NULL, "Blobs"},
    {'n', GENERATE, "points", "N", "rows [1000]"},
    {'d', GENERATE, "dimensions", "D", "columns [2]"},
    {'k', GENERATE, "clusters", "K", "blobs, centred between -10 and 10 [5]"},
    {SPREAD, GENERATE, "spread", "X", "each blob's standard deviation [1]"},
    {SEED, GENERATE, "seed", "N", "[0]"},

    {0, GRADE, NULL, NULL, "Checks"},
    {'i', GRADE, "input", "FILE", "the points, to check labels"},
    {'k', GRADE, "clusters", "K", "labels must be under K"},
    {ANSWER, GRADE, "answer", "FILE", "the right centroids, to check those of kmeans -c"},
    {TOLERANCE, GRADE, "tolerance", "X", "for each coordinate [1e-4]"},

    {0, READS | GENERATE, NULL, NULL, "Results (- is standard output)"},
    {JSON, READS, "json", NULL, "print one JSON object in place of the summary"},
    {BRIEF, LABELLING, "brief", NULL, "end the summary after its table, with no profiles"},
    {'o', LABELLING, "output", "FILE", "the input table with a cluster column, or the picture in K colours"},
    {DISTANCES, PREDICT, "distances", NULL, "give --output each row's distance to its centroid too"},
    {'o', GENERATE, "output", "FILE", "the same as FILE"},
    {FORMAT, GENERATE, "format", "NAME", "csv, tsv, lab, npy or fvecs [by the name, or csv]"},
    {FLOAT32, GENERATE, "float32", NULL, "round the points to float32"},
    {LABELS, LABELLING | GENERATE, "labels", "FILE", "a label a line, or int32 in FILE.npy"},
    {NEAREST, PREDICT, "nearest", "M", "give --labels each row's M nearest clusters and distances"},
    {MODEL, FIT, "model", "FILE", "the centroids, columns and scaling, for predict"},
    {CENTROIDS_ONLY, FIT, "centroids-only", NULL, "skip the last labelling, the inertia and the sizes"},
    {PLOT, READS, "plot", "FILE.svg", "a picture"},
    {REPORT, LABELLING, "report", "FILE.html", "one page with profiles, the picture, odd rows and stability"},
    {VERBOSE, READS, "verbose", NULL, "tell the engine, the device and the times on stderr"},

    {0, READS, NULL, NULL, "Speed (none of these changes a result)"},
    {ENGINE, READS, "engine", "NAME", "fused, seq, thrust, basic or shmem [fused]"},
    {DEVICE, READS, "device", "NAME", "auto, cpu, cuda or cuda:N [auto]"},
    {THREADS, READS, "threads", "N", "CPU threads [one a core]"},
    {MEMORY_LIMIT, READS, "memory-limit", "SIZE", "GPU memory, such as 2G; the rest is streamed"},
    {'h', EVERY, "help", NULL, NULL},
};
// clang-format on

enum { OPTION_COUNT = sizeof options / sizeof *options, MOST_THREADS = 4096 };

void print_options(command_id command, FILE *out) {
    for (const option_row *row = options; row < options + OPTION_COUNT; row++) {
        if (!(row->commands & command) || !row->help)
            continue;
        if (!row->name) {
            fprintf(out, "\n%s:\n", row->help);
            continue;
        }
        char letter[] = {'-', (char)row->id, ',', '\0'}, usage[40];
        snprintf(usage, sizeof usage, "--%s %s", row->name, row->value ? row->value : "");
        fprintf(out, "  %3s %-20s %s\n", row->id < INIT ? letter : "", usage, row->help);
    }
}

static bool add_swept(settings *given, char *item, km_io_error *error) {
    char *mark = strpbrk(item, ".-"), *last = item;
    if (mark && mark > item && (*mark == '-' || mark[1] == '.')) {
        last = mark + 1 + (*mark == '.');
        *mark = '\0';
    }
    int64_t low = 0, high = 0;
    if (!km_arg_int("-k", item, 1, KM_MAX_K, &low, error) ||
        !km_arg_int("the end of a range in -k", last, low, KM_MAX_K, &high, error))
        return false;
    if (high - low >= MOST_SWEPT - given->k_count)
        return KM_IO_FAIL(error, "-k lists more than %d numbers", MOST_SWEPT);
    if (low <= given->k)
        return KM_IO_FAIL(error, "-k needs rising numbers, such as 2..12 or 4,8,16");
    for (int64_t k = low; k <= high; k++)
        given->k = given->ks[given->k_count++] = k;
    return true;
}

static bool parse_swept(settings *given, const char *text, km_io_error *error) {
    char *list = strdup(text);
    bool done = list || KM_IO_FAIL(error, "out of memory");
    given->k = given->k_count = 0;
    for (char *rest = list; done && rest;)
        done = add_swept(given, strsep(&rest, ","), error);
    free(list);
    return done;
}

static void parse_start(settings *given, const char *text) {
    km_init *init = &given->library.init;
    *init = KM_INIT_GIVEN;
    if (strcmp(text, "kmeans++") == 0 || strcmp(text, "k-means++") == 0)
        *init = KM_INIT_KMEANSPP;
    else if (strcmp(text, "random") == 0)
        *init = KM_INIT_RANDOM;
    else if (strcmp(text, "scalable") == 0)
        *init = KM_INIT_SCALABLE;
    given->start_file = *init == KM_INIT_GIVEN ? text : NULL;
}

static bool parse_delimiter(const char *text, char *delimiter, km_io_error *error) {
    static const char *const names[][2] = {
        {"tab", "\t"}, {"\\t", "\t"}, {"space", " "}, {"comma", ","}, {"semicolon", ";"}};
    for (size_t i = 0; i < sizeof names / sizeof *names; i++)
        if (strcmp(text, names[i][0]) == 0)
            text = names[i][1];
    *delimiter = *text;
    if (strlen(text) == 1 && !strchr("0123456789.+-eE\"#\r\n", *text))
        return true;
    return KM_IO_FAIL(error,
                      "--delimiter needs tab, space or one character that is no part of a "
                      "number, not \"%s\"",
                      text);
}

static bool parse_format(const char *text, km_format *format, km_io_error *error) {
    static const char *const names[] = {"text",  "arff",  "libsvm", "npy",
                                        "fvecs", "ivecs", "bvecs",  NULL};
    static const km_format formats[] = {KM_FORMAT_TEXT, KM_FORMAT_ARFF,  KM_FORMAT_LIBSVM,
                                        KM_FORMAT_NPY,  KM_FORMAT_FVECS, KM_FORMAT_IVECS,
                                        KM_FORMAT_BVECS};
    int choice = 0;
    bool valid = km_arg_choice("--format", text, names, &choice, error);
    *format = formats[choice];
    return valid;
}

/* Gives false for a bad value. `name` is as the help has it. */
static bool apply_reading(km_table_options *reading, int id, const char *name, const char *text,
                          km_io_error *error) {
    static const char *const marks[] = {".", ",", "point", "comma", NULL};
    static const char *const answers[] = {"auto", "yes", "no", NULL};
    int choice = 0;
    bool valid = true;
    switch (id) {
    case COLUMNS:
        reading->columns = text;
        break;
    case EXCLUDE:
        reading->exclude = text;
        break;
    case COMMENTS:
        reading->comments = true;
        break;
    case FOOTER:
        reading->footer.given = true;
        return km_arg_int(name, text, 0, INT64_MAX, &reading->footer.lines, error);
    case INPUT_FORMAT:
        return parse_format(text, &reading->format, error);
    case WEIGHTS:
        reading->weights = text;
        break;
    case DROP_MISSING:
        reading->drop_missing = true;
        break;
    case FLOAT32:
    case FLOAT64:
        reading->type = id == FLOAT32 ? KM_FLOAT32 : KM_FLOAT64;
        break;
    case NA:
        reading->na = text;
        break;
    case DELIMITER:
        return parse_delimiter(text, &reading->delimiter, error);
    case SKIP:
        return km_arg_int(name, text, 0, INT64_MAX, &reading->skip, error);
    case DECIMAL:
        valid = km_arg_choice(name, text, marks, &choice, error);
        reading->decimal = *marks[choice % 2];
        break;
    default:
        valid = km_arg_choice(name, text, answers, &choice, error);
        reading->header = (km_header)choice;
    }
    return valid;
}

static bool apply_library(km_options *library, int id, const char *name, const char *text,
                          km_io_error *error) {
    static const char *const metrics[] = {"euclidean", "cosine", NULL};
    static const char *const algorithms[] = {"auto", "lloyd", "grow", "optimal", NULL};
    int choice = 0;
    switch (id) {
    case TRIALS:
        return km_arg_int(name, text, 1, KM_MAX_TRIALS, &library->trials, error);
    case N_INIT:
        return km_arg_int(name, text, 1, INT32_MAX, &library->n_init, error);
    case MAX_ITER:
        return km_arg_int(name, text, 0, INT64_MAX, &library->max_iter, error);
    case TOL:
        return km_arg_double(name, text, 0, DBL_MAX, &library->tol, error);
    case SEED:
        return km_arg_seed(name, text, &library->seed, error);
    case SAMPLE:
        return km_arg_int(name, text, 1, INT64_MAX, &library->sample, error);
    case THREADS:
        return km_arg_int(name, text, 1, MOST_THREADS, &library->threads, error);
    case MEMORY_LIMIT:
        return km_arg_bytes(name, text, &library->memory_limit, error);
    case REFINE:
    case NO_REFINE:
        library->refine = id == REFINE;
        return true;
    case ALGORITHM:
        if (!km_arg_choice(name, text, algorithms, &choice, error))
            return false;
        library->algorithm = (km_algorithm)choice;
        return true;
    case EFFORT:
        return km_arg_double(name, text, 0.125, 64, &library->effort, error);
    case MAX_SIZE:
        return km_arg_int(name, text, 1, KM_MAX_N, &library->max_size, error);
    case BALANCE:
        return km_arg_double(name, text, 0, 1, &library->balance, error);
    case CENTROIDS_ONLY:
        library->centroids_only = 1;
        return true;
    case ENGINE:
        return km_options_set_engine(library, text) == KM_OK ||
               KM_IO_FAIL(error, "--engine needs fused, seq, thrust, basic or shmem, not \"%s\"",
                          text);
    case DEVICE:
        return km_options_set_device(library, text) == KM_OK ||
               KM_IO_FAIL(error, "--device needs auto, cpu, cuda or cuda:N, not \"%s\"", text);
    default:
        if (!km_arg_choice(name, text, metrics, &choice, error))
            return false;
        library->metric = (km_metric)choice;
        return true;
    }
}

static bool apply(settings *given, int id, const char *name, const char *text, km_io_error *error) {
    switch (id) {
    case 'h':
        given->help = true;
        break;
    case 'i':
        given->input = text;
        break;
    case 'o':
        given->output = text;
        break;
    case INIT:
        parse_start(given, text);
        break;
    case STANDARDIZE:
        given->standardize = true;
        break;
    case ENCODING:
        given->encoding = text;
        break;
    case SHEET:
        given->sheet = text;
        break;
    case JSON:
        given->json = true;
        break;
    case LABELS:
        given->labels = text;
        break;
    case MODEL:
        given->model = text;
        break;
    case PLOT:
        given->plot = text;
        break;
    case REPORT:
        given->report = text;
        break;
    case BRIEF:
        given->brief = true;
        break;
    case DISTANCES:
        given->distances = true;
        break;
    case VERBOSE:
        given->verbose = true;
        break;
    case FORMAT:
        given->format = text;
        break;
    case ANSWER:
        given->answer = text;
        break;
    case 'n':
        return km_arg_int("-n", text, 1, KM_MAX_N, &given->n, error);
    case 'd':
        return km_arg_int("-d", text, 1, KM_MAX_D, &given->d, error);
    case NEAREST:
        return km_arg_int(name, text, 1, KM_MAX_D / 2, &given->nearest, error);
    case SPREAD:
        return km_arg_double(name, text, 0, 1e30, &given->spread, error);
    case TOLERANCE:
        return km_arg_double(name, text, 0, DBL_MAX, &given->tolerance, error);
    case 'k':
        given->k_count = 0;
        return given->command == SWEEP ||
                       (given->command == FIT && (strstr(text, "..") || strchr(text, ',')))
                   ? parse_swept(given, text, error)
                   : km_arg_int("-k", text, 1, KM_MAX_K, &given->k, error);
    default:
        return id >= COLUMNS && id <= NA ? apply_reading(&given->reading, id, name, text, error)
                                         : apply_library(&given->library, id, name, text, error);
    }
    return true;
}

static void list_for_getopt(command_id command, struct option *names, char *letters) {
    letters = stpcpy(letters, "-:"); /* files come in their place, and errors stay silent */
    for (const option_row *row = options; row < options + OPTION_COUNT; row++) {
        if (!(row->commands & command) || !row->name)
            continue;
        *names++ = (struct option){row->name, row->value != NULL, NULL, row->id};
        if (row->id < INIT)
            letters += sprintf(letters, "%c%s", row->id, row->value ? ":" : "");
    }
}

static bool take_file(settings *given, const char *text, km_io_error *error) {
    if ((given->file && !(given->command & READS)) || given->command == INFO)
        return KM_IO_FAIL(error, "\"%s\" is one argument too many", text);
    given->files[given->file_count++] = text;
    given->file = given->files[0];
    return true;
}

bool parse_options(settings *given, int count, char **arguments, km_io_error *error) {
    given->library = km_default_options();
    given->n = 1000;
    given->d = 2;
    given->spread = 1;
    given->tolerance = KM_GRADE_TOLERANCE;
    struct option names[OPTION_COUNT + 1] = {0};
    char letters[2 * OPTION_COUNT];
    list_for_getopt(given->command, names, letters);

    for (int id = 0, index = 0, at = 1;
         (id = getopt_long(count, arguments, letters, names, &index)) != -1; at = optind) {
        if (id == '?')
            return KM_IO_FAIL(error, "%s has no option %s", arguments[0], arguments[at]);
        if (id == ':')
            return KM_IO_FAIL(error, "%s needs a value", arguments[at]);
        char name[32];
        snprintf(name, sizeof name, "--%s", names[index].name);
        if (!(id == 1 ? take_file(given, optarg, error) : apply(given, id, name, optarg, error)))
            return false;
    }
    for (int i = optind; i < count; i++) /* after "--" */
        if (!take_file(given, arguments[i], error))
            return false;
    return true;
}
