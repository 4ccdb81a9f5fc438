/* Episodes in which the device is the requester. */
#include "harness/fuzz/wire/episode.h"

#define FETCHED UINT64_C(0x1122334455667788)

enum mishap {
	NONE,
	HELD, /* we do not answer yet */
	LOST,
	NOT_READY,
	STALE_ACK,
	FATAL_NAK,
	WRONG_ANSWER,
	MISHAPS
};

static void expect_packets(struct model *m, const struct message *r, unsigned from,
			   enum rule_id rule)
{
	for (unsigned n = from; n < (wr_fetches(r->op) ? from + 1 : r->count); n++) {
		bool resent = rule != RULE_WIRE_CARRIES && n == from;

		/* Nothing forbids a device to wait for an ACK, or to go further back. */
		want(m,
		     n == from && (resent || !m->held_count) ? rule
		     : m->setting == SETTING_RC		     ? RULE_WIRE_PIPELINES
							     : rule,
		     "expect any");
		if (m->setting != SETTING_UD)
			want(m, resent ? RULE_WIRE_RESENDS_EXACTLY : RULE_WIRE_CARRIES,
			     "expect PSN == %#x", PSN(r->psn + n));
		want(m, RULE_WIRE_CARRIES, "expect OpCode == %#x length == %u data == %u from=%u",
		     service_of((enum qp_type)m->setting) |
			     wire_operation(r->op, !n, n + 1 == r->count),
		     wr_fetches(r->op) ? 0 : packet_length(r, n), r->data, n * MTU);
		if (r->op == IBV_WR_RDMA_READ)
			want(m, RULE_WIRE_CARRIES, "expect DMALen == %u", r->length - n * MTU);
	}
}

static void respond(struct model *m, const struct message *r, unsigned n, unsigned from)
{
	say(m, "send %s PSN=%#x length=%u data=%u from=%u", response_kind(r, n, from),
	    PSN(r->psn + n), packet_length(r, n), r->data, n * MTU);
}

static void expect_held_done(struct model *m, enum rule_id rule)
{
	for (size_t i = 0; i < m->held_count; i++)
		want(m, rule, "poll send status == SUCCESS id == %u", m->held[i].id);
	m->held_count = 0;
}

void release_held(struct model *m)
{
	if (m->held_count)
		say(m, "send ack PSN=%#x", PSN(m->sq_psn - 1));
	expect_held_done(m, RULE_WIRE_COMPLETES);
}

static void answer(struct model *m, const struct message *r, unsigned from, enum rule_id rule)
{
	if (wr_is_atomic(r->op))
		say(m, "send atomic-ack PSN=%#x OrigRemDt=%#" PRIx64, r->psn, FETCHED);
	else if (!wr_fetches(r->op) && m->setting == SETTING_RC)
		say(m, "send ack PSN=%#x", PSN(r->psn + r->count - 1));
	for (unsigned n = from; r->op == IBV_WR_RDMA_READ && n < r->count; n++)
		respond(m, r, n, from);
	expect_held_done(m, rule);
	want(m, rule, "poll send status == SUCCESS id == %u", r->id);
	if (wr_is_atomic(r->op))
		want(m, RULE_WIRE_SUCCESS, "memory at=%u bytes == %s within=0", r->at,
		     word_bytes(m, FETCHED));
	else if (wr_fetches(r->op) && r->length)
		want(m, RULE_WIRE_SUCCESS, "memory at=%u length=%u data == %u within=0", r->at,
		     r->length, r->data);
}

/*
 * Only a later request's ACK must make the device ask for a lost response at once. After a gap in
 * the responses themselves it may wait for its timer, and this QP has none.
 */
static void lose_response(struct model *m, const struct message *r, unsigned n)
{
	const struct message next = { IBV_WR_RDMA_WRITE, m->sq_psn, .count = 1, .id = ++m->posts };

	m->sq_psn = PSN(next.psn + 1);
	say(m, "post write");
	want(m, RULE_WIRE_PIPELINES, "expect write-only PSN == %#x", next.psn);
	for (unsigned before = 0; before < n; before++)
		respond(m, r, before, 0);
	say(m, "send ack PSN=%#x", next.psn);
	expect_packets(m, r, n, RULE_WIRE_RESENDS);
	want(m, RULE_WIRE_PIPELINES, "expect write-only PSN == %#x", next.psn);
	answer(m, r, n, RULE_WIRE_RESENDS);
	answer(m, &next, 0, RULE_WIRE_RESENDS);
}

