/* The messages that the device sends. */
#include "conformance/check/clock.h"
#include "conformance/check/cm/state.h"
#include "conformance/check/verbs/wait.h"
#include "conformance/check/wire/history.h"

#include <endian.h>
#include <inttypes.h>

#define CLASS_VERSION 2
#define BARRIER_IDS 0x40000000 /* flipped in our ID, and a count is added */

bool cm_outcome(struct cm *cm, enum rule_id rule, const char *field, const char *expected,
		const char *actual)
{
	bool holds = !strcmp(expected, actual);

	/* An adapter that drops all of QP 1's packets looks the same as a CM that is silent. */
	if (holds || strcmp(actual, "none") != 0 || cm_try_barrier(cm))
		blame(cm->c, COMPONENT_KERNEL);
	expect_outcome(cm->c, rule, holds, field, expected, actual);
	blame(cm->c, COMPONENT_ADAPTER);
	return holds;
}

bool cm_equal(struct cm *cm, enum rule_id rule, const char *field, uint64_t expected,
	      uint64_t actual)
{
	blame(cm->c, COMPONENT_KERNEL);
	expect_equal(cm->c, rule, field, expected, actual);
	blame(cm->c, COMPONENT_ADAPTER);
	return expected == actual;
}

static const struct ibc_layout *layout_of(const struct packet *p)
{
	const struct ibc_attribute *attribute = ibc_mad_shape(p->is.mad, IBC_MAD_SIZE).attribute;

	return attribute ? attribute->layout : IBC_LAYOUT(MADHeader);
}

void cm_listen_to_wire(struct cm *cm)
{
	for (const struct packet *p; (p = cm_poll(cm));) {
		if (!cm_equal(cm, RULE_CM_IDENTIFIES, "length", IBC_MAD_SIZE, p->is.mad_len) ||
		    !cm_equal(cm, RULE_CM_IDENTIFIES, "MgmtClass", IBC_CLASS_CM,
			      IBC_MAD_GET(MADHeader, MgmtClass, p->is.mad, IBC_MAD_SIZE)))
			continue;
		if (cm->heard_count == CM_QUEUE)
			inconclusive(cm->c, "the device sent more than %d CM messages unasked",
				     CM_QUEUE);
		step(cm->c, "local: %s", layout_of(p)->name);
		cm->heard[cm->heard_count++] = p;
	}
}

static const struct packet *take(struct cm *cm, size_t place)
{
	const struct packet *p = cm->heard[place];

	for (cm->heard_count--; place < cm->heard_count; place++)
		cm->heard[place] = cm->heard[place + 1];
	return p;
}

static bool take_answer_to(struct cm *cm, uint32_t id)
{
	cm_listen_to_wire(cm);
	for (size_t i = 0; i < cm->heard_count; i++) {
		if (IBC_MAD_GET(REJ, RemoteCommID, cm->heard[i]->is.mad, IBC_MAD_SIZE) == id) {
			history_was_barrier(cm->c, take(cm, i)->frame.bytes);
			return true;
		}
	}
	return false;
}

/* A REQ that every CM rejects. It is from a CA of its own, so that it makes nothing stale. */
bool cm_try_barrier(struct cm *cm)
{
	struct wait wait = wait_for(cm->w->peer, RULE_WIRE_ALIVE, PROMPT);
	uint32_t id = (cm->ids.ours ^ BARRIER_IDS) + ++cm->barriers;
	uint8_t *mad = DRAFT(cm, REQ)->mad;
	bool answered;

	IBC_MAD_SET(MADHeader, TransactionID, mad, IBC_MAD_SIZE, id);
	IBC_MAD_SET(REQ, LocalCommID, mad, IBC_MAD_SIZE, id);
	IBC_MAD_SET(REQ, LocalCAGUID, mad, IBC_MAD_SIZE, cm->guid + cm->barriers);
	IBC_MAD_SET(REQ, ServiceID, mad, IBC_MAD_SIZE, cm_service_of(cm->vacant[false]));
	step(cm->c, "wire: barrier, a REQ for a port with no listener");
	cm_transmit(cm, mad);
	while (!wait_over(&wait, answered = take_answer_to(cm, id)))
		continue;
	return answered;
}

