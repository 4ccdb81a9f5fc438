#include "conformance/check/wire/wire.h"

#include "conformance/check/clock.h"
#include "conformance/check/verbs/attribution.h"
#include "conformance/check/verbs/capture.h"
#include "conformance/check/verbs/fixture.h"
#include "conformance/check/verbs/transcript.h"
#include "conformance/check/verbs/wait.h"
#include "conformance/check/wire/history.h"
#include "conformance/check/wire/peer.h"

#include <endian.h>
#include <errno.h>

/* Each wire of a run has a number of its own, so a late packet of an earlier case is known. */
#define FIRST_PEER_QP 0x5a0001
#define MAX_READS 256	 /* at a time, so that a flood cannot hang a case */
#define MAX_PACKETS 8192 /* in a case */
#define BARRIER_TRIPS 2
#define BARRIERS_IN_VAIN 4
#define BARRIERS_IN_VAIN_ON_HARDWARE 100 /* which may be holding one QP to a low rate */
#define P_KEY_PARTITION 0x7fff

struct wires {
	struct wire *newest, *barrier;
	struct request *barrier_write;
	struct packet *spare;
	unsigned packets;
};

static struct wires *wires_of(struct check *c)
{
	static const char key;

	return check_state(c, &key, sizeof(struct wires));
}

/* A script on InfiniBand may have a CM's connection, and still no wire. */
static struct wire_port *port_of(struct check *c)
{
	if (!check_target(c)->wire)
		skip_at(c, check_target(c)->no_wire);
	return check_target(c)->wire;
}

static void note(struct wire *w, enum wire_event_kind kind, const struct packet *p)
{
	if (w->unseen)
		return;
	step(w->c, "%s: %s, PSN %#x, %zu bytes (frame %llu)", kind == WIRE_SENT ? "wire" : "local",
	     packet_name(w->c, p), p->is.bth.PSN, p->is.sent_len,
	     (unsigned long long)p->frame.number);
	history_add(w->c, (struct wire_event){ kind, p->frame.us, p->frame.length, p->frame.number,
					       p->frame.bytes, .kept = p->frame.length });
}

const struct packet *wire_send_encoded(struct wire *w, struct packet *p)
{
	struct wire_port *port = port_of(w->c);
	struct problem problem;
	int err;

	p->frame.hostile = check_case(w->c)->allow >= ALLOW_DISRUPT && !w->unseen;
	p->frame.barrier = w->unseen;
	err = port->ops->send(port, &p->frame, &problem);
	if (err == -EPERM)
		broken(w->c, "%s", problem.text);
	if (err)
		skip(w->c, err == -EACCES ? OBSTACLE_NOT_ALLOWED : OBSTACLE_BLOCKED, "%s",
		     problem.text);
	note(w, WIRE_SENT, p);
	transcript_frame(w->qp, ENTRY_SENT, p->frame.bytes, p->frame.length, p->frame.us);
	check_progress(w->c, "%s", check_variant(w->c));
	return p;
}

const struct packet *wire_send(struct wire *w, const struct ibc_packet *headers)
{
	return wire_send_encoded(w, wire_encode(w, headers));
}

static void judge(struct wire *w, const struct ibc_packet *p)
{
	struct check *c = w->c;

	check_background(c, true);
	expect_well_formed(c, p);
	expect(c, RULE_WIRE_ADDRESS, !memcmp(&p->grh.SGID, &w->link->device, sizeof(p->grh.SGID)),
	       "SGID", "the QP's GID", "another");
	expect(c, RULE_WIRE_ADDRESS, !memcmp(&p->grh.DGID, &w->link->ours, sizeof(p->grh.DGID)),
	       "DGID", "that of its path", "another");
	if (w->qp)
		expect_equal(c, RULE_WIRE_ADDRESS, "P_Key", w->p_key & P_KEY_PARTITION,
			     p->bth.P_Key & P_KEY_PARTITION);
	check_background(c, false);
}

/* Returns whether it keeps the packet. A CNP may come whenever a switch has marked one of ours. */
static bool take_in(struct check *c, struct packet *p)
{
	struct wire *w = wires_of(c)->newest;
	uint32_t to;

	if (ibc_frame_decode(&p->is, IBC_LINK_ETHERNET, p->frame.bytes, p->frame.length) ||
	    p->is.tunnels || p->is.captured < p->is.icrc_offset + IBC_ICRC_SIZE)
		return false;
	to = p->is.bth.DestQP;
	while (w && w->peer->facts.qp_num != to)
		w = w->older;
	if (!w &&
	    (to == 1 || !wires_of(c)->newest || to - FIRST_PEER_QP < check_target(c)->wire->peers))
		return false;
	if (++wires_of(c)->packets > MAX_PACKETS)
		inconclusive(c, "the device sent more than %d packets", MAX_PACKETS);
	note(w ? w : wires_of(c)->newest, WIRE_HEARD, p);
	if (!w) {
		expect(c, RULE_WIRE_ADDRESS, false, "DestQP", "that of its path", "%#x", to);
	} else if (p->is.bth.OpCode == IBC_OP_ROCE_CNP) {
		w->cnp = p;
	} else {
		if (!w->unseen)
			judge(w, &p->is);
		*w->end_of_heard = p;
		w->end_of_heard = &p->next;
	}
	return true;
}

