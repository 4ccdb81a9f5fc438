#include "harness/fuzz/live/search.h"

#include "conformance/check/clock.h"
#include "conformance/check/mad/port.h"
#include "conformance/text/lines.h"
#include "harness/fuzz/live/corpus.h"
#include "harness/fuzz/live/feedback.h"
#include "harness/lab/sanitizer.h"
#include "harness/os/interrupt.h"
#include "harness/safety/in_flight.h"
#include "harness/transport/tap.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#define SIGHTINGS "sightings"
#define MOST_DOUBLINGS 4
#define REWARD 60 /* more sequences in its turn, for one that reaches a new edge */

enum turn {
	TURN_JUDGED,
	TURN_SPARING,
	TURN_RECKLESS,
	TURNS
};

struct search {
	const struct case_input *input;
	struct session session;
	struct memory *memory;
	struct tally *tally;
	struct corpus corpora[PHASE_COUNT];
	FILE *reports;
	uint32_t mads;
	uint64_t began;
	uint64_t edges; /* before the step in hand */
};

/* The SA and the PMA can break one rule in the same way, and are two findings. */
struct case_result subcase_of(const struct fuzzer *fuzzer, struct finding **finding,
			      char id[static SUBCASE_ID_SIZE])
{
	const struct finding *f = *finding;
	struct case_result result = { id, rule_get(f->rule)->text, f->verdict, .checks = 1,
				      .findings = { finding, 1 } };

	snprintf(id, SUBCASE_ID_SIZE, "%s/%s/%s", fuzzer->id, component_name(f->component), f->key);
	for (char *at = id; *at; at++)
		*at = (char)(*at == ':' ? '/' : tolower((unsigned char)*at));
	result.by_rule[f->rule] = 1;
	return result;
}

static bool is_old(struct search *s, const char *id, const struct finding *finding)
{
	return memory_count(s->memory, MEMORY_REPORTED, id) ||
	       (s->input->is_known && s->input->is_known(s->input->context, id, finding));
}

static void report(struct search *s, struct finding *finding)
{
	char id[SUBCASE_ID_SIZE];
	const struct case_result result = subcase_of(s->session.fuzzer, &finding, id);

	if (is_old(s, id, finding))
		return;
	memory_set(s->memory, MEMORY_REPORTED, id, 1);
	finding->sequence = s->tally->figures.sequences;
	s->tally->figures.findings++;
	s->tally->ending = ENDED_ON_FINDING;
	check_emit(s->session.outer, &(struct case_event){ CASE_SUBCASE, .result = &result });
}

/*
 * A key that shrank to another, or did not come back, may have a cause of its own next time. It is
 * looked into again at every fourfold sighting.
 */
static void look_into(struct search *s, const struct sequence *sequence, struct finding *finding)
{
	struct sequence shrunk = *sequence;
	char id[SUBCASE_ID_SIZE];
	uint64_t n;

	subcase_of(s->session.fuzzer, &finding, id);
	if (is_old(s, id, finding))
		return;
	n = memory_count(s->memory, SIGHTINGS, id) + 1;
	memory_set(s->memory, SIGHTINGS, id, n);
	if (n & (n - 1) || __builtin_ctzll(n) % 2)
		return;
	/* A dead target can confirm nothing. */
	finding = *s->session.stop.text ? finding_hold(finding)
					: shrink(&s->session, &shrunk, finding);
	if (finding)
		report(s, finding);
	else
		s->tally->figures.unrepeated++;
	finding_drop(finding);
}

/* A new report is left unread, for the supervisor. So is one that will explain a death. */
static bool has_new_report(void *search)
{
	struct search *s = search;
	struct sanitizer_report report;
	bool is_new = false;

	while (!is_new && sanitizer_next(s->reports, &report)) {
		is_new = report.is_fatal || !memory_count(s->memory, report.kind, report.frames);
		if (!is_new)
			s->tally->reports_read = ftello(s->reports);
	}
	return is_new;
}

