#include "demos/common/command.h"

#include "io/args.h"
#include "io/output.h"
#include "io/watch.h"

#include <getopt.h>
#include <stdarg.h>

enum { FIRST_OPTION = 256 }; /* getopt_long's code for it, past every letter */

static int option_index(const demo_command *command, const char *name) {
    for (int i = 0; command->options[i]; i++)
        if (strcmp(command->options[i], name) == 0)
            return i;
    return -1;
}

static const demo_command *find_command(const demo_command *commands, const char *name) {
    if (!name)
        demo_fail_usage("a command is needed, such as %s", commands->name);
    for (; commands->name; commands++)
        if (strcmp(commands->name, name) == 0)
            return commands;
    demo_fail_usage("there is no command \"%s\"", name);
}

/* argv[0] is the command. */
static demo_call parse_call(const demo_command *command, int argc, char **argv) {
    demo_call call = {.command = command};
    struct option known[DEMO_MAX_OPTIONS] = {{0}};
    for (int i = 0; command->options[i]; i++)
        known[i] = (struct option){command->options[i], required_argument, NULL, FIRST_OPTION + i};

    const int output = option_index(command, "output");
    for (int code; (code = getopt_long(argc, argv, output < 0 ? ":" : ":o:", known, NULL)) >= 0;) {
        if (code == ':')
            demo_fail_usage("%s needs a value", argv[optind - 1]);
        if (code == '?' && optopt)
            demo_fail_usage("%s has no option -%c", argv[0], optopt);
        if (code == '?')
            demo_fail_usage("%s has no option %s", argv[0], argv[optind - 1]);
        call.values[code == 'o' ? output : code - FIRST_OPTION] = optarg;
    }

    call.operands = argv + optind;
    int count = 0;
    for (; command->operands[count]; count++)
        if (optind + count == argc)
            demo_fail_usage("%s needs the file %s", argv[0], command->operands[count]);
    if (optind + count < argc)
        demo_fail_usage("\"%s\" is one argument too many", call.operands[count]);
    return call;
}

static bool asks_for(int argc, char **argv, const char *flag) {
    for (int i = 1; i < argc; i++)
        if (strcmp(argv[i], flag) == 0)
            return true;
    return false;
}

/* What can be told before the work starts. demo_open checks the rest. */
static void check_outputs(const demo_call *call) {
    const km_planned outputs[] = {
        {"--output", demo_text(call, "output", NULL), KM_CONTENT_NUMBERS, NULL},
        {"--order", demo_text(call, "order", NULL), KM_CONTENT_NUMBERS, NULL},
        {"--plot", demo_text(call, "plot", NULL), KM_CONTENT_PICTURE, NULL}};
    int count = 0;
    while (call->command->operands[count])
        count++;
    km_io_error error;
    if (!km_check_plan(outputs, sizeof outputs / sizeof *outputs,
                       (const char *const *)call->operands, count, &error))
        demo_fail_usage("%s", error.message);
}

int demo_main(int argc, char **argv, const char *help, const demo_command *commands) {
    if (asks_for(argc, argv, "--help") || asks_for(argc, argv, "-h")) {
        fputs(help, stdout);
    } else if (asks_for(argc, argv, "--version")) {
        puts("keymeans " KM_VERSION);
    } else {
        const int named = *commands->name != '\0';
        const demo_command *command = named ? find_command(commands, argv[1]) : commands;
        const demo_call call = parse_call(command, argc - named, argv + named);
        check_outputs(&call);
        km_output_guard_signals();
        command->run(&call);
    }
    demo_commit();
    return 0;
}

const char *demo_text(const demo_call *call, const char *name, const char *usual) {
    const int index = option_index(call->command, name);
    return index >= 0 && call->values[index] ? call->values[index] : usual;
}

/* The messages of io/args.h start with the option's name, which here lacks its dashes. */
static _Noreturn void refuse_value(const km_io_error *error) {
    demo_fail_usage("--%s", error->message);
}

int64_t demo_whole(const demo_call *call, const char *name, int64_t usual, int64_t least,
                   int64_t most) {
    km_io_error error;
    const char *text = demo_text(call, name, NULL);
    if (text && !km_arg_int(name, text, least, most, &usual, &error))
        refuse_value(&error);
    return usual;
}

