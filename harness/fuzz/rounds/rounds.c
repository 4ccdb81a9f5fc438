#include "harness/fuzz/rounds/rounds.h"

#include "conformance/check/clock.h"
#include "conformance/text/lines.h"
#include "harness/fuzz/live/memory.h"
#include "harness/fuzz/live/search.h"
#include "harness/fuzz/rounds/repeat.h"
#include "harness/os/interrupt.h"
#include "harness/runner/orders.h"
#include "harness/runner/reproducers.h"
#include "harness/safety/in_flight.h"
#include "reports/result_json.h"
#include "reports/terminal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define PROGRESS_US (10 * US_PER_SECOND)
#define FIRST_SAMPLE_MS 250

struct rounds {
	struct run *run;
	const struct fuzzer *fuzzer;
	struct job job;
	struct job_outcome *outcome;
	struct memory *memory;
	char in_flight[PATH_MAX];
	struct findings found; /* by the worker, in this round */
	json_t *record, *changed, *samples;
	uint64_t began; /* later by the time spent on findings */
	uint64_t sample_due, progress_due;
	void (*show)(void *context, const char *text);
};

static void add_sample(struct rounds *r, const struct fuzz_figures *f)
{
	json_array_append_new(r->samples,
			      json_pack("[III]", (json_int_t)f->ms, (json_int_t)f->behaviours,
					(json_int_t)f->edges));
	r->sample_due = f->ms + FIRST_SAMPLE_MS + f->ms / 32;
}

static void on_progress(void *rounds, const char *text)
{
	struct rounds *r = rounds;
	struct fuzz_figures now;
	struct problem ignored;

	if (pread(r->memory->fd, &now, sizeof(now), offsetof(struct memory, tally.figures)) > 0 &&
	    now.ms >= r->sample_due)
		add_sample(r, &now);
	/* The worker would wait a long time for an SM to come back. */
	if (lab_health(&r->run->lab, &ignored))
		process_stop(&r->run->supervisor.worker, 0);
	r->show(r->run, text);
	if (!r->run->live && clock_us() >= r->progress_due) {
		terminal_line(stderr, "fuzz: %s", text);
		r->progress_due = clock_us() + PROGRESS_US;
	}
}

static void on_subcase(void *rounds, json_t *record)
{
	struct finding *finding = finding_from_json(json_array_get(findings_of(record), 0));

	findings_add(&((struct rounds *)rounds)->found, finding);
	finding_drop(finding);
	json_decref(record);
}

static void remark(struct finding *finding, const char *text)
{
	finding->actual = arena_printf(&finding->arena, "%s; %s", finding->actual, text);
}

/* A real device that has stopped cannot be tried again, and is not brought down on purpose. */
static void hand_over(struct rounds *r, struct finding *finding, bool harms)
{
	bool tried = !interrupted() &&
		     (r->job.input.renewable || (!harms && !*r->run->supervisor.stop.text));
	uint64_t start = clock_us();
	bool repeats = tried && finding_repeats(r->run, &r->job, finding, harms);
	char id[SUBCASE_ID_SIZE];
	struct case_result result;
	json_t *record;

	r->began += clock_us() - start;
	if (!repeats)
		remark(finding, tried && !interrupted() ? "it did not repeat from its script"
							: "its script has not been tried");
	result = subcase_of(r->fuzzer, &finding, id);
	record = case_event_to_json(&(struct case_event){ CASE_SUBCASE, .result = &result });
	if (repeats || (tried && !interrupted()))
		json_object_set_new(json_array_get(findings_of(record), 0), "repeated",
				    json_boolean(repeats));
	run_keep_subcase(r->run, record);
}

static struct finding *from_in_flight(const struct rounds *r, const char *what_happened)
{
	struct finding *finding;
	struct problem ignored;
	size_t size;
	char *text;

	if (lines_load(r->in_flight, &text, &size, &ignored))
		return NULL;
	finding = r->fuzzer->crash_finding(text, size, what_happened);
	free(text);
	return finding;
}