void cm_barrier(struct cm *cm)
{
	if (!cm_try_barrier(cm))
		inconclusive_for(cm->c, OBSTACLE_BLOCKED,
				 "a REQ for a port with no listener, as a barrier, got no REJ");
}

static void expect_named(struct cm *cm, enum rule_id rule, const char *name, uint64_t value)
{
	const struct ibc_layout *layout = layout_of(cm->last);

	cm_equal(cm, rule, arena_printf(check_arena(cm->c), "%s.%s", layout->name, name), value,
		 cm_get(cm->last->is.mad,
			ibc_field_by_name(layout, name) ? layout : IBC_LAYOUT(MADHeader), name));
}

static void expect_bytes(struct cm *cm, enum rule_id rule, const char *name, const void *bytes,
			 size_t at, size_t length)
{
	cm_outcome(cm, rule,
		   arena_printf(check_arena(cm->c), "%s.%s", layout_of(cm->last)->name, name),
		   "as given", memcmp(bytes, cm->last->is.mad + at, length) ? "other" : "as given");
}

static void judge_header(struct cm *cm, const struct ibc_layout *layout)
{
	uint8_t reserved[IBC_MAD_SIZE], set = 0;

	expect_named(cm, RULE_CM_IDENTIFIES, "BaseVersion", 1);
	expect_named(cm, RULE_CM_IDENTIFIES, "ClassVersion", CLASS_VERSION);
	expect_named(cm, RULE_CM_IDENTIFIES, "Method", IBC_METHOD_SEND);
	ibc_mad_reserved(IBC_CLASS_CM, ibc_attribute_of(layout)->id, NULL, reserved);
	for (size_t i = 0; i < IBC_MAD_SIZE; i++)
		set |= cm->last->is.mad[i] & reserved[i];
	cm_equal(cm, RULE_CM_RESERVED,
		 arena_printf(check_arena(cm->c), "%s.reserved", layout->name), 0, set);
}

/* Each message starts with its sender's ID, but for a SIDR_REP, which has the requester's. */
static void judge_ids(struct cm *cm, uint16_t attribute)
{
	const uint8_t *mad = cm->last->is.mad;
	uint32_t first = IBC_MAD_GET(RTU, LocalCommID, mad, IBC_MAD_SIZE);
	uint64_t tid = IBC_MAD_GET(MADHeader, TransactionID, mad, IBC_MAD_SIZE);
	struct comm_ids ids = cm->ids;

	if (attribute == IBC_ATTR(REQ) || attribute == IBC_ATTR(SIDR_REQ)) {
		cm->ids.theirs = first;
		cm->tid = tid;
		return;
	}
	if (attribute == IBC_ATTR(DREQ)) {
		ids = cm->old_ids.theirs ? cm->old_ids : ids;
		cm->their_dreq_tid = tid;
		expect_named(cm, RULE_CM_IDENTIFIES, "RemoteQPN_EECN", cm->w->peer->facts.qp_num);
	} else {
		/* The kernel fills in the upper half of what a MAD port sends. */
		uint64_t kernels = cm->port ? ~(uint64_t)UINT32_MAX : 0;

		expect_named(cm, RULE_CM_IDENTIFIES, "TransactionID",
			     ((cm->tid + (attribute == IBC_ATTR(DREP))) & ~kernels) |
				     (tid & kernels));
	}
	if (attribute == IBC_ATTR(SIDR_REP))
		expect_named(cm, RULE_CM_IDENTIFIES, "RequestID", ids.ours);
	else if (cm->introduced || attribute != IBC_ATTR(REJ))
		expect_named(cm, RULE_CM_IDENTIFIES, "RemoteCommID", ids.ours);
	if (attribute == IBC_ATTR(REP) || (attribute == IBC_ATTR(MRA) && cm->listener))
		cm->ids.theirs = first;
	else if (attribute != IBC_ATTR(SIDR_REP) && attribute != IBC_ATTR(REJ))
		expect_named(cm, RULE_CM_IDENTIFIES, "LocalCommID", ids.theirs);
}