double demo_real(const demo_call *call, const char *name, double usual, double least, double most) {
    km_io_error error;
    const char *text = demo_text(call, name, NULL);
    if (text && !km_arg_double(name, text, least, most, &usual, &error))
        refuse_value(&error);
    return usual;
}

int demo_choice(const demo_call *call, const char *name, int usual, const char *const *choices) {
    km_io_error error;
    const char *text = demo_text(call, name, NULL);
    if (text && !km_arg_choice(name, text, choices, &usual, &error))
        refuse_value(&error);
    return usual;
}

uint64_t demo_seed(const demo_call *call) {
    km_io_error error;
    uint64_t seed = 0;
    if (!km_arg_seed("seed", demo_text(call, "seed", "0"), &seed, &error))
        refuse_value(&error);
    return seed;
}

demo_target demo_chosen_target(const demo_call *call) {
    enum { UNSAID = -1, SEQ, THRUST };
    static const char *const engines[] = {"seq", "thrust", NULL};
    static const char *const devices[] = {"auto", "cpu", "cuda", NULL};
    const int engine = demo_choice(call, "engine", UNSAID, engines);
    const int device = demo_choice(call, "device", KM_DEVICE_AUTO, devices);

    if (engine == SEQ && device == KM_DEVICE_CUDA)
        demo_fail_usage("--engine seq runs on the CPU only");
    if (engine == SEQ)
        return DEMO_REFERENCE;
    if (device != KM_DEVICE_CPU && demo_can_run(DEMO_THRUST_CUDA))
        return DEMO_THRUST_CUDA;
    if (device == KM_DEVICE_CUDA)
        demo_fail(
            "no GPU: there is no card or driver, or this build has no CUDA; try --device cpu");
    if (demo_can_run(DEMO_THRUST_CPU))
        return DEMO_THRUST_CPU;
    if (engine == THRUST)
        demo_fail("this build has no Thrust for the CPU; try --engine seq");
    return DEMO_REFERENCE;
}

static char chosen_delimiter(const demo_call *call) {
    const char *text = demo_text(call, "delimiter", NULL);
    if (!text)
        return 0;
    if (strcmp(text, "tab") == 0)
        return '\t';
    if (strlen(text) != 1)
        demo_fail_usage("--delimiter needs one character or \"tab\", not \"%s\"", text);
    return *text;
}

km_table demo_read(const demo_call *call, const char *path, km_table_options options) {
    static const char *const headers[] = {"auto", "yes", "no", NULL};
    static const char *const decimals[] = {".", ",", NULL};
    const int decimal = demo_choice(call, "decimal", -1, decimals);
    options.decimal = decimal < 0 ? 0 : *decimals[decimal];
    options.delimiter = chosen_delimiter(call);
    options.header = demo_choice(call, "header", options.header, headers);
    options.skip = demo_whole(call, "skip", 0, 0, INT32_MAX);
    options.type = KM_FLOAT64;
    options.flags_absent = true;
    options.comments = true; /* no row of theirs opens with text */

    km_table table;
    km_io_error error;
    km_watch_input(path);
    if (!km_table_read(&table, path, &options, &error))
        demo_fail("%s", error.message);
    for (int i = 0; i < table.note_count; i++)
        demo_note("%s", table.notes[i]);
    for (int64_t row = 0; row < table.n; row++)
        for (int64_t column = 0; column < table.d; column++)
            if (!isfinite(km_table_at(&table, row, column)))
                demo_fail_at(&table, row, column, "the value is not finite");
    return table;
}

km_table demo_read_columns(const demo_call *call, const char *path, const char *const *names,
                           int count) {
    const km_known_columns known = {.names = names, .count = count, .named = true, .width = count};
    return demo_read(call, path, (km_table_options){.known = &known});
}

km_writer demo_start_table(const char *path, int64_t rows, int columns, const char *const *names) {
    km_writer writer =
        km_writer_for(demo_open(path, KM_CONTENT_NUMBERS), path, KM_FLOAT64, rows, columns);
    writer.names = names;
    km_writer_begin(&writer);
    return writer;
}

void demo_fail_at(const km_table *table, int64_t row, int64_t column, const char *format, ...) {
    char place[1024], message[512];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    demo_fail("%s: %s", km_table_place(table, row, column, place, sizeof place), message);
}
