#include "harness/runner/jobs.h"

#include "conformance/check/clock.h"
#include "harness/os/interrupt.h"
#include "harness/runner/hints.h"
#include "harness/runner/reproducers.h"
#include "harness/runner/wire_captures.h"
#include "reports/progress.h"
#include "reports/result_json.h"
#include "reports/terminal.h"

#define CASES_TOLD_ONE_BY_ONE 10

bool run_tells_by_cause(const struct run *run)
{
	return run->request->selection.count > CASES_TOLD_ONE_BY_ONE;
}

void run_show(const struct run *run, const char *text)
{
	if (!run->live)
		return;
	fflush(stdout);
	terminal_status(stderr, text);
}

static void show_progress(void *context, const char *detail)
{
	const struct run *run = context;
	const struct selection *selection = &run->request->selection;
	const struct progress progress = { run->at, selection->count, run->at - run->resumed,
					   run->failed,
					   (clock_us() - run->began_us) / US_PER_SECOND };
	char text[512], far[PROGRESS_MAX];

	snprintf(text, sizeof(text), "%s %s  %s", progress_text(far, &progress),
		 selection->jobs[run->at].id, detail);
	run_show(run, text);
}

int run_write(struct run *run, json_t *record, struct problem *problem)
{
	int err = journal_append(&run->output.journal, record, problem);

	if (!err)
		results_add(&run->results, record);
	json_decref(record);
	return err;
}

/* Takes over the record and the command. */
static void keep(struct run *run, json_t *record, json_t *rerun)
{
	json_object_set_new(record, "rerun", rerun);
	run_write(run, json_incref(record), &run->unwritten);
	run_show(run, "");
	run->failed += verdict_of(record) >= VERDICT_FAIL && !record_is_waived(record);
	if (!run_tells_by_cause(run) || run->request->verbose ||
	    verdict_of(record) == VERDICT_ERROR || true_at(record, "unstable"))
		terminal_case(stdout, run->results.head, record, run->request->verbose);
	fflush(stdout);
	json_decref(record);
}

static void keep_case(struct run *run, const struct job *job, json_t *record)
{
	const struct target_options *options = &run->request->options;

	answer_waive(&run->results.answer, record);
	if (job->input.text) {
		keep(run, record, hint_rerun("replay", options, false, job->input.name));
		return;
	}
	reproducers_write(run->output.name, record);
	wire_captures_write(run->output.name, record);
	keep(run, record,
	     job->rerun
		     ? json_string(job->rerun)
		     : hint_rerun("run", options, json_array_size(findings_of(record)), job->id));
}

void run_keep_subcase(struct run *run, json_t *record)
{
	const json_t *finding = json_array_get(findings_of(record), 0);
	const char *script;

	answer_waive(&run->results.answer, record);
	if (!json_is_false(json_object_get(finding, "repeated")))
		reproducers_write(run->output.name, record);
	script = text_at(finding, "script_file");
	keep(run, record,
	     *script ? hint_rerun("replay", &run->request->options, false, script)
		     : json_string(run->request->selection.jobs[run->at].rerun));
}

const char *run_stoppage(const struct run *run)
{
	return *run->unwritten.text ? run->unwritten.text : run->supervisor.stop.text;
}

static bool can_go_on(const struct run *run)
{
	return !*run_stoppage(run) && !interrupted();
}

static void run_job(struct run *run, struct job job)
{
	struct job_outcome outcome;
	json_t *record = NULL;
	unsigned tries = 0;

	job.input.folder = run->output.path;
	job.input.context = job.new_only ? run->results.head : NULL;
	do {
		json_t *once = run->request->carry_out
				       ? run->request->carry_out(run, &job, &outcome)
				       : supervisor_run(&run->supervisor, &job, &outcome);

		if (record && once) {
			record_repeat(record, once);
			json_decref(once);
		} else if (once) {
			record = once;
		}
		lab_health(&run->lab, &run->supervisor.stop);
	} while (++tries < run->request->repeat && can_go_on(run));
	run_show(run, "");
	if (outcome.interrupted || outcome.cut_off ||
	    (interrupted() && tries < run->request->repeat))
		run->unfinished = record;
	else if (record)
		keep_case(run, &job, record);
}

void run_each_job(struct run *run)
{
	const struct selection *selection = &run->request->selection;

	run->supervisor.on_progress = show_progress;
	run->supervisor.context = run;
	run->began_us = clock_us();
	for (; run->at < selection->count && can_go_on(run); run->at++) {
		const struct job *job = &selection->jobs[run->at];

		if (json_object_get(run->results.cases, job->id)) {
			run->resumed++;
			continue;
		}
		show_progress(run, "");
		run_job(run, *job);
	}
	if (interrupted() && (run->unfinished || results_count_missing(&run->results)))
		problem_set(&run->supervisor.stop, 0, "interrupted");
}
