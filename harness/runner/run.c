#include "harness/runner/run.h"

#include "harness/os/interrupt.h"
#include "harness/runner/hints.h"
#include "harness/runner/jobs.h"
#include "harness/runner/owed.h"
#include "harness/runner/records.h"
#include "harness/runner/resume.h"
#include "reports/cause_text.h"
#include "reports/forecast.h"
#include "reports/terminal.h"

#include <errno.h>
#include <unistd.h>

static void print_ending(const struct run *run)
{
	struct causes causes = { 0 };

	if (run_tells_by_cause(run))
		causes = causes_of(&run->results);
	print_causes(stdout, &run->results, &causes, run->request->verbose);
	terminal_summary(stdout, &run->results);
	print_worst(stdout, &run->results, &causes);
	causes_free(&causes);
}

static enum exit_status conclude(struct run *run)
{
	struct problem problem;
	enum exit_status status;
	int err = 0;

	if (!run->results.end) {
		json_t *end = end_record(run->output.path, run->unfinished);

		results_end(&run->results, end, run_stoppage(run));
		err = journal_append(&run->output.journal, end, &problem);
		json_decref(end);
	}
	status = (enum exit_status)number_at(run->results.end, "exit");
	print_ending(run);
	if (err || output_seal(&run->output, &run->results, &problem)) {
		fflush(stdout);
		terminal_block(stderr, "ibconform: ", problem.text);
		status = EXIT_INCOMPLETE;
	} else {
		terminal_line(stdout, "Report:  %s/" REPORT_NAME, run->output.name);
	}
	journal_close(&run->output.journal);
	terminal_line(stdout, "Results: %s", run->output.journal.path);
	if (target_options_allow(&run->request->options) != ALLOW_LAB)
		owed_say(run->output.name);
	if (results_count_missing(&run->results) && !run->request->selection.jobs[0].def->hidden)
		hint_resume(run->request->command, run->request->output, run->output.name);
	return status;
}

static int take_up(struct run *run, struct problem *problem)
{
	struct results *results = &run->results;
	size_t done = json_object_size(results->cases), left = results_count_missing(results);
	int err = resume_check_target(results->head, run->supervisor.identity, problem);

	if (err)
		return err;
	terminal_line(stdout, "Resuming: %zu of %zu cases are done.", done, done + left);
	if (true_at(results->end, "complete") && !left) {
		run->output.unchanged = true;
		return 0;
	}
	err = output_unseal(&run->output, results->whole, problem);
	return err ? err : run_write(run, resume_record(run->request), problem);
}

/* Returns EXIT_CLEAN once the journal is ready for cases. */
static enum exit_status begin(struct run *run, struct problem *problem)
{
	const struct target_options *options = &run->request->options;
	int err;

	run_show(run, options->lab ? "starting the lab" : "opening the target");
	err = lab_start(&run->lab, options, run->output.path, problem);
	run->lab.corpus = run->request->selection.jobs[0].input.corpus;
	if (!err)
		err = supervisor_start(&run->supervisor, problem);
	run_show(run, "");
	if (err)
		return err == -EINTR ? EXIT_INCOMPLETE : EXIT_USAGE;
	owed_begin(&run->supervisor.locks, run->output.path);
	/* A real adapter can take the machine down with it. */
	run->output.journal.synced = !options->lab && !options->agent;
	err = run->results.head
		      ? take_up(run, problem)
		      : run_write(run, head_record(run->request, run->supervisor.identity),
				  problem);
	if (err)
		return err == -ENODEV ? EXIT_USAGE : EXIT_INCOMPLETE;
	terminal_target(stdout, run->results.head);
	forecast_wrong_target(stdout, &run->results.answer.policy.profile,
			      &run->results.answer.target);
	forecast_idle_waivers(stdout, &run->request->policy.waivers, &run->results.answer.target);
	return EXIT_CLEAN;
}

enum exit_status run_jobs(const struct run_request *request)
{
	struct run run = {
		.request = request,
		.supervisor = { .lab = &run.lab, .hang_seconds = request->hang_seconds },
		.live = isatty(STDERR_FILENO),
	};
	enum exit_status status;
	struct problem problem;
	int err;

	interrupt_catch(0);
	err = request->resume ? output_reopen(&run.output, request->output, &run.results, &problem)
			      : output_open(&run.output, request->output, &problem);
	if (err) {
		terminal_block(stderr, "ibconform: ", problem.text);
		owed_say(run.output.name);
		results_free(&run.results);
		return err == -ENOSPC ? EXIT_INCOMPLETE : EXIT_USAGE;
	}

	status = begin(&run, &problem);
	if (status == EXIT_CLEAN)
		run_each_job(&run);
	run_show(&run, "tidying up");
	supervisor_finish(&run.supervisor);
	lab_stop(&run.lab);
	run_show(&run, "");

	if (status == EXIT_CLEAN) {
		status = conclude(&run);
	} else {
		terminal_block(stderr, "ibconform: ", problem.text);
		output_discard(&run.output);
	}
	results_free(&run.results);
	json_decref(run.unfinished);
	return status;
}