static void lose(struct model *m, const struct message *r, unsigned place)
{
	unsigned n = place % r->count;

	if (wr_fetches(r->op) && (n || place / r->count % 2)) {
		lose_response(m, r, n);
		return;
	}
	say(m, "send nak-sequence PSN=%#x", PSN(r->psn + n));
	expect_packets(m, r, n, RULE_WIRE_RESENDS);
	answer(m, r, n, RULE_WIRE_RESENDS);
}

static void refuse(struct model *m, const struct message *r, uint8_t detail)
{
	static const char *const naks[][2] = { { "request", "REM_INV_REQ_ERR" },
					       { "access", "REM_ACCESS_ERR" },
					       { "operation", "REM_OP_ERR" } };

	say(m, "send nak-%s PSN=%#x", naks[detail % COUNT(naks)][0], r->psn);
	expect_held_done(m, RULE_WIRE_COMPLETES);
	want(m, RULE_WIRE_NAK_FAILS, "poll send status == %s id == %u",
	     naks[detail % COUNT(naks)][1], r->id);
	expect_error_state(m, RULE_ERROR_STATE);
}

/* The device may pass it over, ask again or fail the request. */
static void answer_wrongly(struct model *m, const struct message *r)
{
	say(m, "send ack PSN=%#x", PSN(r->psn + r->count - wr_fetches(r->op)));
	want(m, RULE_WIRE_SUCCESS, "poll send none status == SUCCESS id == %u within=0", r->id);
	m->blind = true;
}

static enum mishap mishap_for(const struct model *m, const struct message *r, uint8_t chosen)
{
	enum mishap mishap = m->setting == SETTING_RC ? chosen % MISHAPS : NONE;

	if ((mishap == HELD && (wr_fetches(r->op) || m->held_count == MAX_HELD)) ||
	    (mishap == NOT_READY && wr_access(r->op)))
		return NONE;
	return mishap;
}

void take_post(struct model *m, const struct wire_step *step)
{
	static const char *const names[] = { "post",	  "held",      "lost",	      "not-ready",
					     "stale-ack", "fatal-nak", "wrong-answer" };
	static const enum rule_id rules[] = {
		[NONE] = RULE_WIRE_COMPLETES,
		[NOT_READY] = RULE_WIRE_RNR_WAIT,
		[STALE_ACK] = RULE_WIRE_STALE_ANSWER,
	};
	struct message r = message_for(m, step, m->sq_psn);
	enum mishap mishap = mishap_for(m, &r, step->mishap);

	label(m, m->state == IBV_QPS_ERR ? "post-in-err" : names[mishap]);
	if (m->state == IBV_QPS_SQD)
		say(m, "modify %s", qp_state_name(m->state = IBV_QPS_RTS));
	r.id = ++m->posts;
	say(m, "post %s%s", opcode_name(r.op),
	    r.length ? arena_printf(m->arena, " at=%u length=%u data=%u", r.at, r.length,
				    wr_fetches(r.op) ? WRONG_DATA : r.data)
		     : "");
	want(m, RULE_POST_ACCEPTED, "expect result == accepted");
	if (m->state == IBV_QPS_ERR) {
		want(m, RULE_FLUSH_LATE_SEND, "poll send status == WR_FLUSH_ERR id == %u", r.id);
		return;
	}
	m->sq_psn = PSN(r.psn + r.count);
	expect_packets(m, &r, 0, RULE_WIRE_CARRIES);
	if (m->blind)
		say(m, "barrier");
	if (mishap == NOT_READY) {
		m->told_to_wait = true;
		say(m, "send rnr-nak PSN=%#x", r.psn);
		expect_packets(m, &r, 0, RULE_WIRE_RNR_WAIT);
	} else if (mishap == STALE_ACK) {
		say(m, "send ack PSN=%#x",
		    PSN((m->held_count ? m->held[0].psn : r.psn) - 1 - step->place % 4));
		want(m, RULE_WIRE_STALE_ANSWER, "poll send none within=0");
	}
	if (mishap == HELD)
		m->held[m->held_count++] = r;
	else if (mishap == LOST)
		lose(m, &r, step->place);
	else if (mishap == FATAL_NAK)
		refuse(m, &r, step->detail);
	else if (mishap == WRONG_ANSWER)
		answer_wrongly(m, &r);
	else
		answer(m, &r, 0, rules[mishap]);
}