static bool has_reached(uint64_t limit, uint64_t value)
{
	return limit && value >= limit;
}

/* Those of the clean-up too. */
static uint32_t mads_sent(const struct target *target)
{
	return (target->mad ? *target->mad->sent : 0) +
	       (target->mad_peer ? *target->mad_peer->sent : 0);
}

static void save_tally(struct search *s)
{
	const struct session *session = &s->session;
	struct tally *t = s->tally;

	t->figures.mads += mads_sent(session->target) - s->mads;
	s->mads = mads_sent(session->target);
	t->figures.ms = (clock_us() - s->began) / US_PER_MS;
	t->figures.requests = session->requests;
	t->figures.behaviours = session->behaviours;
	t->attempts = session->attempts;
	t->blocked = session->blocked;
	t->silence_due = session->silence.due;
	t->stimulus_due = session->stimulus.due;
	memcpy(t->was_silent, session->was_silent, sizeof(t->was_silent));
	memory_save(s->memory, t, sizeof(*t));
	if (s->memory->failed)
		broken(session->outer, "cannot write %s: %m", s->input->memory);
}

static void add_to_pool(struct search *s, size_t pool, const struct sequence *sequence)
{
	uint32_t *pooled = &s->tally->pooled[pool];
	struct sequence *slot =
		s->memory->pools[pool] +
		(*pooled < POOL_SIZE ? (*pooled)++ : random_below(&s->tally->random, POOL_SIZE));

	*slot = *sequence;
	memory_save(s->memory, slot, sizeof(*slot));
	if (pool != POOL_OF_STEPS && corpus_add(&s->corpora[pool], s->memory, sequence))
		broken(s->session.outer, "cannot add to %s: %m", s->corpora[pool].path);
}

static void credit_step(void *search, const uint8_t *step)
{
	struct search *s = search;
	uint64_t before = s->edges;

	if (s->input->blind || (s->edges = feedback_take(true)) == before)
		return;
	struct sequence alone = { .size = s->session.fuzzer->verbatim_form->size };

	memcpy(alone.bytes, step, alone.size);
	add_to_pool(s, POOL_OF_STEPS, &alone);
}

static bool is_for_supervisor(const struct search *s)
{
	return s->input->renewable && (s->session.suspect || s->session.dead);
}

static void try_sequence(struct search *s, enum phase phase, const struct sequence *sequence,
			 bool rationed)
{
	struct fuzz_figures *figures = &s->tally->figures;
	uint64_t behaviours = s->session.behaviours, edges = feedback_take(!s->input->blind);
	struct findings findings;
	bool went_further;

	s->edges = edges;
	figures->sequences++;
	s->tally->turn_used++;
	s->tally->spoiled |= phase == PHASE_VERBATIM;
	save_tally(s);
	findings = attempt_run(&s->session, sequence, rationed);
	figures->edges = feedback_take(!s->input->blind);
	went_further = figures->edges > edges && !s->input->blind;
	/* A verbatim turn goes on while it pays. */
	if (went_further && phase == PHASE_VERBATIM)
		s->tally->turn_used -= MIN(s->tally->turn_used, REWARD);
	s->tally->judged += s->session.verdict == VERDICT_PASS || findings.count;
	if (s->session.behaviours > behaviours)
		memory_save(s->memory, s->memory->seen, sizeof(s->memory->seen));
	if (!is_for_supervisor(s) && (s->session.behaviours > behaviours || went_further))
		add_to_pool(s, phase, sequence);
	for (size_t i = 0; i < findings.count && !is_for_supervisor(s); i++)
		if (!has_reached(s->input->max_findings, figures->findings))
			look_into(s, sequence, findings.all[i]);
	findings_clear(&findings);
}

/*
 * The turns go round, and grow longer. They count sequences and not time, so that a seed repeats.
 */
