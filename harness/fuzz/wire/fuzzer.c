#include "harness/fuzz/wire/fuzzer.h"

#include "conformance/script/wire/statements.h"
#include "harness/fuzz/live/crash_script.h"
#include "harness/fuzz/live/search.h"
#include "harness/fuzz/wire/play.h"
#include "harness/safety/in_flight.h"

#include <string.h>

#define WIRE_FUZZER_ID "fuzz/wire"

struct progress {
	const char *text;
	const struct script *script;
};

static struct progress *progress_of(struct check *c)
{
	static const char key;

	return check_state(c, &key, sizeof(struct progress));
}

/* Up to the line in hand. */
static void add_script(struct check *c, struct finding *finding)
{
	const struct progress *p = progress_of(c);

	finding->script = arena_printf(&finding->arena, "# finding   %s\n%.*s", finding->key,
				       (int)(p->script->terms.lines.at - p->text), p->text);
}

static void run_sequence(struct check *c)
{
	const struct attempt *attempt = attempt_of(c);
	const struct play play = model_play(check_arena(c), attempt->steps, attempt->count,
					    attempt->session->verbatim);
	const struct scene *scene = play.scenes;
	struct problem *problem = check_alloc(c, sizeof(*problem));
	struct script *s = script_open(check_arena(c), &wire_dialect, IN_FLIGHT_NAME, play.text,
				       strlen(play.text), problem);
	int more;

	if (in_flight_begin(play.text))
		broken(c, IN_FLIGHT_UNWRITABLE);
	*progress_of(c) = (struct progress){ play.text, s };
	check_on_finding(c, add_script);
	s->c = c;
	while ((more = script_next(s)) > 0) {
		while (scene + 1 < play.scenes + play.scene_count &&
		       scene[1].first_line <= script_line(s)) {
			attempt_saw(attempt, scene++->behaviour);
			attempt->session->requests++;
		}
		vary(c, "%s", scene->variant);
		if (s->statement->play)
			s->statement->play(s);
	}
	vary(c, NULL);
	if (more)
		broken(c, "%s", problem->text);
	/* A wild sequence of the CM has been answered to its end, and that is all that it asks. */
	expect(c, RULE_WIRE_ALIVE, true, "kernel", "", "alive");
}

static struct finding *crash_finding(const char *text, size_t size, const char *what_happened)
{
	return with_script_in_flight(finding_new(RULE_WIRE_ALIVE, COMPONENT_DRIVER, "kernel", "",
						 "goes on", what_happened),
				     text, size);
}

const struct fuzzer wire_fuzzer = { WIRE_FUZZER_ID, &wire_steps,      run_sequence, RULE_WIRE_ALIVE,
				    crash_finding,  &wild_wire_steps, NULL };

static void fuzz(struct check *c)
{
	if (!check_target(c)->wire)
		skip_at(c, check_target(c)->no_wire);
	search(c, &wire_fuzzer);
}

CASE(WIRE_FUZZER_ID, "the device and the kernel survive random sequences of packets", fuzz,
     .allow = ALLOW_DISRUPT, .hidden = true, .changes = "could crash the driver or the machine")
