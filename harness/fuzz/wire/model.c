#include "harness/fuzz/wire/episode.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

#define TEXT_ROOM 32768 /* a step says some 40 lines at most */
#define PSNS_APART 0x1000

static void add_line(struct model *m, const char *format, va_list args)
{
	m->length +=
		(size_t)vsnprintf(m->play.text + m->length, TEXT_ROOM - m->length, format, args);
	if (m->length + 2 > TEXT_ROOM)
		abort();
	m->play.text[m->length++] = '\n';
	m->lines++;
}

void say(struct model *m, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	add_line(m, format, args);
	va_end(args);
}

void want(struct model *m, enum rule_id rule, const char *format, ...)
{
	va_list args;

	if (m->blind)
		return;
	if (m->cited != rule)
		say(m, "rule %s", rule_get(m->cited = rule)->id);
	va_start(args, format);
	add_line(m, format, args);
	va_end(args);
}

void label(struct model *m, const char *variant)
{
	struct scene *scene = &m->play.scenes[m->play.scene_count - 1];

	scene->variant = m->aftermath ? m->aftermath : variant;
	scene->behaviour = text_hash(scene->behaviour, variant);
	say(m, "# %s", variant);
}

static void begin_scene(struct model *m, uint64_t behaviour)
{
	m->play.scenes[m->play.scene_count++] = (struct scene){ m->lines + 1, "", behaviour };
}

struct message message_for(struct model *m, const struct wire_step *step, uint32_t psn)
{
	static const uint32_t lengths[] = {
		61, 1, 64, 0, MTU, MTU + 1, 2 * MTU, (MAX_MESSAGE_PACKETS - 1) * MTU + 3
	};
	static const enum ibv_wr_opcode ops[] = {
		IBV_WR_SEND,
		IBV_WR_SEND_WITH_IMM,
		IBV_WR_RDMA_WRITE,
		IBV_WR_RDMA_WRITE_WITH_IMM,
		IBV_WR_RDMA_READ,
		IBV_WR_ATOMIC_CMP_AND_SWP,
		IBV_WR_ATOMIC_FETCH_AND_ADD,
	};
	static const unsigned carried[] = {
		[SETTING_RC] = COUNT(ops), [SETTING_UC] = 4, [SETTING_UD] = 2
	};
	uint32_t place = (uint32_t)m->play.scene_count - 2;
	struct message r = { ops[step->op % carried[m->setting]], psn,
			     lengths[step->size % COUNT(lengths)], .at = place * SLOT + GUARD_BYTES,
			     .data = BACKGROUND + 1 + place };

	if (m->setting == SETTING_UD)
		r.length = MIN(r.length, MTU);
	if (wr_is_atomic(r.op))
		r.length = sizeof(uint64_t);
	r.count = MAX(1, howmany(r.length, MTU));
	m->play.scenes[place + 1].behaviour ^= (uint64_t)r.op << 48 | (uint64_t)r.count << 56;
	return r;
}

const char *request_kind(const struct message *r, unsigned n)
{
	return kind_names.name(wire_operation(r->op, !n, n + 1 == r->count));
}

const char *response_kind(const struct message *r, unsigned n, unsigned from)
{
	static const char *const kinds[2][2] = { { "read-middle", "read-last" },
						 { "read-first", "read-only" } };

	return kinds[n == from][n + 1 == r->count];
}

uint32_t packet_length(const struct message *r, unsigned n)
{
	return MIN(MTU, r->length - n * MTU);
}

const char *word_bytes(struct model *m, uint64_t word)
{
	char *text = arena_alloc(m->arena, 2 * sizeof(word) + 1);

	text_put_hex(text, (const uint8_t *)&word, sizeof(word));
	return text;
}

void expect_error_state(struct model *m, enum rule_id rule)
{
	want(m, rule, "query qp_state == err");
	for (size_t i = 0; i < m->held_count; i++)
		want(m, RULE_FLUSH, "poll send status == WR_FLUSH_ERR id == %u", m->held[i].id);
	m->held_count = 0;
	m->state = IBV_QPS_ERR;
}

/* With no ACK timeout, nothing depends on how fast we are. */
static void connect_qp(struct model *m)
{
	uint32_t apart = m->connections++ * PSNS_APART;

	m->rq_psn = m->wraps && !apart ? QP_PSN_MAX - 2 : 0x100000 + apart;
	m->sq_psn = m->wraps && !apart ? QP_PSN_MAX - 1 : 0x200000 + apart;
	say(m, "move rts path_mtu=1 timeout=0 retry_cnt=7 rq_psn=%#x sq_psn=%#x%s", m->rq_psn,
	    m->sq_psn, m->attributes);
	if (m->setting == SETTING_RC)
		say(m, "send ack PSN=%#x", PSN(m->sq_psn - 1));
	m->state = IBV_QPS_RTS;
	m->taken_count = m->held_count = 0;
}

