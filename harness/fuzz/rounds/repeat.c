#include "harness/fuzz/rounds/repeat.h"

#include "conformance/check/clock.h"
#include "conformance/script/script.h"
#include "harness/fuzz/rounds/reduce.h"
#include "harness/os/interrupt.h"

#include <stdlib.h>
#include <string.h>

/* Each try takes a fresh target, which in a guest is a boot. */
#define SHRINK_TRIES 400
#define SHRINK_TRIES_HOWEVER_SLOW 30
#define SHRINK_US (90 * US_PER_SECOND)

struct trial {
	struct run *run;
	const struct job *search;
	const struct finding *finding;
	bool harms;
	uint64_t deadline;
	unsigned tries;
};

/* A script's keys name its lines, so the rule has to do. A report's key names the bug. */
static bool shows(const struct trial *t, const json_t *record, const struct job_outcome *outcome)
{
	const struct finding *wanted = t->finding;
	bool reported = wanted->rule == RULE_SANITIZER_QUIET;
	json_t *finding;
	size_t i;

	if (reported && !strcmp(outcome->report.kind, wanted->field) &&
	    !strcmp(outcome->report.frames, wanted->variant))
		return true;
	if (t->harms && !reported && (outcome->loss || *t->run->supervisor.stop.text))
		return !*outcome->report.kind;
	json_array_foreach(findings_of(record), i, finding)
		if (reported ? !strcmp(text_at(finding, "key"), wanted->key)
			     : !strcmp(text_at(finding, "rule"), rule_get(wanted->rule)->id))
			return true;
	return false;
}

static bool fails(void *trial, const char *script)
{
	struct trial *t = trial;
	struct supervisor *s = &t->run->supervisor;
	const struct job job = {
		script_case(script, strlen(script)),
		SCRIPT_CASE,
		.input = { .name = t->finding->key,
			   .text = script,
			   .folder = t->search->input.folder },
	};
	bool renewable = t->search->input.renewable, shown;
	struct job_outcome outcome;
	json_t *record;

	if (t->tries++ > SHRINK_TRIES_HOWEVER_SLOW && clock_us() > t->deadline)
		return false;
	if (interrupted() || (renewable && supervisor_renew(s)))
		return false;
	record = supervisor_run(s, &job, &outcome);
	if (!record)
		return false;
	lab_health(s->lab, &s->stop);
	shown = shows(t, record, &outcome);
	json_decref(record);
	if (renewable && (t->harms || outcome.loss || *s->stop.text))
		supervisor_renew(s);
	return shown;
}

bool finding_repeats(struct run *run, const struct job *search, struct finding *finding, bool harms)
{
	struct trial trial = { run, search, finding, harms, UINT64_MAX, 0 };
	char *script = NULL;
	size_t size;
	FILE *out = open_memstream(&script, &size);
	bool repeats = out && !(script_from_finding(out, search->id, finding) | fclose(out)) &&
		       fails(&trial, script);

	trial.deadline = clock_us() + SHRINK_US;
	if (repeats && harms)
		finding->script =
			reduce_script(&finding->arena, script, SHRINK_TRIES, fails, &trial);
	free(script);
	return repeats;
}