static void judge_private_data(struct cm *cm, const struct ibc_layout *layout)
{
	size_t at = cm_private_offset(cm, layout);
	uint8_t data[IBC_MAD_SIZE];

	cm_private_fill(cm, layout, data);
	expect_bytes(cm, RULE_CM_PARAMETERS, "PrivateData", data, at, IBC_MAD_SIZE - at);
}

static void judge_request(struct cm *cm, const struct ibc_layout *layout)
{
	const struct ibc_RDMAIPHeader header = cm_ip_header(cm, true);
	uint8_t bytes[IBC_SIZE(RDMAIPHeader)];

	expect_named(cm, RULE_CM_IP_HEADER, "ServiceID", cm_service_id(cm->id, OUR_PORT));
	ibc_RDMAIPHeader_encode(&header, bytes, sizeof(bytes), NULL);
	if (!cm->port)
		expect_bytes(cm, RULE_CM_IP_HEADER, "RDMAIPHeader", bytes,
			     (size_t)cm_offset(layout, IBC_LAYOUT(RDMAIPHeader)), sizeof(bytes));
	if (layout != IBC_LAYOUT(REQ))
		return;
	memcpy(cm->req, cm->last->is.mad, IBC_MAD_SIZE);
	expect_named(cm, RULE_CM_PARAMETERS, "RetryCount", APP_RETRIES);
	expect_named(cm, RULE_CM_PARAMETERS, "TransportServiceType", 0);
	expect_bytes(cm, RULE_CM_PARAMETERS, "PrimaryLocalPortGID", &cm->w->link->device,
		     FIRST_BIT(REQ, PrimaryLocalPortGID) / 8, sizeof(struct ibc_gid));
	expect_bytes(cm, RULE_CM_PARAMETERS, "PrimaryRemotePortGID", &cm->w->link->ours,
		     FIRST_BIT(REQ, PrimaryRemotePortGID) / 8, sizeof(struct ibc_gid));
}

/* What the application gave to rdma_connect, rdma_accept or rdma_reject. */
static void judge_contents(struct cm *cm, const struct ibc_layout *layout)
{
	const struct qp *qp = cm->w->qp;
	bool rep = layout == IBC_LAYOUT(REP);

	if (cm_offset(layout, IBC_LAYOUT(RDMAIPHeader)) > 0)
		judge_request(cm, layout);
	if (rep || layout == IBC_LAYOUT(REQ)) {
		expect_named(cm, RULE_CM_PARAMETERS, "LocalQPN", qp->facts.qp_num);
		expect_named(cm, RULE_CM_PARAMETERS, "ResponderResources", APP_RESOURCES);
		expect_named(cm, RULE_CM_PARAMETERS, "InitiatorDepth", APP_DEPTH);
		expect_named(cm, RULE_CM_PARAMETERS, "RNRRetryCount", APP_RNR_RETRIES);
	}
	if (rep)
		expect_named(cm, RULE_CM_QP_ATTRIBUTES, "StartingPSN", qp->plan.rq_psn);
	if (layout == IBC_LAYOUT(SIDR_REP) && !cm_get(cm->last->is.mad, layout, "Status")) {
		expect_named(cm, RULE_CM_PARAMETERS, "QPN", qp->facts.qp_num);
		expect_named(cm, RULE_CM_PARAMETERS, "Q_Key", RDMA_UDP_QKEY);
	}
	judge_private_data(cm, layout);
}

static bool has_timer(const struct ibc_layout *layout)
{
	return layout == IBC_LAYOUT(REQ) || layout == IBC_LAYOUT(REP) ||
	       layout == IBC_LAYOUT(DREQ) || layout == IBC_LAYOUT(SIDR_REQ);
}