void reconnect(struct model *m)
{
	say(m, "barrier");
	want(m, RULE_WIRE_ACK_ASKED, "expect none within=0");
	/* A QP that is draining may refuse RESET, and a blind model cannot know. */
	if (m->blind)
		say(m, "modify err");
	say(m, "modify reset");
	if (m->held_count && !m->blind)
		m->aftermath = "after-discard";
	connect_qp(m);
}

static void take_move(struct model *m, const struct wire_step *step)
{
	static const enum ibv_qp_state states[] = { IBV_QPS_RESET, IBV_QPS_ERR, IBV_QPS_SQD };
	enum ibv_qp_state to = states[step->mishap % COUNT(states)];

	if (m->state != IBV_QPS_RTS)
		to = m->state == IBV_QPS_SQD && to == IBV_QPS_SQD ? IBV_QPS_RTS : IBV_QPS_RESET;
	label(m, arena_printf(m->arena, "to-%s", qp_state_name(to)));
	if (to == IBV_QPS_RESET) {
		reconnect(m);
		return;
	}
	if (to == IBV_QPS_SQD)
		release_held(m);
	say(m, "modify %s", qp_state_name(m->state = to));
	want(m, RULE_QP_ACCEPTS, "expect result == accepted");
	if (to == IBV_QPS_ERR)
		expect_error_state(m, RULE_QP_TAKES_EFFECT);
	if (to == IBV_QPS_SQD)
		want(m, RULE_SQD_DRAINS, "query sq_draining == 0");
}

static void start_qp(struct model *m, const char *options)
{
	say(m, "qp %s%s", qp_types[m->setting].name, options);
	say(m, "fill at=0 length=%d data=%u", QP_MEMORY, BACKGROUND);
	say(m, "region open at=0 length=%d", WINDOW);
	say(m, "region gone at=0 length=%d stale", WINDOW);
	connect_qp(m);
}

static void end_qp(struct model *m)
{
	release_held(m);
	say(m, "barrier");
	/* rxe may leave an answer unread in that wait, and then takes 50 s to destroy the QP. */
	if (m->blind && m->told_to_wait)
		say(m, "modify err");
	want(m, RULE_WIRE_ACK_ASKED, "expect none within=0");
	want(m, RULE_WC_ONCE, "poll send none within=0");
	want(m, RULE_WC_ONCE, "poll recv none within=0");
	want(m, RULE_QP_KEEPS, "query qp_state == %s within=0", qp_state_name(m->state));
	m->blind = false;
	want(m, RULE_WIRE_R_KEY, "memory at=%d length=%d data == %u from=%d within=0", WINDOW,
	     QP_MEMORY - WINDOW, BACKGROUND, WINDOW);
}

struct play model_play(struct arena *arena, const uint8_t *steps, size_t count, bool wild)
{
	static void (*const takes[EPISODES])(struct model *, const struct wire_step *) = {
		take_request, take_post, take_repeat, take_move, take_wild,
	};
	struct model model = { arena,
			       { arena_alloc(arena, TEXT_ROOM), .scene_count = 0 },
			       .cited = RULE_SCRIPT_EXPECT,
			       .attributes = "" },
		     *m = &model;
	struct wire_step step = { 0 };
	bool of_cm;

	memcpy(&step, steps, count ? sizeof(step) : 0);
	m->setting = step.setting % SETTINGS;
	m->wraps = step.wraps % 2;
	of_cm = m->setting >= SETTING_LISTENER;
	begin_scene(m, 0);
	say(m, "wire 1");
	if (of_cm)
		start_cm(m);
	else
		start_qp(m, wild && step.memory ? set_up_wild(m, &step) : "");
	for (size_t i = 0; i < MIN(count, MAX_STEPS); i++) {
		memcpy(&step, steps + i * sizeof(step), sizeof(step));
		step.episode %= EPISODES;
		begin_scene(m, m->setting | m->state << 4 | m->held_count << 8 | m->phase << 12 |
				       (unsigned)m->blind << 16 | (unsigned)step.episode << 20);
		if (step.episode != EPISODE_WILD || wild)
			(of_cm ? take_cm : takes[step.episode])(m, &step);
	}
	begin_scene(m, 0);
	label(m, "end");
	if (of_cm) {
		want(m, RULE_CM_DUPLICATE, "event none");
		say(m, "cm drain");
	} else {
		end_qp(m);
	}
	return m->play;
}