static enum turn take_turn(struct search *s)
{
	/* Verbatim steps are worth more where sanitizers watch, as they do wherever there are
	 * edges. */
	static const unsigned plain[TURNS] = { 4, 3, 1 }, watched[TURNS] = { 2, 8, 6 };
	struct tally *t = s->tally;
	const unsigned *quarters = t->figures.edges ? watched : plain;
	uint64_t length = s->input->phase_length << MIN(t->turn / TURNS, MOST_DOUBLINGS);

	if (!length || !s->session.fuzzer->verbatim_form)
		return TURN_JUDGED;
	if (t->turn_used >= length * quarters[t->turn % TURNS] / 4) {
		t->turn++;
		t->turn_used = 0;
	}
	return t->turn % TURNS;
}

/* Reckless steps wait for the last turn before a fresh target, and that turn is theirs. */
static bool suits(const struct search *s, enum turn turn, const struct sequence *sequence)
{
	const struct fuzzer *fuzzer = s->session.fuzzer;
	bool reckless = false;

	if (turn == TURN_JUDGED || !fuzzer->is_reckless || s->input->in_process)
		return true;
	for (size_t at = 0; at < sequence->size; at += fuzzer->form->size)
		reckless |= fuzzer->is_reckless(sequence->bytes + at);
	return reckless == (turn == TURN_RECKLESS);
}

static void breed(struct search *s, enum phase phase, struct sequence *child)
{
	const struct fuzzer *fuzzer = s->session.fuzzer;
	struct random *random = &s->tally->random;
	const struct sequence *parent;
	bool of_step =
		phase == PHASE_VERBATIM && s->tally->pooled[POOL_OF_STEPS] && !one_in(random, 3);
	size_t pool = of_step ? POOL_OF_STEPS : phase, pooled = s->tally->pooled[pool], older;

	/* Where there is feedback, the newest lie at the edge of what has been reached. */
	older = s->tally->figures.edges && !s->input->blind && one_in(random, 2)
			? random_below(random, pooled)
			: 0;
	parent = &s->memory->pools[pool][older + random_below(random, pooled - older)];
	memcpy(child->bytes, parent->bytes, parent->size);
	child->size = mutate_steps(phase == PHASE_VERBATIM ? fuzzer->verbatim_form : fuzzer->form,
				   random, child->bytes, parent->size, sizeof(child->bytes));
}

static void show_progress(void *search)
{
	const struct search *s = search;
	const struct fuzz_figures *f = &s->tally->figures;

	check_progress(s->session.outer,
		       "%" PRIu64 " s, %" PRIu64 " requests, %" PRIu64 " %s, %" PRIu64 " found",
		       (clock_us() - s->began) / US_PER_SECOND, f->requests,
		       f->edges ? f->edges : f->behaviours, f->edges ? "edges" : "behaviours",
		       f->findings);
}

static bool is_over(const struct search *s)
{
	const struct case_input *input = s->input;
	const struct fuzz_figures *f = &s->tally->figures;

	return *s->session.stop.text || interrupted() ||
	       has_reached(input->max_seconds, (clock_us() - s->began) / US_PER_SECOND) ||
	       has_reached(input->max_sequences, f->sequences) ||
	       has_reached(input->max_findings, f->findings);
}

static void explore(struct search *s)
{
	while (!is_over(s) && !s->tally->ending && !is_for_supervisor(s)) {
		enum turn turn = take_turn(s);
		enum phase phase = turn == TURN_JUDGED ? PHASE_JUDGED : PHASE_VERBATIM;
		struct sequence child;

		if (phase == PHASE_JUDGED && s->tally->spoiled) {
			s->tally->ending = ENDED_ON_PHASE;
			return;
		}
		s->session.verbatim = phase == PHASE_VERBATIM;
		if (!corpus_next(&s->corpora[phase], s->memory, &child))
			do
				breed(s, phase, &child);
			while (!suits(s, turn, &child));
		try_sequence(s, phase, &child, true);
		show_progress(s);
	}
}

