#include "harness/runner/run.h"
#include "harness/cli/command.h"
#include "harness/cli/run_options.h"
#include "harness/lab/lab.h"
#include "harness/runner/owed.h"
#include "harness/runner/resume.h"
#include "harness/safety/keys.h"
#include "reports/forecast.h"
#include "reports/terminal.h"

#include <errno.h>
#include <sys/stat.h>
#include <unistd.h>

#define USAGE                                                                                      \
	"Usage: ibconform run [TARGET] [OPTION...] [PATTERN...]\n"                                 \
	"Runs the cases whose ids start with a PATTERN or match it as a glob; default: all.\n\n"   \
	"  --dry-run             list what the run would change, and send nothing\n"               \
	"  --exclude PATTERN     leave these cases out; may be repeated\n"                         \
	"  --profile NAME        qualify as ib-hca, roce, switch, sa or mad-handler, or by file\n" \
	"  --accept FILE         deviations that do not disqualify, written as waivers\n"          \
	"  --repeat N            try each case N times, and mark those that vary as unstable\n"    \
	"  --time SECONDS        how long verbs/load/soak lasts; default: a moment\n"              \
	"  --resume              go on with the run in DIR, or start it if there is "              \
	"none\n" RUN_HELP                                                                          \
	"\nExit status: 0 nothing unexpected; 1 a failure with no waiver; 2 bad usage or no\n"     \
	"target; 3 incomplete. With a profile: 0 qualified; 1 not qualified; 3 incomplete.\n"

#define SOAK "verbs/load/soak"
#define MAX_SOAK_SECONDS (UINT64_C(30) * 24 * 3600)

enum {
	DRY_RUN = FIRST_OWN_OPTION,
	EXCLUDE,
	PROFILE,
	ACCEPT,
	REPEAT,
	RESUME,
	TIME,
};

struct arguments {
	struct run_request request;
	const char **excluded;
	size_t excluded_count;
	bool dry;
};

static void dry_run(const struct run_request *request)
{
	enum allow allow = target_options_allow(&request->options);
	unsigned by_level[ALLOW_LAB + 1] = { 0 }, changing = 0;

	for (size_t i = 0; i < request->selection.count; i++) {
		const struct case_def *def = request->selection.jobs[i].def;
		/* A case that only reads may yet clear a counter that is full. */
		bool resets =
			def->allow == ALLOW_READ && def->changes && allows(allow, ALLOW_RESET);
		enum allow needed = resets ? ALLOW_RESET : def->allow;

		by_level[needed]++;
		if (needed == ALLOW_READ || !allows(allow, needed))
			continue;
		if (!changing++)
			puts("These cases would change something, where the target has what they "
			     "need:");
		terminal_line(stdout, "  %-44s %s", def->id, def->changes);
	}
	if (!changing)
		puts("This run would change nothing, on the target or on the subnet.");
	printf("Cases that would only read, or use their own queue pairs: %u.\n",
	       by_level[ALLOW_READ]);
	for (enum allow level = allow + 1; level <= ALLOW_LAB; level++)
		if (by_level[level])
			printf("%u would be skipped: %s.\n", by_level[level], allow_reason(level));
}

/* A pipe can be read only once, and that is for the worker. */
static bool gives_sm_key(const char *path)
{
	struct keys keys = { 0 };
	struct problem ignored;
	struct stat file;

	return path && !stat(path, &file) &&
	       (!S_ISREG(file.st_mode) || keys_load(&keys, path, &ignored) || keys.sm_key);
}

/* A lab or a plug-in brings all that it can with it. */
static void forecast(const struct run_request *request)
{
	const struct target_options *options = &request->options;
	const struct profile *profile = &request->policy.profile;
	bool own = target_options_allow(options) == ALLOW_LAB;
	const struct means means = {
		.allow = target_options_allow(options),
		.peer = own || options->peer_port,
		.sm_key = own || gives_sm_key(options->keys),
		.stimulus = own || options->stimulus,
		.root = own || !geteuid(),
		.switch_port = options->node_port >= 0 || (own && options->node_by != NODE_LOCAL),
	};
	size_t left_out = profile->case_count;

	for (size_t i = 0; i < request->selection.count; i++)
		left_out -= profile_lists(profile, request->selection.jobs[i].id);
	forecast_missing(stdout, profile, &means, left_out);
	fflush(stdout);
}

