#include "conformance/script/wire/statements.h"

#include "conformance/check/clock.h"
#include "conformance/check/verbs/transcript.h"
#include "conformance/check/verbs/wait.h"
#include "conformance/script/wire/line.h"
#include "conformance/script/wire/write.h"

#define MAX_ACTIONS 4096
#define MAX_PAUSE_MS 30000

static int read_barrier(struct script *s)
{
	return need_actor(s, true);
}

static void play_barrier(struct script *s)
{
	wire_barrier(actor_of(s)->w);
}

static int read_pause(struct script *s)
{
	return need_actor(s, false) ? -EINVAL : read_number(s, "milliseconds", 0, MAX_PAUSE_MS);
}

static void play_pause(struct script *s)
{
	uint64_t end = clock_us() + line_of(s)->subject * US_PER_MS;
	struct wait wait = wait_a_while(actor_of(s)->qp);

	wait.limit_us = UINT64_MAX;
	while (!wait_over(&wait, clock_us() >= end))
		continue;
}

static int read_case(struct script *s)
{
	struct wire_line *line = line_of(s);
	const char *id = term_word(&s->terms);

	line->def = transcript_serves(id) ? case_find(id) : NULL;
	if (!line->def)
		return REFUSE(&s->terms, "there is no verbs, wire or CM case '%.100s'", id);
	/* A key may hold spaces, so it is the rest of the line. */
	snprintf(line->word, sizeof(line->word), "%s", s->terms.lines.rest);
	*s->terms.lines.rest = '\0';
	return *line->word ? 0 : REFUSE(&s->terms, "case takes an id, and a finding's key");
}

struct sought {
	struct script *s;
	bool found;
	struct obstacle obstacle;
};

static void listen_for_key(void *context, const struct case_event *event)
{
	struct sought *sought = context;
	struct check *c = sought->s->c;

	if (event->kind == CASE_PROGRESS)
		check_progress(c, "%s", event->text);
	if (event->kind == CASE_DONE && event->result->obstacle)
		sought->obstacle = (struct obstacle){
			event->result->obstacle,
			arena_text(check_arena(c),
				   event->result->reason ?: "another finding stopped it")
		};
	if (event->kind != CASE_FINDING ||
	    strcmp(event->finding->key, line_of(sought->s)->word) != 0)
		return;
	sought->found = true;
	blame(c, event->finding->component);
	for (size_t i = 0; i < event->finding->step_count; i++)
		step(c, "%s", event->finding->steps[i]);
	expect(c, event->finding->rule, false, event->finding->field, event->finding->expected,
	       "%s", event->finding->actual);
	blame(c, COMPONENT_ADAPTER);
}

static void play_case(struct script *s)
{
	struct sought sought = { .s = s };

	check_run(line_of(s)->def, check_target(s->c), NULL,
		  &(struct check_sink){ listen_for_key, &sought });
	if (sought.found)
		return;
	if (sought.obstacle.kind)
		inconclusive_for(s->c, sought.obstacle.kind, "%s: %s", line_of(s)->def->id,
				 sought.obstacle.text);
	expect(s->c, s->rule, true, "finding", "", "none");
}

static void begin(struct script *s)
{
	memset(s->state, 0, sizeof(struct wire_script));
}

static void end(struct script *s)
{
	if (s->c && state_of_script(s)->chaining)
		doubt(s->c, "the last request has 'more', so its chain was not posted");
}

static const struct statement statements[] = {
	{ "qp", read_qp, play_qp, ACTION },
	{ "use", read_use, NULL, STANDS_ALONE },
	{ "link", read_other, play_link, STANDS_ALONE },
	{ "move", read_move, play_move, ACTION },
	{ "modify", read_modify, play_modify, ACTION },
	{ "region", read_region, play_region, ACTION },
	{ "window", read_window, play_window, ACTION },
	{ "attach", read_attach, play_attach, ACTION },
	{ "multicast", read_multicast, play_multicast, ACTION },
	{ "fill", read_fill, play_fill, ACTION },
	{ "post", read_post, play_post, ACTION },
	{ "send", read_wire_send, play_wire_send, ACTION },
	{ "cm", read_cm, play_cm, ACTION },
	{ "case", read_case, play_case, ACTION },
	{ "expect", read_wire_expect, play_wire_expect, ACTION },
	{ "drop", read_drop, play_drop, ACTION },
	{ "poll", read_poll, play_poll, ACTION },
	{ "query", read_query, play_query, ACTION },
	{ "event", read_event, play_event, ACTION },
	{ "memory", read_memory, play_memory, ACTION },
	{ "barrier", read_barrier, play_barrier, ACTION },
	{ "pause", read_pause, play_pause, ACTION },
	{ "in-time", read_in_time, play_in_time, ACTION },
	{ 0 },
};

const struct dialect wire_dialect = {
	.word = "wire",
	.format = 1,
	.action = "step",
	.max_actions = MAX_ACTIONS,
	.statements = statements,
	.step_size = sizeof(struct wire_line),
	.state_size = sizeof(struct wire_script),
	.begin = begin,
	.end = end,
};

CASE(SCRIPT_CASE "/wire", "the device does as a wire script expects", script_run,
     .data = &wire_dialect, .allow = ALLOW_DISRUPT, .hidden = true,
     .changes = "could crash the driver or the machine")

CASES
{
	transcript_writer = write_wire_script;
}
