#include "harness/fuzz/live/attempt.h"

struct listener {
	struct session *session;
	struct findings findings;
};

const struct attempt *attempt_of(const struct check *c)
{
	return check_case(c)->data;
}

void attempt_saw(const struct attempt *attempt, uint64_t behaviour)
{
	struct session *session = attempt->session;
	size_t bit = scramble(behaviour) % BEHAVIOUR_BITS;
	uint8_t mask = (uint8_t)(1 << bit % 8);

	if (!attempt->rationed || session->seen[bit / 8] & mask)
		return;
	session->seen[bit / 8] |= mask;
	session->behaviours++;
}

void attempt_took(const struct attempt *attempt, const uint8_t *step)
{
	if (attempt->rationed && attempt->session->on_step)
		attempt->session->on_step(attempt->session->context, step);
}

bool attempt_affords(const struct attempt *attempt, struct ration *ration)
{
	if (!attempt->rationed)
		return true;
	if (attempt->session->requests < ration->due)
		return false;
	ration->due = attempt->session->requests + ration->cost;
	return true;
}

static void listen(void *context, const struct case_event *event)
{
	struct listener *listener = context;
	struct session *session = listener->session;

	if (event->kind == CASE_FINDING)
		findings_add(&listener->findings, event->finding);
	session->dead |= event->kind == CASE_FINDING && event->finding->rule == RULE_MAD_ALIVE;
	if (event->kind == CASE_INCOMPLETE)
		problem_set(&session->stop, 0, "%s", event->text);
	if (event->kind == CASE_DONE && event->result->verdict == VERDICT_ERROR &&
	    !*session->stop.text)
		problem_set(&session->stop, 0, "%s", event->result->reason);
	if (event->kind == CASE_DONE && event->result->obstacle >= OBSTACLE_NO_ACCESS &&
	    event->result->reason) {
		session->blocked++;
		problem_set(&session->blockage, 0, "%s", event->result->reason);
	}
	if (!session->outer)
		return;
	if (event->kind == CASE_PROGRESS)
		session->on_wait(session->context);
	/* Only the first change of each attribute has the values from before the run. */
	if (event->kind == CASE_CHANGED &&
	    !(*count_of(&session->changed, event->change->layout->name))++)
		check_emit(session->outer, event);
}

struct findings attempt_run(struct session *session, const struct sequence *sequence, bool rationed)
{
	const struct fuzzer *fuzzer = session->fuzzer;
	size_t count = sequence->size / fuzzer->form->size;
	const struct attempt attempt = { session, sequence->bytes,
					 count < MAX_STEPS ? count : MAX_STEPS, rationed };
	const struct case_def def = { .id = fuzzer->id, .run = fuzzer->run, .data = &attempt };
	struct listener listener = { .session = session };

	session->attempts++;
	session->verdict =
		check_run(&def, session->target, NULL, &(struct check_sink){ listen, &listener });
	session->suspect |= session->is_suspect && session->is_suspect(session->context);
	return listener.findings;
}
