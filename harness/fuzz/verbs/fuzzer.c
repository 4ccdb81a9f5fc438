#include "harness/fuzz/verbs/fuzzer.h"

#include "conformance/script/verbs/pair.h"
#include "conformance/script/verbs/statements.h"
#include "harness/fuzz/live/crash_script.h"
#include "harness/fuzz/live/search.h"
#include "harness/fuzz/verbs/generate.h"
#include "harness/safety/in_flight.h"

#define VERBS_FUZZER_ID "fuzz/verbs"

static size_t *steps_taken(struct check *c)
{
	static const char key;

	return check_state(c, &key, sizeof(size_t));
}

static void add_script(struct check *c, struct finding *finding)
{
	const char *steps =
		verbs_script_text(check_arena(c), attempt_of(c)->steps, *steps_taken(c));

	finding->script = arena_printf(&finding->arena, "# finding   %s\n%s", finding->key, steps);
}

/* The step, and the situation in which it was taken. */
static uint64_t behaviour_of(const struct pair *pair, const struct verbs_step *step,
			     uint64_t before)
{
	uint64_t kind = step->verb == VERB_SEND	  ? step->send.flaw
			: step->verb == VERB_RECV ? step->recv.flaw
						  : 0;

	return before << 24 | kind << 16 | (uint64_t)step->verb << 12 |
	       state_of(&pair->sides[0]) << 8 | state_of(&pair->sides[1]) << 4 |
	       pair->sides[0].qp->type;
}

static uint64_t situation(const struct side *side)
{
	return state_of(side) << 4 | (unsigned)side->blocked << 3 |
	       !side->outstanding[SEND_QUEUE] * 4U | !side->outstanding[RECV_QUEUE] * 2U |
	       !side->far->outstanding[RECV_QUEUE];
}

static void run_sequence(struct check *c)
{
	const struct attempt *attempt = attempt_of(c);
	const char *text = verbs_script_text(check_arena(c), attempt->steps, attempt->count);
	size_t *taken = steps_taken(c);
	struct pair *pair = NULL;

	if (in_flight_begin(text))
		broken(c, IN_FLIGHT_UNWRITABLE);
	check_on_finding(c, add_script);
	while (*taken < attempt->count && !(pair && pair->lost_track)) {
		const struct verbs_step step =
			verbs_step_from(attempt->steps + (*taken)++ * sizeof(step));
		struct side *side = side_for(c, pair, &step);
		uint64_t before = situation(side);

		pair = side->pair;
		take_step(side, &step);
		attempt->session->requests++;
		attempt_saw(attempt, behaviour_of(pair, &step, before));
	}
	if (pair)
		end_pair(pair);
}

static struct finding *crash_finding(const char *text, size_t size, const char *what_happened)
{
	return with_script_in_flight(finding_new(RULE_KERNEL_QUIET, COMPONENT_ADAPTER, "crash", "",
						 "none", what_happened),
				     text, size);
}

const struct fuzzer verbs_fuzzer = { VERBS_FUZZER_ID, &verbs_steps, run_sequence, RULE_KERNEL_QUIET,
				     crash_finding,   NULL,	    NULL };

static void fuzz(struct check *c)
{
	if (!check_target(c)->verbs)
		skip_at(c, check_target(c)->no_verbs);
	search(c, &verbs_fuzzer);
}

CASE(VERBS_FUZZER_ID, "the device and the kernel survive random sequences of verbs", fuzz,
     .allow = ALLOW_DISRUPT, .hidden = true, .changes = "could crash the driver or the machine")
