#include "conformance/check/clock.h"
#include "conformance/script/script.h"
#include "harness/cli/command.h"
#include "harness/cli/run_options.h"
#include "harness/fuzz/mad/fuzzer.h"
#include "harness/fuzz/rounds/rounds.h"
#include "harness/fuzz/verbs/fuzzer.h"
#include "harness/fuzz/wire/fuzzer.h"
#include "harness/runner/hints.h"
#include "harness/runner/run.h"
#include "reports/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define USAGE                                                                                     \
	"Usage: ibconform fuzz mad|verbs|wire [TARGET] [OPTION...]\n"                             \
	"Sends random sequences of MADs, of verbs, or of packets (--wire). Each finding is\n"     \
	"shrunk to a short script. Outside a lab it needs --allow disrupt, and 'fuzz mad'\n"      \
	"also needs --lid, --guid or --gid.\n\n"                                                  \
	"  --seed N              the same seed gives the same sequences; default: a random one\n" \
	"  --time SECONDS        stop after this long; default: 60, or none with --sequences\n"   \
	"  --sequences N         stop after this many sequences\n"                                \
	"  --findings N          stop after this many distinct findings\n"                        \
	"  --new-only            spend no time on findings that a waiver covers, and leave them " \
	"out\n"                                                                                   \
	"  --corpus DIR          go on from the sequences there, and add to them\n"               \
	"  --no-feedback         count a lab's edges, and do not steer by them\n"                 \
	"  --input FILE          run and shrink one input of the agent harness\n" RUN_HELP        \
	"\nExit status: 0 nothing unexpected; 1 a failure with no waiver; 2 bad usage or no\n"    \
	"target; 3 incomplete, as when a real device stopped answering.\n"

#define DEFAULT_SECONDS 60
#define MAX_SECONDS (UINT64_C(366) * 24 * 3600)

/* Sequences in the first turn of each phase. */
#define PHASE 2000
#define GUEST_PHASE 300

/* In requests. Each is some ten times as many as go by in the time that such a step takes. */
#define LAB_SILENCE_COST 100000
#define LAB_STIMULUS_COST 1000
#define FABRIC_SILENCE_COST 5000
#define FABRIC_STIMULUS_COST 100

enum {
	SEED = FIRST_OWN_OPTION,
	TIME,
	SEQUENCES,
	FINDINGS,
	INPUT,
	NEW_ONLY,
	CORPUS,
	NO_FEEDBACK
};

struct arguments {
	struct run_request request;
	struct job job;
	char file[PATH_MAX], corpus[PATH_MAX];
	bool seed_given;
};

static const struct fuzzer *const fuzzers[] = { &mad_fuzzer, &verbs_fuzzer, &wire_fuzzer };

static const struct fuzzer *fuzzer_named(const char *name)
{
	for (size_t i = 0; i < COUNT(fuzzers); i++)
		if (!strcasecmp(basename(fuzzers[i]->id), basename(name)))
			return fuzzers[i];
	return NULL;
}

static json_t *carry_out(struct run *run, const struct job *job, struct job_outcome *outcome)
{
	terminal_line(stdout, "Seed: %" PRIu64, job->input.seed);
	fflush(stdout);
	return run_rounds(run, fuzzer_named(job->id), *job, outcome);
}

/* It is made only once the command is known to be right. */
static int make_corpus(struct arguments *a, struct problem *problem)
{
	const char *given = a->job.input.corpus;

	if (!given)
		return 0;
	if ((mkdir(given, 0777) && errno != EEXIST) || !realpath(given, a->corpus) ||
	    close(open(a->corpus, O_RDONLY | O_DIRECTORY | O_CLOEXEC)) || access(a->corpus, W_OK))
		return problem_set(problem, -errno,
				   "cannot keep a corpus in %s: it must be a folder that you can "
				   "write to, or make",
				   given);
	a->job.input.corpus = a->corpus;
	return 0;
}

static int take_input(char path[static PATH_MAX], struct problem *problem)
{

	if (!realpath(optarg, path) || access(path, R_OK))
		return problem_set(problem, -errno, "cannot read %s: %m", optarg);
	if (!fnmatch("*" SCRIPT_SUFFIX, path, 0))
		return problem_set(problem, -EINVAL,
				   "%s is a script, which 'ibconform replay' runs", optarg);
	return 0;
}