/* What the last sequence did to the target, or NULL if that is well, or no sequence is to blame. */
static struct finding *harm_done(struct rounds *r, const char *sickness)
{
	struct tally *t = &r->memory->tally;
	struct lab *lab = &r->run->lab;
	enum job_loss loss = r->outcome->loss;
	struct finding *finding, *named;
	struct sanitizer_report report;

	lab->reports_read = t->reports_read;
	if (!lab_next_report(lab, &report))
		*report.kind = '\0';
	t->reports_read = lab->reports_read;
	if (!*report.kind && !loss && !*sickness && t->ending != ENDED_ON_DEATH)
		return NULL;
	finding = from_in_flight(r, *sickness ? sickness
				    : loss    ? r->outcome->why.text
					   : "no reply to this request, or to any probe after it");
	if (finding && *report.kind) {
		memory_set(r->memory, report.kind, report.frames, 1);
		named = sanitizer_finding(&report, lab->reporter, finding);
		finding_drop(finding);
		return named;
	}
	/* A worker can also die of a mistake in ibconform or a library, and that accuses no device.
	 */
	if (finding && loss == LOSS_CRASH && !*sickness && !r->job.input.in_process) {
		finding->verdict = VERDICT_WARN;
		remark(finding, "the cause may be in a library, or in ibconform");
	}
	return finding;
}

static void report_harm(struct rounds *r, struct finding *finding)
{
	struct fuzz_figures *figures = &r->memory->tally.figures;
	char id[SUBCASE_ID_SIZE];

	subcase_of(r->fuzzer, &finding, id);
	if (memory_count(r->memory, MEMORY_REPORTED, id) ||
	    (r->job.new_only && finding_is_waived(r->run->results.head, id, finding)))
		return;
	memory_set(r->memory, MEMORY_REPORTED, id, 1);
	finding->sequence = figures->sequences;
	figures->findings++;
	hand_over(r, finding, true);
}

/* What a sanitizer caught in a harness may do no harm here, and its requests are wanted anyway. */
static void keep_input(const struct rounds *r)
{
	struct finding *last = from_in_flight(r, "");
	char path[PATH_MAX];

	if (last && last->mad) {
		const struct finding requests = {
			.key = "", .expected = "", .actual = "", .mad = last->mad
		};

		last->mad->claim = NULL;
		if (!reproducer_save(r->job.input.folder, "input", r->job.id, &requests, path))
			terminal_line(stdout, "The input's requests: %s", path);
	}
	finding_drop(last);
}

/* Only the first change of each attribute has the values from before the run. */
static void keep_record(struct rounds *r, json_t *record, bool explained)
{
	json_t *change;
	size_t i;

	json_array_foreach(json_object_get(record, "changed"), i, change)
		if (!json_object_get(r->changed, text_at(change, "attribute")))
			json_object_set(r->changed, text_at(change, "attribute"), change);
	if (explained) {
		json_decref(record);
		return;
	}
	json_decref(r->record);
	r->record = record;
}

static json_t *search_in_worker(struct rounds *r)
{
	struct tally *t = &r->memory->tally;
	struct memory *now;
	json_t *record;

	if (supervisor_prepare(&r->run->supervisor))
		return NULL;
	t->ending = ENDED_ABRUPTLY;
	t->figures.ms = (clock_us() - r->began) / US_PER_MS;
	t->reports_read = r->run->lab.reports_read;
	memory_save(r->memory, t, sizeof(*t));
	unlink(r->in_flight);
	record = supervisor_run(&r->run->supervisor, &r->job, r->outcome);
	now = memory_open(r->job.input.memory, false);
	if (!now || r->memory->failed)
		problem_set(&r->run->unwritten, 0, "cannot write %s", r->job.input.memory);
	if (now) {
		memory_close(r->memory);
		r->memory = now;
	}
	return record;
}