static void try_file(struct check *c, struct search *s, const char *path)
{
	struct sequence sequence;
	struct problem problem;
	char *bytes;

	if (lines_load(path, &bytes, &sequence.size, &problem))
		broken(c, "%s", problem.text);
	if (sequence.size > sizeof(sequence.bytes))
		sequence.size = sizeof(sequence.bytes);
	memcpy(sequence.bytes, bytes, sequence.size);
	free(bytes);
	s->session.verbatim = s->input->renewable;
	try_sequence(s, PHASE_JUDGED, &sequence, false);
}

static void finish(void *search)
{
	struct search *s = search;

	in_flight_close();
	tap_mute(false);
	counts_clear(&s->session.changed);
	for (enum phase phase = 0; phase < PHASE_COUNT; phase++)
		corpus_close(&s->corpora[phase]);
	if (s->reports)
		fclose(s->reports);
	memory_close(s->memory);
}

static void take_up(struct check *c, struct search *s, const struct fuzzer *fuzzer)
{
	struct tally *t = s->tally = &s->memory->tally;

	s->session = (struct session){
		.fuzzer = fuzzer,
		.target = check_target(c),
		.outer = c,
		.attempts = t->attempts,
		.requests = t->figures.requests,
		.behaviours = t->figures.behaviours,
		.seen = s->memory->seen,
		.silence = { s->input->silence_cost, t->silence_due },
		.stimulus = { s->input->stimulus_cost, t->stimulus_due },
		.blocked = t->blocked,
		.is_suspect = has_new_report,
		.on_wait = show_progress,
		.on_step = credit_step,
		.context = s,
	};
	memcpy(s->session.was_silent, t->was_silent, sizeof(t->was_silent));
	if (!t->figures.sequences)
		t->random.state = t->figures.seed = s->input->seed;
	s->began = clock_us() - t->figures.ms * US_PER_MS;
	s->mads = mads_sent(check_target(c));
}

static struct search *begin(struct check *c, const struct fuzzer *fuzzer)
{
	const struct case_input *input = check_input(c);
	struct search *s = check_alloc(c, sizeof(*s));

	s->input = input;
	s->memory = memory_open(input->memory, true);
	if (!s->memory)
		broken(c, "cannot open %s: %m", input->memory);
	defer(c, finish, s);
	take_up(c, s, fuzzer);
	tap_mute(true);
	/* Only an instrumented target can report and live. */
	if (feedback_take(!input->blind) && (s->reports = fopen(input->reports, "re")))
		fseeko(s->reports, s->tally->reports_read, SEEK_SET);
	for (enum phase phase = 0; phase < (fuzzer->verbatim_form ? PHASE_COUNT : 1); phase++)
		if (corpus_open(&s->corpora[phase], input->corpus, fuzzer, phase))
			broken(c, "cannot make %s: %m", s->corpora[phase].path);
	if (in_flight_open(input->folder, input->renewable ? IN_FLIGHT_SEARCH : IN_FLIGHT_SYNCED))
		broken(c, "cannot make %s/" IN_FLIGHT_NAME ": %m", input->folder);
	return s;
}

void search(struct check *c, const struct fuzzer *fuzzer)
{
	const char *path = check_input(c)->name;
	struct search *s = begin(c, fuzzer);

	if (*path)
		try_file(c, s, path);
	else
		explore(s);
	if (is_for_supervisor(s))
		s->tally->ending = s->session.dead ? ENDED_ON_DEATH : ENDED_ON_SUSPICION;
	else if (*path || is_over(s))
		s->tally->ending = ENDED_FOR_GOOD;
	save_tally(s);
	if (*s->session.stop.text && !is_for_supervisor(s)) {
		check_incomplete(c, "%s", s->session.stop.text);
		inconclusive(c, "%s", s->session.stop.text);
	}
	if (s->session.blocked > s->tally->judged)
		doubt_for(c, OBSTACLE_BLOCKED, "most sequences could not be run: %s",
			  s->session.blockage.text);
	if (s->tally->judged)
		expect(c, fuzzer->survival, true, "target", "", "alive");
}
