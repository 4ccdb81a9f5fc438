#include "conformance/check/check.h"

#include "conformance/check/clock.h"
#include "conformance/result/counts.h"

#include <inttypes.h>
#include <setjmp.h>
#include <stdio.h>
#include <string.h>

#define STEPS_KEPT 24
#define EVIDENCE_SOURCES 4
#define TRIAL_RUNS 3
#define MISHAPS_TO_BLAME 3 /* on a lossy fabric, two in one place happen by chance */
#define CASE_ATTEMPTS 4
#define PROGRESS_INTERVAL_US 250000

struct state {
	struct state *next;
	const void *key;
	void *bytes;
};

/* What became of a key in one run of a trial. */
enum {
	HELD = 1,
	BROKEN = 2
};

struct deferred {
	struct deferred *next;
	void (*fn)(void *);
	void *arg;
};

struct check {
	const struct case_def *def;
	struct target *target;
	const struct case_input *input;
	const struct check_sink *sink;
	jmp_buf end;

	struct case_result result;
	struct observation *observed;
	struct counts keys;
	struct arena lasting; /* over all attempts */

	enum component component;
	bool background;
	char variant[128];
	char steps[STEPS_KEPT][200];
	unsigned step_count;
	void (*evidence[EVIDENCE_SOURCES])(struct check *c, struct finding *finding);

	struct arena memory;
	struct state *states;
	struct deferred *deferred;
	uint64_t next_progress;

	bool confirming, repeating;
	struct findings unconfirmed;
	struct counts tried;
	unsigned attempts, same_mishaps;
	uint64_t last_mishap;
	bool starting_over;
	bool (*stands)(struct check *c, enum component blamed, bool repeated);
	struct findings withheld;  /* those that did not stand, in any attempt */
	struct counts withheld_in; /* by key: the last such attempt, counting from 1 */
};

/* The text of a printf-like function's arguments. */
#define FORMATTED(text, arena)                             \
	do {                                               \
		va_list args;                              \
		va_start(args, format);                    \
		text = arena_vprintf(arena, format, args); \
		va_end(args);                              \
	} while (0)

const struct case_def *check_case(const struct check *c)
{
	return c->def;
}

struct target *check_target(const struct check *c)
{
	return c->target;
}

const struct case_input *check_input(const struct check *c)
{
	return c->input;
}

void check_emit(struct check *c, const struct case_event *event)
{
	if (c->sink)
		c->sink->emit(c->sink->context, event);
}

static void reach(struct check *c, enum verdict verdict, const char *reason)
{
	if (verdict <= c->result.verdict)
		return;
	c->result.verdict = verdict;
	c->result.reason = reason ? arena_text(&c->lasting, reason) : NULL;
}

static void add_evidence(struct check *c, struct finding *finding)
{
	for (unsigned i = c->step_count > STEPS_KEPT ? c->step_count - STEPS_KEPT : 0;
	     i < c->step_count; i++)
		finding_add_step(finding, c->steps[i % STEPS_KEPT]);
	for (size_t i = 0; i < EVIDENCE_SOURCES && c->evidence[i]; i++)
		c->evidence[i](c, finding);
}

static bool stands(struct check *c, struct finding *finding)
{
	uint64_t *attempt = count_of(&c->withheld_in, finding->key);

	if (*attempt == c->attempts + 1)
		return false;
	if (c->stands(c, finding->component, *attempt))
		return true;
	*attempt = c->attempts + 1;
	findings_add(&c->withheld, finding);
	return false;
}

static void forget_withheld(struct check *c)
{
	findings_clear(&c->withheld);
	counts_clear(&c->withheld_in);
}

static void publish(struct check *c, struct finding *finding)
{
	if (c->stands && !stands(c, finding))
		return;
	*count_of(&c->keys, finding->key) = 1;
	reach(c, finding->verdict, NULL);
	check_emit(c, &(struct case_event){ CASE_FINDING, .finding = finding });
}