static bool read_one(struct check *c)
{
	struct wire_port *port = port_of(c);
	struct wires *wires = wires_of(c);
	struct problem problem;
	int err;

	if (!wires->spare)
		wires->spare = check_alloc(c, sizeof(struct packet));
	err = port->ops->receive(port, &wires->spare->frame, &problem);
	if (err == -ENOBUFS)
		check_start_over(c, 0, problem.text);
	if (err && err != -EAGAIN)
		inconclusive_for(c, OBSTACLE_BLOCKED, "%s", problem.text);
	if (!err && take_in(c, wires->spare))
		wires->spare = NULL;
	return !err;
}

const struct packet *wire_poll(struct wire *w)
{
	struct packet *p;

	for (int i = 0; i < MAX_READS && !w->heard && read_one(w->c); i++)
		continue;
	p = w->heard;
	if (p && !(w->heard = p->next))
		w->end_of_heard = &w->heard;
	if (p)
		history_look_at(w->c, p->frame.bytes);
	transcript_frame(w->qp, ENTRY_HEARD, p ? p->frame.bytes : NULL, p ? p->frame.length : 0,
			 p ? p->frame.us : 0);
	return p;
}

void wire_put_back(struct wire *w, const struct packet *p)
{
	struct packet *copy = arena_copy(check_arena(w->c), p, sizeof(*p));

	copy->next = w->heard;
	if (!w->heard)
		w->end_of_heard = &copy->next;
	w->heard = copy;
}

static const struct packet *await(struct wire *w, struct wait wait)
{
	const struct packet *p;

	while (!wait_over(&wait, (p = wire_poll(w))))
		continue;
	return p;
}

const struct packet *wire_await(struct wire *w, enum rule_id rule)
{
	return await(w, wait_for(w->peer, rule, PROMPT));
}

const struct packet *wire_await_for(struct wire *w, uint64_t us)
{
	struct wait wait = wait_a_while(w->peer);

	wait.limit_us = us;
	return await(w, wait);
}

const struct packet *wire_expect(struct wire *w, enum rule_id rule, const char *expected)
{
	const struct packet *p = wire_await(w, rule);

	if (p)
		return p;
	expect_outcome(w->c, rule, false, "packet", expected, "none");
	give_up(w->c);
}

static struct wire *add_wire(struct check *c, enum qp_type type, uint32_t qp_num)
{
	const struct verbs_end *end = &verbs_port(c)->local;
	struct wire *w = check_alloc(c, sizeof(*w));
	__be16 p_key = htobe16(IBC_DEFAULT_P_KEY);

	ibv_query_pkey(end->context, end->port_num, end->pkey_index, &p_key);
	*w = (struct wire){ c, check_target(c)->wire->link, .p_key = be16toh(p_key),
			    .end_of_heard = &w->heard, .older = wires_of(c)->newest };
	w->peer = peer_create(c, type, qp_num, &w->link->ours);
	return wires_of(c)->newest = w;
}

static struct wire *connect_qp(struct qp *qp)
{
	struct wire_port *port = port_of(qp->c);
	struct wire *w = add_wire(qp->c, qp->type, FIRST_PEER_QP + port->peers++);

	w->qp = qp;
	qp_introduce(qp, w->peer);
	/* Whether the port reaches itself, or a --peer, has no bearing on this. */
	qp->plan.ah_attr.grh.dgid = w->peer->end->gid.gid;
	return w;
}

struct wire *wire_move(struct wire *w, enum ibv_qp_state to)
{
	enum ibv_qp_state from = w->qp->held.qp_state;

	if (from < IBV_QPS_RTR || from == IBV_QPS_ERR || to < IBV_QPS_RTS)
		w->settled = w->psn = w->qp->plan.rq_psn;
	qp_move(w->qp, to);
	return w;
}

static struct wire *barrier_wire(struct check *c)
{
	struct wires *wires = wires_of(c);

	if (!wires->barrier) {
		struct wire *w = connect_qp(qp_create(c, QP_RC, NULL));

		w->unseen = true;
		w->qp->name = "barrier";
		wires->barrier_write = wr_send(w->peer, IBV_WR_RDMA_WRITE, sizeof(uint64_t));
		wires->barrier = wire_move(w, IBV_QPS_RTR);
	}
	return wires->barrier;
}

