/* What the application is told. */
#include "conformance/check/cm/state.h"
#include "conformance/check/verbs/wait.h"

#include <errno.h>

const char *cm_event_name(enum rdma_cm_event_type type)
{
	const char *name = rdma_event_str(type), prefix[] = "RDMA_CM_EVENT_";

	return strncmp(name, prefix, strlen(prefix)) ? "unknown" : name + strlen(prefix);
}

/* An event with its own copy of the private data, so that none is left unacknowledged. */
static const struct rdma_cm_event *take_event(struct cm *cm, bool timewait_too)
{
	struct rdma_cm_event *event, *copy;

	cm_listen_to_wire(cm);
	if (rdma_get_cm_event(cm->channel, &event)) {
		if (errno != EAGAIN)
			broken(cm->c, "cannot get a CM event: %m");
		return NULL;
	}
	copy = arena_copy(check_arena(cm->c), event, sizeof(*event));
	if (event->param.conn.private_data)
		copy->param.conn.private_data =
			arena_copy(check_arena(cm->c), event->param.conn.private_data,
				   event->param.conn.private_data_len);
	rdma_ack_cm_event(event);
	step(cm->c, "local: event %s, status %d", cm_event_name(copy->event), copy->status);
	if (copy->event == RDMA_CM_EVENT_CONNECT_REQUEST)
		cm_adopt(cm, copy->id);
	return timewait_too || copy->event != RDMA_CM_EVENT_TIMEWAIT_EXIT ? copy
									  : take_event(cm, false);
}

const struct rdma_cm_event *cm_await_event(struct cm *cm, enum rule_id rule, bool timewait_too)
{
	struct wait wait = wait_for(cm->w->peer, rule, PROMPT);
	const struct rdma_cm_event *event;

	while (!wait_over(&wait, (event = take_event(cm, timewait_too))))
		continue;
	return event;
}

static void expect_given(struct cm *cm, const char *member, const char *field, uint64_t actual)
{
	cm_equal(cm, RULE_CM_PARAMETERS, member, cm_get(cm->offer.mad, cm->offer.layout, field),
		 actual);
}

static void expect_private_data(struct cm *cm, const struct cm_message *m,
				const struct rdma_conn_param *param)
{
	size_t at = cm_private_offset(cm, m->layout);

	if (cm_equal(cm, RULE_CM_PARAMETERS, "private_data_len", IBC_MAD_SIZE - at,
		     param->private_data_len))
		cm_outcome(cm, RULE_CM_PARAMETERS, "private_data", "as sent",
			   memcmp(param->private_data, m->mad + at, IBC_MAD_SIZE - at) ? "other"
										       : "as sent");
}

static void judge(struct cm *cm, const struct rdma_cm_event *event)
{
	const struct rdma_conn_param *conn = &event->param.conn;
	const struct ibc_layout *layout = cm->offer.layout;

	if (event->event == RDMA_CM_EVENT_REJECTED && cm->refusal.layout)
		expect_private_data(cm, &cm->refusal, conn);
	if (event->event == RDMA_CM_EVENT_ESTABLISHED && layout == IBC_LAYOUT(SIDR_REP)) {
		expect_given(cm, "qp_num", "QPN", event->param.ud.qp_num);
		expect_given(cm, "qkey", "Q_Key", event->param.ud.qkey);
	} else if (!layout || (event->event != RDMA_CM_EVENT_CONNECT_REQUEST &&
			       event->event != RDMA_CM_EVENT_CONNECT_RESPONSE)) {
		return;
	}
	expect_private_data(cm, &cm->offer, conn);
	if (layout == IBC_LAYOUT(REQ))
		expect_given(cm, "retry_count", "RetryCount", conn->retry_count);
	if (layout == IBC_LAYOUT(REQ) || layout == IBC_LAYOUT(REP)) {
		expect_given(cm, "qp_num", "LocalQPN", conn->qp_num);
		expect_given(cm, "responder_resources", "InitiatorDepth",
			     conn->responder_resources);
		expect_given(cm, "initiator_depth", "ResponderResources", conn->initiator_depth);
		expect_given(cm, "rnr_retry_count", "RNRRetryCount", conn->rnr_retry_count);
		expect_given(cm, "srq", "SRQ", conn->srq);
	}
}

void cm_expect_event(struct cm *cm, enum rule_id rule, enum rdma_cm_event_type type, int status)
{
	const struct rdma_cm_event *event;

	transcript_cite(cm->c, rule);
	transcript_add(cm->c, status ? "event %s status=%d" : "event %s", cm_event_name(type),
		       status);
	event = cm_await_event(cm, rule, type == RDMA_CM_EVENT_TIMEWAIT_EXIT);
	if (!cm_outcome(cm, rule, "event", cm_event_name(type),
			event ? cm_event_name(event->event) : "none") ||
	    !event)
		give_up(cm->c);
	cm_outcome(cm, rule, "status", arena_printf(check_arena(cm->c), "%d", status),
		   arena_printf(check_arena(cm->c), "%d", event->status));
	judge(cm, event);
}

void cm_expect_no_event(struct cm *cm, enum rule_id rule)
{
	struct wait wait = wait_a_while(cm->w->peer);
	const struct rdma_cm_event *event;

	transcript_cite(cm->c, rule);
	transcript_add(cm->c, "event none");
	cm_barrier(cm);
	while (!wait_over(&wait, (event = take_event(cm, false))))
		continue;
	if (!cm_outcome(cm, rule, "event", "none", event ? cm_event_name(event->event) : "none"))
		give_up(cm->c);
}