/* Returns whether another round is to follow. */
static bool run_round(struct rounds *r)
{
	struct supervisor *s = &r->run->supervisor;
	json_t *record = search_in_worker(r);
	struct tally *t = &r->memory->tally;
	bool renewable = r->job.input.renewable, sick, down;
	struct problem sickness = { "" };
	struct finding *harm;

	if (!record)
		return false;
	sick = lab_health(s->lab, &sickness);
	down = sick || r->outcome->loss || t->ending == ENDED_ON_DEATH;
	harm = r->outcome->interrupted ? NULL : harm_done(r, sickness.text);
	keep_record(r, record, harm && renewable && r->outcome->loss);
	if (*r->job.input.name && !harm && !r->found.count)
		keep_input(r);
	if (renewable || !down)
		unlink(r->in_flight);
	if (down && renewable && harm)
		supervisor_renew(s);
	else if (sick)
		s->stop = sickness;
	for (size_t i = 0; i < r->found.count; i++)
		hand_over(r, r->found.all[i], false);
	findings_clear(&r->found);
	if (harm)
		report_harm(r, harm);
	finding_drop(harm);
	if (*run_stoppage(r->run) || interrupted() ||
	    !(down ? renewable && harm : t->ending > ENDED_FOR_GOOD))
		return false;
	/* The worker minds the limits. If they have been reached, the next round only concludes. */
	if (*r->job.input.name)
		r->job.input.max_sequences = 1;
	r->job.input.name = "";
	if (t->ending == ENDED_ON_PHASE)
		supervisor_renew(s);
	t->figures.restarts += down;
	t->spoiled &= s->ready;
	return !*s->stop.text;
}

static void conclude(struct rounds *r)
{
	struct fuzz_figures *f = &r->memory->tally.figures;
	json_t *figures, *change;
	const char *attribute;

	f->seed = r->job.input.seed;
	f->ms = (clock_us() - r->began) / US_PER_MS;
	add_sample(r, f);
	figures = fuzz_figures_to_json(f);
	json_object_set(figures, "coverage", r->samples);
	json_object_set_new(r->record, "fuzzed", json_pack("[o]", figures));
	json_object_set_new(r->record, "ms", json_integer((json_int_t)f->ms));
	json_object_del(r->record, "changed");
	json_object_foreach(r->changed, attribute, change)
		json_array_append(made_at(r->record, "changed", json_array), change);
	run_show(r->run, "");
	printf("Fuzzed %" PRIu64 " sequences, %" PRIu64 " requests, in %.1f s: %" PRIu64
	       " behaviours, %" PRIu64 " distinct findings, %" PRIu64 " that did not come back\n",
	       f->sequences, f->requests, (double)f->ms / 1000, f->behaviours, f->findings,
	       f->unrepeated);
	if (f->edges)
		printf("The target's own code: %" PRIu64 " edges reached\n", f->edges);
	if (f->restarts)
		printf("Times that the target went down, and was started afresh: %" PRIu64 "\n",
		       f->restarts);
}

json_t *run_rounds(struct run *run, const struct fuzzer *fuzzer, struct job job,
		   struct job_outcome *outcome)
{
	struct supervisor *s = &run->supervisor;
	struct rounds r = { run,
			    fuzzer,
			    job,
			    outcome,
			    .show = s->on_progress,
			    .began = clock_us(),
			    .progress_due = clock_us() + PROGRESS_US };
	char memory[PATH_MAX];

	snprintf(memory, sizeof(memory), "%s/search", run->lab.scratch);
	r.job.input.memory = memory;
	r.job.input.reports = run->lab.reports;
	snprintf(r.in_flight, sizeof(r.in_flight), "%s/" IN_FLIGHT_NAME, job.input.folder);
	r.memory = memory_open(memory, false);
	if (!r.memory) {
		problem_set(&s->stop, 0, "cannot make %s: %m", memory);
		return NULL;
	}
	r.changed = json_object();
	r.samples = json_array();
	s->on_progress = on_progress;
	s->on_subcase = on_subcase;
	s->context = &r;
	while (run_round(&r))
		continue;
	s->on_progress = r.show;
	s->context = run;
	if (!r.record && interrupted())
		r.record = case_record_new(job.id, job.def->summary);
	if (r.record)
		conclude(&r);
	outcome->interrupted = interrupted();
	findings_clear(&r.found);
	json_decref(r.changed);
	json_decref(r.samples);
	memory_close(r.memory);
	return r.record;
}