static void judge(struct cm *cm, const struct packet *p)
{
	const struct ibc_layout *layout = layout_of(p);
	const struct packet *before = cm->last;

	cm->last = p;
	history_look_at(cm->c, p->frame.bytes);
	if (before && layout_of(before) == layout && has_timer(layout)) {
		expect_bytes(cm, RULE_CM_RETRIES, "retry", before->is.mad, 0, IBC_MAD_SIZE);
		return;
	}
	judge_header(cm, layout);
	judge_ids(cm, ibc_attribute_of(layout)->id);
	if (layout == cm->app_sends)
		judge_contents(cm, layout);
	if (has_timer(layout))
		cm->timed = p;
}

/* A stale connection brings a REJ and a DREQ, in either order. */
static const struct packet *take_next(struct cm *cm, const struct ibc_layout *wanted)
{
	cm_listen_to_wire(cm);
	for (size_t i = 0; i < cm->heard_count; i++) {
		const struct packet *p = cm->heard[i];
		const struct ibc_layout *layout = layout_of(p);
		bool retry = cm->timed && !memcmp(cm->timed->is.mad, p->is.mad, IBC_MAD_SIZE);

		if (layout == wanted ||
		    !(retry || layout == IBC_LAYOUT(MRA) ||
		      (layout == IBC_LAYOUT(DREQ) && wanted == IBC_LAYOUT(REJ))))
			return take(cm, i);
	}
	return NULL;
}

const struct packet *cm_expect_within(struct cm *cm, enum rule_id rule,
				      const struct ibc_layout *layout, uint64_t within_us)
{
	struct wait wait = wait_for(cm->w->peer, rule, within_us ? ON_TIMERS : PROMPT);
	const struct packet *p;

	transcript_cite(cm->c, rule);
	if (within_us) {
		transcript_add(cm->c, "expect %s within=%" PRIu64, layout->name, within_us);
		wait.limit_us = within_us;
	} else {
		transcript_add(cm->c, "expect %s", layout->name);
	}
	while (!wait_over(&wait, (p = take_next(cm, layout))))
		continue;
	/* It may be the device's host that stalled. */
	if (!p && cm_try_barrier(cm))
		p = take_next(cm, layout);
	if (!cm_outcome(cm, rule, "message", layout->name, p ? layout_of(p)->name : "none") || !p)
		return NULL;
	judge(cm, p);
	return p;
}

void cm_expect(struct cm *cm, enum rule_id rule, const struct ibc_layout *layout)
{
	if (!cm_expect_within(cm, rule, layout, 0))
		give_up(cm->c);
}

void cm_expect_no(struct cm *cm, enum rule_id rule, const struct ibc_layout *layout)
{
	bool came = false;

	transcript_cite(cm->c, rule);
	transcript_add(cm->c, "expect none %s", layout->name);
	cm_barrier(cm);
	for (size_t i = 0; i < cm->heard_count; i++)
		came |= layout_of(cm->heard[i]) == layout;
	cm_outcome(cm, rule, "message", "none", came ? layout->name : "none");
}

void cm_expect_field(struct cm *cm, enum rule_id rule, const struct ibc_field *field,
		     uint64_t value)
{
	transcript_cite(cm->c, rule);
	transcript_add(cm->c, "expect %s == %" PRIu64, field->name, value);
	expect_named(cm, rule, field->name, value);
}

void cm_expect_not_before(struct cm *cm, enum rule_id rule, uint64_t us)
{
	uint64_t at = cm->last->frame.us, took = at > cm->called_us ? at - cm->called_us : 0;

	transcript_cite(cm->c, rule);
	transcript_add(cm->c, "expect after >= %" PRIu64, us);
	blame(cm->c, COMPONENT_KERNEL);
	expect(cm->c, rule, took >= us, "after",
	       arena_printf(check_arena(cm->c), "at least %" PRIu64 " us", us), "%" PRIu64 " us",
	       took);
	blame(cm->c, COMPONENT_ADAPTER);
}

uint64_t cm_called_us(const struct cm *cm)
{
	return cm->called_us;
}

void cm_in_time(struct cm *cm, uint64_t us)
{
	transcript_add(cm->c, "in-time %" PRIu64, us);
	cm_barrier(cm);
	wire_in_time(cm->w, cm->called_us, us);
}
