#include "demos/strips/data.h"

#include <inttypes.h>

static const char help[] =
    "Usage: demo-strips cluster CALIBRATION EVENTS [-o FILE] [options]\n"
    "       demo-strips generate CALIBRATION EVENTS [--detectors N] [--events N] [--seed N]\n"
    "\n"
    "Finds the clusters of strips that particles leave in a silicon tracker.\n"
    "\n"
    "  CALIBRATION  a table with the columns detector, strip, noise, gain, bad (0 or 1)\n"
    "  EVENTS       a table with the columns event, detector, strip, adc (0 to 255)\n"
    "\n"
    "cluster writes CSV with the columns event, detector, first, last, adcs.\n"
    "  -o, --output FILE       [standard output]\n"
    "  --channel-threshold X   a good strip counts from X times its noise, rounded down [2]\n"
    "  --seed-threshold X      and is a seed from X times its noise, rounded down [3]\n"
    "  --cluster-threshold X   a cluster's charge is at least X times its noise [5]\n"
    "  --max-bad N             bad strips in a row that a cluster may bridge [1]\n"
    "  --max-holes N           strips in a row of any kind that it may bridge [0]\n"
    "  --streams N             events in flight on a GPU [8]\n"
    "\n"
    "generate writes a random sample to both files [20 detectors, 10 events, seed 0].\n"
    "\n" DEMO_SHARED_HELP;

typedef struct printer {
    FILE *out;
    const int64_t *numbers;
} printer;

static void print_clusters(void *user, int64_t event, const event_clusters *found) {
    const printer *to = user;
    for (const cluster *c = found->clusters; c < found->clusters + found->count; c++) {
        fprintf(to->out, "%" PRId64 ",%" PRIu32 ",%d,%d", to->numbers[event], c->detector, c->first,
                c->last);
        for (int i = 0; i <= c->last - c->first; i++)
            fprintf(to->out, "%c%d", i ? ' ' : ',', found->adcs[c->offset + i]);
        fputc('\n', to->out);
    }
}

static strip_rules chosen_rules(const demo_call *call) {
    const double most = 1e6;
    strip_rules rules = CMS_RULES;
    rules.channel_threshold =
        demo_real(call, "channel-threshold", rules.channel_threshold, 0, most);
    rules.seed_threshold = demo_real(call, "seed-threshold", rules.seed_threshold, 0, most);
    rules.cluster_threshold =
        demo_real(call, "cluster-threshold", rules.cluster_threshold, 0, most);
    rules.max_bad = (int)demo_whole(call, "max-bad", rules.max_bad, 0, MAX_GAP);
    rules.max_holes = (int)demo_whole(call, "max-holes", rules.max_holes, 0, MAX_GAP);
    return rules;
}

static void run_cluster(const demo_call *call) {
    static const strip_engine *const engines[] = DEMO_ENGINES(strips);
    const strip_rules rules = chosen_rules(call);
    const int streams = (int)demo_whole(call, "streams", 8, 1, MAX_STREAMS);
    const strip_engine *engine = engines[demo_chosen_target(call)];
    strip_data data = read_strip_data(call, call->operands[0], call->operands[1]);

    printer to = {demo_create(demo_text(call, "output", "-")), data.numbers};
    fputs("event,detector,first,last,adcs\n", to.out);
    if (data.event_count > 0) {
        void *state = engine->open(&data, rules, streams);
        engine->run(state, print_clusters, &to);
        engine->close(state);
    }
    free_strip_data(&data);
}

static void run_generate(const demo_call *call) {
    const int detectors = (int)demo_whole(call, "detectors", 20, 1, MAX_SAMPLE);
    const int events = (int)demo_whole(call, "events", 10, 1, MAX_SAMPLE);
    strip_data data = sample_strip_data(detectors, events, demo_seed(call));
    write_strip_data(&data, call->operands[0], call->operands[1]);
    free_strip_data(&data);
}

int main(int argc, char **argv) {
    static const demo_command commands[] = {
        {"cluster",
         run_cluster,
         {"CALIBRATION", "EVENTS"},
         {"output", "channel-threshold", "seed-threshold", "cluster-threshold", "max-bad",
          "max-holes", "streams", DEMO_ENGINE_OPTIONS, DEMO_TABLE_OPTIONS}},
        {"generate", run_generate, {"CALIBRATION", "EVENTS"}, {"detectors", "events", "seed"}},
        {0}};
    return demo_main(argc, argv, help, commands);
}