static void end_trials(struct check *c)
{
	findings_clear(&c->unconfirmed);
	counts_clear(&c->tried);
	c->confirming = c->repeating = false;
}

/* A trial may check one key several times, as for each port. It has gone only if all held. */
static void forget_what_held(struct check *c)
{
	struct findings left = { 0 };

	for (size_t i = 0; i < c->unconfirmed.count; i++)
		if (*count_of(&c->tried, c->unconfirmed.all[i]->key) != HELD)
			findings_add(&left, c->unconfirmed.all[i]);
	findings_clear(&c->unconfirmed);
	c->unconfirmed = left;
}

void confirm(struct check *c, void (*trial)(struct check *c, const void *arg), const void *arg)
{
	c->confirming = true;
	trial(c, arg);
	c->repeating = true;
	for (unsigned run = 1; run < TRIAL_RUNS && c->unconfirmed.count; run++) {
		counts_clear(&c->tried);
		trial(c, arg);
		forget_what_held(c);
	}
	for (size_t i = 0; i < c->unconfirmed.count; i++)
		publish(c, c->unconfirmed.all[i]);
	end_trials(c);
}

/* Notes what became of the key in a trial. Returns whether a finding is to be made of it. */
static bool is_news(struct check *c, const char *key, bool holds)
{
	if (c->confirming && !c->background) {
		uint64_t *tried = count_of(&c->tried, key), before = *tried;

		*tried |= holds ? HELD : BROKEN;
		if (c->repeating || before & BROKEN)
			return false;
	}
	return !holds && !*count_of(&c->keys, key) &&
	       *count_of(&c->withheld_in, key) != c->attempts + 1;
}

bool expect(struct check *c, enum rule_id rule, bool holds, const char *field, const char *expected,
	    const char *format, ...)
{
	char key[FINDING_KEY_SIZE];
	struct finding *finding;

	c->result.by_rule[rule]++;
	c->result.checks += !c->background;
	if (holds && !c->repeating)
		return true;
	finding_key(key, rule, field, c->variant);
	if (!is_news(c, key, holds))
		return holds;
	finding = finding_new(rule, c->component, field, c->variant, expected, "");
	FORMATTED(finding->actual, &finding->arena);
	add_evidence(c, finding);
	if (c->confirming && !c->background)
		findings_add(&c->unconfirmed, finding);
	else
		publish(c, finding);
	finding_drop(finding);
	return false;
}

static const char *number_text(char text[static 48], uint64_t value)
{
	snprintf(text, 48, value < 10 ? "%" PRIu64 : "%" PRIu64 " (0x%" PRIx64 ")", value, value);
	return text;
}

bool expect_equal(struct check *c, enum rule_id rule, const char *field, uint64_t expected,
		  uint64_t actual)
{
	char wanted[48], got[48];

	if (expected == actual)
		return expect(c, rule, true, field, "", "same");
	return expect(c, rule, false, field, number_text(wanted, expected), "%s",
		      number_text(got, actual));
}

void vary(struct check *c, const char *format, ...)
{
	char variant[sizeof(c->variant)] = ""; /* the old one may be among the arguments */
	va_list args;

	va_start(args, format);
	if (format)
		vsnprintf(variant, sizeof(variant), format, args);
	va_end(args);
	memcpy(c->variant, variant, sizeof(variant));
}

const char *check_variant(const struct check *c)
{
	return c->variant;
}

void blame(struct check *c, enum component component)
{
	c->component = component;
}

void step(struct check *c, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(c->steps[c->step_count++ % STEPS_KEPT], sizeof(c->steps[0]), format, args);
	va_end(args);
}

void observe(struct check *c, const char *name, const char *format, ...)
{
	struct observation **at = &c->observed;

	while (*at && strcmp((*at)->name, name) != 0)
		at = &(*at)->next;
	if (!*at) {
		*at = arena_alloc(&c->lasting, sizeof(**at));
		(*at)->name = arena_text(&c->lasting, name);
	}
	FORMATTED((*at)->value, &c->lasting);
}