static int take_option(struct arguments *a, int code, struct problem *problem)
{
	struct case_input *input = &a->job.input;

	switch (code) {
	case SEED:
		a->seed_given = true;
		return option_number("--seed", 0, UINT64_MAX, &input->seed, problem);
	case TIME:
		return option_number("--time, in seconds,", 1, MAX_SECONDS, &input->max_seconds,
				     problem);
	case SEQUENCES:
		return option_number("--sequences", 1, INT32_MAX, &input->max_sequences, problem);
	case FINDINGS:
		return option_number("--findings", 1, INT32_MAX, &input->max_findings, problem);
	case INPUT:
		return take_input(a->file, problem);
	case CORPUS:
		input->corpus = optarg;
		return 0;
	case NO_FEEDBACK:
		input->blind = true;
		return 0;
	default:
		a->job.new_only = true;
		return 0;
	}
}

static int check_guards(const struct target_options *options, const struct fuzzer *fuzzer,
			struct problem *problem)
{
	if (target_options_allow(options) == ALLOW_LAB)
		return 0;
	if (options->allow < ALLOW_DISRUPT)
		return problem_set(problem, -EPERM,
				   "fuzzing can disturb a fabric or crash a machine, so outside a "
				   "lab it needs --allow disrupt");
	if (fuzzer == &mad_fuzzer && options->node_by == NODE_LOCAL)
		return problem_set(
			problem, -EPERM,
			"outside a lab, name the port to fuzz with --lid, --guid or --gid");
	return 0;
}

static void set_defaults(struct arguments *a)
{
	const struct target_options *options = &a->request.options;
	bool in_process = options->agent || (options->lab && !strcasecmp(options->lab, "model"));
	struct case_input *input = &a->job.input;

	if (!a->seed_given)
		input->seed = (uint32_t)scramble(clock_us());
	if (!input->max_seconds)
		input->max_seconds = input->max_sequences ? MAX_SECONDS : DEFAULT_SECONDS;
	input->name = a->file;
	input->renewable = options->lab || options->agent;
	input->in_process = in_process;
	if (input->renewable)
		input->phase_length =
			!in_process && strcasecmp(options->lab, "sim") != 0 ? GUEST_PHASE : PHASE;
	/* In process, the clock is our own and a counter is only a variable. */
	if (!in_process)
		input->silence_cost = options->lab ? LAB_SILENCE_COST : FABRIC_SILENCE_COST;
	if (!in_process || options->stimulus)
		input->stimulus_cost = options->lab ? LAB_STIMULUS_COST : FABRIC_STIMULUS_COST;
}

/* The command as it was typed, with the seed that it had. */
static const char *same_again(struct arguments *a)
{
	struct shell_line line = hint_again(a->request.command, a->request.output);
	const char *command = arena_printf(&a->request.selection.arena,
					   a->seed_given ? "%s" : "%s --seed=%" PRIu64, line.text,
					   a->job.input.seed);

	free(line.text);
	return command;
}

static int parse(int argc, char **argv, struct arguments *a)
{
	static const struct option own[] = {
		{ "seed", required_argument, NULL, SEED },
		{ "time", required_argument, NULL, TIME },
		{ "sequences", required_argument, NULL, SEQUENCES },
		{ "findings", required_argument, NULL, FINDINGS },
		{ "input", required_argument, NULL, INPUT },
		{ "new-only", no_argument, NULL, NEW_ONLY },
		{ "corpus", required_argument, NULL, CORPUS },
		{ "no-feedback", no_argument, NULL, NO_FEEDBACK },
		{ 0 },
	};
	const struct fuzzer *fuzzer;
	struct problem problem;
	int code;

	while ((code = run_getopt(argc, argv, own, &a->request)) != -1) {
		if (code == '?')
			return usage_error(NULL);
		if (take_option(a, code, &problem))
			return usage_error("%s", problem.text);
	}
	if (optind + 1 < argc)
		return usage_error("a fuzzer takes no pattern such as '%s'", argv[optind + 1]);
	fuzzer = optind < argc ? fuzzer_named(argv[optind]) : NULL;
	if (!fuzzer)
		return usage_error("say what to fuzz: mad, verbs or wire");
	if (check_guards(&a->request.options, fuzzer, &problem) ||
	    policy_add_stock(&a->request.policy, true, &problem) || make_corpus(a, &problem))
		return usage_error("%s", problem.text);
	a->job.def = case_find(fuzzer->id);
	a->job.id = fuzzer->id;
	set_defaults(a);
	a->job.rerun = same_again(a);
	return EXIT_CLEAN;
}

static int fuzz(int argc, char **argv)
{
	struct arguments a = { 0 };
	int status;

	run_request_init(&a.request);
	a.request.selection = (struct selection){ .jobs = &a.job, .count = 1 };
	a.request.carry_out = carry_out;
	status = parse(argc, argv, &a);
	if (status == EXIT_CLEAN)
		status = (int)run_jobs(&a.request);
	run_request_free(&a.request);
	return status;
}

COMMAND("fuzz", "search a live target for broken rules with random sequences", USAGE, fuzz)
