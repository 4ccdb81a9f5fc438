/* What carries our CM's messages: the wire peer on RoCE, or the peer's MAD port on InfiniBand. */
#include "conformance/check/clock.h"
#include "conformance/check/cm/state.h"
#include "conformance/check/mad/port.h"

#include <errno.h>

static void give_back(void *port)
{
	struct mad_port *peer = port;

	peer->ops->release(peer, NULL, 0);
}

/* Linux's CM takes the class on every port, but leaves alone a device on which it is taken. */
static void take_class(struct check *c, struct mad_port *peer)
{
	const struct mad_class *class = mad_class_find(IBC_CLASS_CM);
	int err;

	defer(c, give_back, peer);
	err = peer->ops->listen(peer, class);
	if (err == -EBUSY && !peer->ops->load_cm(peer, false)) {
		err = peer->ops->listen(peer, class);
		err = err ? err : peer->ops->load_cm(peer, true);
	}
	if (err)
		skip(c, OBSTACLE_BLOCKED, "the peer's port cannot hear the CM: %s", strerror(-err));
}

/* Our end of the connection is a real QP, since nothing else can send its packets. */
static struct wire *real_pair(struct check *c, const struct mad_facts *peer)
{
	struct wire_link *link = check_alloc(c, sizeof(*link));
	struct wire *w = check_alloc(c, sizeof(*w));
	struct qp *qp = qp_pair(c, QP_RC, NULL);

	*link = (struct wire_link){ .device = check_target(c)->mad->facts.gid, .ours = peer->gid };
	*w = (struct wire){ c, link, qp, qp->partner, peer->p_keys[0], .end_of_heard = &w->heard };
	return w;
}

void cm_carrier_open(struct cm *cm)
{
	struct target *target = check_target(cm->c);

	if (target->cm_by_mad) {
		cm->port = target->mad_peer;
		take_class(cm->c, cm->port);
		cm->w = real_pair(cm->c, &cm->port->facts);
	} else {
		cm->gsi = wire_gsi(cm->c);
		cm->w = wire_open(cm->c, QP_RC, NULL);
	}
}

static void transmit_mad(struct cm *cm, const uint8_t *mad)
{
	struct mad_incoming device = { .from = { cm->w->qp->end->port.lid, 1, IBC_GSI_Q_KEY,
						 .p_key = cm->w->p_key } };
	int err;

	memcpy(device.mad, mad, IBC_MAD_SIZE);
	err = cm->port->ops->answer(cm->port, &device, mad);
	if (err)
		skip(cm->c, OBSTACLE_BLOCKED, "cannot send that CM message: %s", strerror(-err));
}

void cm_transmit(struct cm *cm, const uint8_t *mad)
{
	struct ibc_packet p;

	if (cm->port) {
		transmit_mad(cm, mad);
		return;
	}
	p = wire_packet(cm->gsi, IBC_OP_SEND_ONLY, cm->gsi->psn++);
	p.mad = mad;
	p.mad_len = IBC_MAD_SIZE;
	wire_send(cm->gsi, &p);
}

/* A MAD's time is when we read it, which can only make a wait look longer. */
const struct packet *cm_poll(struct cm *cm)
{
	struct mad_incoming in;
	struct packet *p;

	if (!cm->port)
		return wire_poll(cm->gsi);
	if (!cm->port->ops->receive(cm->port, &in, 0))
		return NULL;
	p = check_alloc(cm->c, sizeof(*p));
	p->is.mad = memcpy(p->frame.bytes, in.mad, IBC_MAD_SIZE);
	p->is.mad_len = IBC_MAD_SIZE;
	p->frame.us = clock_us();
	return p;
}

void cm_expect_traffic(struct cm *cm)
{
	const struct ibv_qp_attr *device = &cm->w->qp->plan;
	struct qp *ours = cm->w->peer;

	if (!cm->port) {
		wire_expect_works(cm->w, RULE_WIRE_EXECUTES, IBV_WR_SEND, MESSAGE_BYTES);
		return;
	}
	ours->plan.rq_psn = device->sq_psn;
	ours->plan.sq_psn = device->rq_psn;
	ours->plan.path_mtu = device->path_mtu;
	qp_move(ours, IBV_QPS_RTS);
	expect_works(RULE_TRAFFIC, wr_message(ours));
}