static int take_option(struct arguments *a, int code, struct problem *problem)
{
	struct run_request *request = &a->request;
	uint64_t repeat;

	switch (code) {
	case REPEAT:
		if (option_number("--repeat", 1, RUN_MAX_REPEAT, &repeat, problem))
			return -EINVAL;
		request->repeat = (unsigned)repeat;
		return 0;
	case TIME:
		return option_number("--time, in seconds,", 1, MAX_SOAK_SECONDS,
				     &a->request.soak_seconds, problem);
	case EXCLUDE:
		a->excluded[a->excluded_count++] = optarg;
		return 0;
	case PROFILE:
		if (request->policy.profile.name)
			return problem_set(problem, -EINVAL, "a run has one --profile");
		return profile_load(&request->policy.profile, optarg, problem);
	case ACCEPT:
		return policy_add_accepted(&request->policy, optarg, problem);
	default:
		request->resume |= code == RESUME;
		a->dry |= code == DRY_RUN;
		return 0;
	}
}

static bool is_listed(const void *profile, const char *id)
{
	return profile_lists(profile, id);
}

static int choose_cases(struct arguments *a, char *const *patterns, size_t count,
			struct problem *problem)
{
	struct selection *selection = &a->request.selection;

	if (select_cases(selection, patterns, count, problem))
		return -EINVAL;
	a->request.policy.asked = (const char *const *)patterns;
	a->request.policy.asked_count = count;
	if (a->request.policy.profile.name && !count)
		selection_keep(selection, is_listed, &a->request.policy.profile);
	for (size_t i = 0; i < a->excluded_count; i++)
		if (selection_exclude(selection, a->excluded[i], problem))
			return -EINVAL;
	return selection->count ? 0 : problem_set(problem, -EINVAL, "no case is left to run");
}

static int time_soak(struct arguments *a, struct problem *problem)
{
	const struct selection *selection = &a->request.selection;

	for (size_t i = 0; i < selection->count; i++) {
		if (!strcmp(selection->jobs[i].id, SOAK)) {
			selection->jobs[i].input.max_seconds = a->request.soak_seconds;
			return 0;
		}
	}
	return problem_set(problem, -EINVAL,
			   "--time is for " SOAK ", which is not among the cases");
}

static int prepare(struct arguments *a, char *const *patterns, size_t count,
		   struct problem *problem)
{
	struct run_request *request = &a->request;

	if (request->resume && !request->output)
		return problem_set(problem, -EINVAL, "--resume needs -o DIR, the run's folder");
	if (policy_add_stock(&request->policy, true, problem) ||
	    choose_cases(a, patterns, count, problem) ||
	    (request->resume && resume_adopt(request, problem)) ||
	    (a->request.soak_seconds && time_soak(a, problem)))
		return -EINVAL;
	return lab_check_name(request->options.lab, problem);
}

/* Returns EXIT_CLEAN if the run can go ahead. */
static int parse(int argc, char **argv, struct arguments *a)
{
	static const struct option own[] = {
		{ "dry-run", no_argument, NULL, DRY_RUN },
		{ "exclude", required_argument, NULL, EXCLUDE },
		{ "profile", required_argument, NULL, PROFILE },
		{ "accept", required_argument, NULL, ACCEPT },
		{ "repeat", required_argument, NULL, REPEAT },
		{ "time", required_argument, NULL, TIME },
		{ "resume", no_argument, NULL, RESUME },
		{ 0 },
	};
	struct problem problem;
	int code, err = 0;

	while (!err && (code = run_getopt(argc, argv, own, &a->request)) != -1) {
		if (code == '?')
			return usage_error(NULL);
		err = take_option(a, code, &problem);
	}
	if (!err && !prepare(a, argv + optind, (size_t)(argc - optind), &problem))
		return EXIT_CLEAN;
	input_error(&problem);
	if (a->request.output)
		owed_say(a->request.output);
	return usage_error(NULL);
}

static int run(int argc, char **argv)
{
	const char *excluded[argc];
	struct arguments a = { .excluded = excluded };
	int status;

	run_request_init(&a.request);
	status = parse(argc, argv, &a);
	if (status == EXIT_CLEAN && a.dry)
		dry_run(&a.request);
	if (status == EXIT_CLEAN && a.request.policy.profile.name)
		forecast(&a.request);
	if (status == EXIT_CLEAN && !a.dry)
		status = (int)run_jobs(&a.request);
	run_request_free(&a.request);
	return status;
}

COMMAND("run", "run cases against a target", USAGE, run)