/* The obstacle is kept even if a finding outranks the verdict. */
#define FALL_SHORT(verdict, kind)                                                           \
	do {                                                                                \
		const char *reason;                                                         \
                                                                                            \
		FORMATTED(reason, &c->memory);                                              \
		reach(c, verdict, reason);                                                  \
		c->result.obstacle = kind > c->result.obstacle ? kind : c->result.obstacle; \
	} while (0)

void skip(struct check *c, enum obstacle_kind kind, const char *format, ...)
{
	FALL_SHORT(VERDICT_SKIP, kind);
	longjmp(c->end, 1);
}

void skip_at(struct check *c, struct obstacle obstacle)
{
	skip(c, obstacle.kind, "%s", obstacle.text);
}

void unsupported(struct check *c, const char *format, ...)
{
	FALL_SHORT(VERDICT_UNSUPPORTED, OBSTACLE_NO_FEATURE);
	longjmp(c->end, 1);
}

void inconclusive(struct check *c, const char *format, ...)
{
	FALL_SHORT(VERDICT_INCONCLUSIVE, OBSTACLE_UNCLEAR);
	longjmp(c->end, 1);
}

void inconclusive_for(struct check *c, enum obstacle_kind kind, const char *format, ...)
{
	FALL_SHORT(VERDICT_INCONCLUSIVE, kind);
	longjmp(c->end, 1);
}

void broken(struct check *c, const char *format, ...)
{
	FALL_SHORT(VERDICT_ERROR, OBSTACLE_BLOCKED);
	longjmp(c->end, 1);
}

void give_up(struct check *c)
{
	inconclusive_for(c, c->result.verdict >= VERDICT_WARN ? OBSTACLE_STOPPED : OBSTACLE_UNCLEAR,
			 "stopped before it could tell");
}

void doubt(struct check *c, const char *format, ...)
{
	FALL_SHORT(VERDICT_INCONCLUSIVE, OBSTACLE_UNCLEAR);
}

void doubt_for(struct check *c, enum obstacle_kind kind, const char *format, ...)
{
	FALL_SHORT(VERDICT_INCONCLUSIVE, kind);
}

struct arena *check_arena(struct check *c)
{
	return &c->memory;
}

void *check_alloc(struct check *c, size_t size)
{
	return arena_alloc(&c->memory, size);
}

void *check_state(struct check *c, const void *key, size_t size)
{
	struct state *state;

	for (state = c->states; state; state = state->next)
		if (state->key == key)
			return state->bytes;
	state = check_alloc(c, sizeof(*state));
	*state = (struct state){ c->states, key, check_alloc(c, size) };
	c->states = state;
	return state->bytes;
}

void defer(struct check *c, void (*fn)(void *), void *arg)
{
	struct deferred *deferred = check_alloc(c, sizeof(*deferred));

	*deferred = (struct deferred){ c->deferred, fn, arg };
	c->deferred = deferred;
}

void check_on_finding(struct check *c, void (*fn)(struct check *c, struct finding *finding))
{
	for (size_t i = 0; i < EVIDENCE_SOURCES; i++) {
		if (!c->evidence[i] || c->evidence[i] == fn) {
			c->evidence[i] = fn;
			return;
		}
	}
	broken(c, "more than %d sources of evidence", EVIDENCE_SOURCES);
}

void check_background(struct check *c, bool background)
{
	c->background = background;
}

void check_progress(struct check *c, const char *format, ...)
{
	struct case_event event = { .kind = CASE_PROGRESS };
	struct arena text = { 0 };
	uint64_t now = clock_us();

	if (now < c->next_progress)
		return;
	c->next_progress = now + PROGRESS_INTERVAL_US;
	FORMATTED(event.text, &text);
	check_emit(c, &event);
	arena_free(&text);
}