/* Any answer will do. */
static bool round_trip(struct check *c)
{
	struct wire *w = barrier_wire(c);
	const struct request *r = wires_of(c)->barrier_write;
	struct ibc_packet write = wire_packet(w, IBC_OP_WRITE_ONLY, w->psn++);
	const struct packet *p;

	write.bth.A = 1;
	write.reth = (struct ibc_RETH){ r->remote.address, r->send.wr.rdma.rkey, r->local.length };
	write.payload = r->local.original;
	write.payload_len = r->local.length;
	wire_send(w, &write);
	for (int i = 0; i < MAX_READS && (p = wire_await(w, RULE_WIRE_ALIVE)); i++)
		if (!packet_is_ack(p) || p->is.bth.PSN != PSN(write.bth.PSN - 1))
			return true;
	return false;
}

void wire_barrier(struct wire *w)
{
	for (int i = 0; i < BARRIER_TRIPS; i++)
		if (!round_trip(w->c))
			inconclusive_for(w->c, OBSTACLE_BLOCKED,
					 "a write to a QP of its own, as a barrier, got no answer");
	history_add(w->c, (struct wire_event){ .kind = WIRE_BARRIER });
	step(w->c, "wire: barrier");
	transcript_frame(w->qp, ENTRY_BARRIER, NULL, 0, 0);
}

bool wire_await_that(struct wire *w, bool (*happened)(void *arg), void *arg)
{
	int most = provider_is_software(w->peer->end->provider) ? BARRIERS_IN_VAIN
								: BARRIERS_IN_VAIN_ON_HARDWARE;

	for (int barriers = 0;; barriers++) {
		struct wait wait = wait_a_while(w->peer);
		bool has;

		while (!wait_over(&wait, has = happened(arg)))
			continue;
		if (has || barriers == most)
			return has;
		wire_barrier(w);
	}
}

const struct packet *wire_poll_news(struct wire *w)
{
	const struct packet *p;

	do
		p = wire_poll(w);
	while (p && packet_is_ack(p) && ibc_psn_distance(w->settled, p->is.bth.PSN) < 0);
	return p;
}

bool wire_expect_silence(struct wire *w, enum rule_id rule)
{
	const struct packet *p;

	wire_barrier(w);
	p = wire_poll_news(w);
	return expect_outcome(w->c, rule, !p, "packet", "none", p ? packet_name(w->c, p) : "none");
}

void wire_in_time(struct wire *w, uint64_t since_us, uint64_t limit_us)
{
	if (clock_us() - since_us >= limit_us)
		check_start_over(w->c, 0, "this machine was too slow for the device's timer");
}

static void try_path(struct check *c)
{
	if (round_trip(c))
		check_target(c)->wire->path = WIRE_WORKS;
}

/* Once in a run, unseen, so that a link which carries no RoCE accuses no device. */
static void need_wire(struct check *c)
{
	struct target *target = check_target(c);
	struct wire_port *port = port_of(c);
	struct verbs_port *verbs = verbs_port(c);

	if (port->path == WIRE_UNTRIED) {
		bool was_probing = verbs->probing;

		port->path = WIRE_DEAD;
		verbs->probing = true;
		if (!port->ops->join(port, &port->why_dead)) {
			problem_set(&port->why_dead, 0,
				    "the port answers neighbour discovery but not an RDMA write: "
				    "is UDP port 4791 filtered?");
			check_run(&(struct case_def){ "probe", "", .run = try_path }, target, NULL,
				  NULL);
		}
		verbs->probing = was_probing;
	}
	if (port->path == WIRE_DEAD)
		skip(c, OBSTACLE_BLOCKED, "--wire: %s", port->why_dead.text);
}

struct wire *wire_open(struct check *c, enum qp_type type, const struct qp_options *options)
{
	struct qp *qp;

	need_wire(c);
	qp = qp_create(c, type, options);
	history_follow(qp);
	return connect_qp(qp);
}

struct wire *wire_connect(struct check *c, enum qp_type type)
{
	return wire_move(wire_open(c, type, NULL), IBV_QPS_RTS);
}

void wire_close(struct wire *w)
{
	struct wire **link = &wires_of(w->c)->newest;
	bool alone = true;

	qp_destroy(w->qp);
	while (*link) {
		if (*link == w) {
			*link = w->older;
		} else {
			alone &= (*link)->unseen;
			link = &(*link)->older;
		}
	}
	if (alone)
		history_forget(w->c);
}

struct wire *wire_gsi(struct check *c)
{
	need_wire(c);
	return add_wire(c, QP_UD, 1);
}