void check_incomplete(struct check *c, const char *format, ...)
{
	struct case_event event = { .kind = CASE_INCOMPLETE };

	FORMATTED(event.text, &c->memory);
	check_emit(c, &event);
}

void check_start_over(struct check *c, uint64_t mishap, const char *too_often)
{
	forget_withheld(c);
	if (c->starting_over)
		longjmp(c->end, 1);
	c->same_mishaps = mishap && mishap == c->last_mishap ? c->same_mishaps + 1 : 1;
	if (c->same_mishaps >= MISHAPS_TO_BLAME)
		return;
	c->last_mishap = mishap;
	if (c->attempts + 1 >= CASE_ATTEMPTS)
		inconclusive_for(c, OBSTACLE_BLOCKED, "%s", too_often);
	c->starting_over = true;
	longjmp(c->end, 1);
}

void check_vet_findings(struct check *c,
			bool (*fn)(struct check *c, enum component blamed, bool repeated))
{
	c->stands = fn;
}

/* A finding that no second attempt bears out is no accusation, and no pass either. */
static bool needs_another_attempt(struct check *c)
{
	bool may = c->attempts + 1 < CASE_ATTEMPTS && c->result.verdict != VERDICT_ERROR;
	const char *lone = NULL;

	for (size_t i = 0; i < c->withheld.count; i++) {
		const char *key = c->withheld.all[i]->key;

		if (*count_of(&c->keys, key))
			continue;
		c->starting_over |= may && *count_of(&c->withheld_in, key) == c->attempts + 1;
		lone = key;
	}
	if (lone && !c->starting_over)
		doubt_for(c, OBSTACLE_BLOCKED, "%s came only once, as if the SM had restarted",
			  lone);
	return c->starting_over;
}

/* What an abandoned attempt came to is void, but for its findings. */
static void forget_attempt(struct check *c)
{
	c->attempts++;
	c->result.obstacle = OBSTACLE_NONE;
	if (c->result.verdict < VERDICT_WARN)
		c->result = (struct case_result){ .id = c->def->id, .summary = c->def->summary };
}

/* A deferred function may stop the case too, which comes back here and goes on with the rest. */
static void run_and_unwind(struct check *c)
{
	if (!setjmp(c->end)) {
		if (c->def->wire && !c->target->wire && !(c->def->cm && c->target->cm_by_mad))
			skip_at(c, c->target->no_wire);
		if (!allows(c->target->allow, c->def->allow))
			skip_at(c, allow_obstacle(c->def->allow));
		c->def->run(c);
		if (!c->result.checks && !c->result.obstacle)
			doubt(c, "there was nothing to check");
	}
	/* A trial that was cut short confirmed nothing. */
	end_trials(c);
	while (c->deferred) {
		const struct deferred *deferred = c->deferred;

		c->deferred = deferred->next;
		deferred->fn(deferred->arg);
	}
}

enum verdict check_run(const struct case_def *def, struct target *target,
		       const struct case_input *input, const struct check_sink *sink)
{
	struct check c = {
		.def = def,
		.target = target,
		.input = input,
		.sink = sink,
		.result = { .id = def->id, .summary = def->summary },
		.next_progress = clock_us() + PROGRESS_INTERVAL_US,
	};

	do {
		if (c.starting_over)
			forget_attempt(&c);
		c.starting_over = c.background = false;
		c.stands = NULL;
		*c.variant = '\0';
		run_and_unwind(&c);
		c.starting_over = needs_another_attempt(&c);
		arena_free(&c.memory);
		c.states = NULL;
	} while (c.starting_over);
	forget_withheld(&c);
	c.result.observed = c.observed;
	check_emit(&c, &(struct case_event){ CASE_DONE, .result = &c.result });
	counts_clear(&c.keys);
	arena_free(&c.lasting);
	return c.result.verdict;
}
