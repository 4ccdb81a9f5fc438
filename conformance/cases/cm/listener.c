/* The device listens, and we connect. */
#include "conformance/check/cm/ways.h"

#include <errno.h>
#include <stdio.h>

#define BRIEF 14 /* 67 ms */
#define MAX_RETRIES 15

/* Linux takes 4.096 us for 4, and a timer may fire a tick early. */
#define AT_LEAST(code) (CM_TIME_US(code) * 3 / 4)

static void accepts(struct check *c)
{
	struct cm *cm = cm_listening(c);

	cm_established(DRAFT(cm, REQ), RULE_CM_CONNECTS);
	cm_do(cm, CM_TRAFFIC);
}

static void extremes(struct check *c)
{
	struct cm_message *req = DRAFT(cm_listening(c), REQ);

	cm_with(req, IBC_FIELD(REQ, StartingPSN), QP_PSN_MAX);
	cm_with(req, IBC_FIELD(REQ, RetryCount), 0);
	cm_with(req, IBC_FIELD(REQ, RNRRetryCount), 7);
	cm_with(req, IBC_FIELD(REQ, PathPacketPayloadMTU), IBV_MTU_256);
	cm_with(req, IBC_FIELD(REQ, PrimaryFlowLabel), 0xfffff);
	cm_established(cm_with(req, IBC_FIELD(REQ, SRQ), 1), RULE_CM_CONNECTS);
	cm_do(req->cm, CM_TRAFFIC);
}

static struct cm *asked(struct check *c)
{
	struct cm *cm = cm_listening(c);

	SEND(cm, REQ);
	EXPECT_EVENT(cm, RULE_CM_CONNECTS, CONNECT_REQUEST);
	return cm;
}

static void rejects(struct check *c)
{
	struct cm *cm = asked(c);

	cm_do(cm, CM_REJECT);
	cm_expect_rej(cm, RULE_CM_REJECTS, REJ_CONSUMER, ABOUT_REQ);
}

static void no_listener(struct check *c)
{
	SEND(cm_of(c), REQ);
	cm_expect_rej(cm_of(c), RULE_CM_REJECTS, REJ_SERVICE_ID, ABOUT_REQ);
}

static const struct bad_req {
	const char *name;
	const struct ibc_field *field;
	uint64_t value;
	enum rule_id rule, rule_of_reason;
	enum cm_reason reason;
} bad_reqs[] = {
	{ "ip-major-version", IBC_FIELD(RDMAIPHeader, MajorVersion), 1, RULE_CM_IP_HEADER,
	  RULE_CM_IP_HEADER, REJ_CONSUMER },
	{ "ip-minor-version", IBC_FIELD(RDMAIPHeader, MinorVersion), 1, RULE_CM_IP_HEADER,
	  RULE_CM_IP_HEADER, REJ_CONSUMER },
	{ "ip-version", IBC_FIELD(RDMAIPHeader, IPVersion), 5, RULE_CM_IP_HEADER, RULE_CM_IP_HEADER,
	  REJ_CONSUMER },
	{ "service-type", IBC_FIELD(REQ, TransportServiceType), 3, RULE_CM_REJECTS,
	  RULE_CM_TELLS_PEER, REJ_SERVICE_TYPE },
	{ "class-version", IBC_FIELD(MADHeader, ClassVersion), 3, RULE_CM_TELLS_PEER,
	  RULE_CM_TELLS_PEER, REJ_CLASS_VERSION },
};

static void refuses(struct check *c)
{
	const struct bad_req *bad = check_case(c)->data;
	struct cm *cm;

	if (bad->rule == RULE_CM_IP_HEADER && check_target(c)->cm_by_mad)
		skip(c, OBSTACLE_NOT_APPLICABLE, "a connection between GIDs has no RDMA IP header");
	cm = cm_listening(c);
	cm_send(cm_with(DRAFT(cm, REQ), bad->field, bad->value));
	cm_expect_no_event(cm, RULE_CM_REJECTS);
	if (cm_expect_within(cm, bad->rule, IBC_LAYOUT(REJ), AT_ONCE_US))
		cm_expect_field(cm, bad->rule_of_reason, IBC_FIELD(REJ, Reason), bad->reason);
}

static void req_while_deciding(struct check *c)
{
	struct cm *cm = asked(c);

	cm_do(cm, CM_BARRIER);
	SEND(cm, REQ);
	cm_expect_no_event(cm, RULE_CM_DUPLICATE);
	if (cm_expect_within(cm, RULE_CM_ANSWERS_AGAIN, IBC_LAYOUT(MRA), AT_ONCE_US))
		cm_expect_field(cm, RULE_CM_ANSWERS_AGAIN, IBC_FIELD(MRA, MessageMRAed), ABOUT_REQ);
	cm_do(cm, CM_ACCEPT);
	EXPECT(cm, RULE_CM_DUPLICATE, REP);
}

static void rep_lost(struct check *c)
{
	struct cm *cm = cm_listening(c);

	cm_accepted(DRAFT(cm, REQ), RULE_CM_CONNECTS);
	SEND(cm, REQ);
	cm_expect_no_event(cm, RULE_CM_DUPLICATE);
	cm_expect_within(cm, RULE_CM_ANSWERS_AGAIN, IBC_LAYOUT(REP), AT_ONCE_US);
	SEND(cm, RTU);
	EXPECT_EVENT(cm, RULE_CM_DUPLICATE, ESTABLISHED);
}

static void repeated_when_established(struct check *c)
{
	struct cm *cm = cm_listening(c);

	cm_established(DRAFT(cm, REQ), RULE_CM_CONNECTS);
	cm_send(cm_draft(cm, check_case(c)->data));
	cm_expect_no_event(cm, RULE_CM_DUPLICATE);
	cm_expect_no(cm, RULE_CM_DUPLICATE, IBC_LAYOUT(REJ));
	cm_disconnected(DRAFT(cm, DREQ), RULE_CM_DUPLICATE);
}

static struct cm_message *impatient_req(struct check *c, unsigned timeout, unsigned retries)
{
	struct cm_message *req = DRAFT(cm_listening(c), REQ);

	cm_with(req, IBC_FIELD(REQ, LocalCMResponseTimeout), timeout);
	cm_with(req, IBC_FIELD(REQ, PrimaryLocalACKTimeout), BRIEF);
	return cm_with(req, IBC_FIELD(REQ, MaxCMRetries), retries);
}

static void rtu_lost(struct check *c)
{
	struct cm *cm = cm_of(c);

	cm_accepted(impatient_req(c, BRIEF + 1, MAX_RETRIES), RULE_CM_CONNECTS);
	EXPECT(cm, RULE_CM_RETRIES, REP);
	SEND(cm, RTU);
	cm_in_time(cm, MAX_RETRIES * AT_LEAST(BRIEF + 1));
	EXPECT_EVENT(cm, RULE_CM_RETRIES, ESTABLISHED);
}

static void rtu_never_comes(struct check *c)
{
	unsigned retries = (unsigned)check_case(c)->param;
	struct cm *cm = cm_of(c);

	cm_accepted(impatient_req(c, BRIEF, retries), RULE_CM_CONNECTS);
	for (unsigned n = 1; n <= retries; n++) {
		EXPECT(cm, RULE_CM_RETRIES, REP);
		cm_expect_not_before(cm, RULE_CM_TIMEOUT, n * AT_LEAST(BRIEF));
	}
	cm_expect_event(cm, RULE_CM_RETRIES, RDMA_CM_EVENT_UNREACHABLE, -ETIMEDOUT);
	cm_expect_no(cm, RULE_CM_RETRIES, IBC_LAYOUT(REP));
	if (!retries && cm_expect_within(cm, RULE_CM_TELLS_PEER, IBC_LAYOUT(REJ), AT_ONCE_US))
		cm_expect_field(cm, RULE_CM_TELLS_PEER, IBC_FIELD(REJ, Reason), REJ_TIMEOUT);
}

static void data_for_rtu(struct check *c)
{
	struct cm *cm = cm_listening(c);

	cm_accepted(DRAFT(cm, REQ), RULE_CM_CONNECTS);
	cm_do(cm, CM_TRAFFIC);
	cm_do(cm, CM_NOTIFY);
	EXPECT_EVENT(cm, RULE_CM_CONNECTS, ESTABLISHED);
	SEND(cm, RTU);
	cm_expect_no_event(cm, RULE_CM_DUPLICATE);
}

static void mra_for_rep(struct check *c)
{
	const unsigned timeout = 17, service = 18; /* 0.5 s and 1.1 s */
	struct cm *cm = cm_of(c);

	cm_accepted(impatient_req(c, timeout, 1), RULE_CM_CONNECTS);
	cm_send(cm_with(DRAFT(cm, MRA), IBC_FIELD(MRA, ServiceTimeout), service));
	cm_in_time(cm, AT_LEAST(timeout));
	if (cm_expect_within(cm, RULE_CM_RETRIES, IBC_LAYOUT(REP), 4 * CM_TIME_US(service)))
		cm_expect_not_before(cm, RULE_CM_TIMEOUT, AT_LEAST(service));
}

static void rej_for_rep(struct check *c)
{
	struct cm *cm = cm_listening(c);

	cm_accepted(DRAFT(cm, REQ), RULE_CM_CONNECTS);
	SEND(cm, REJ);
	cm_expect_event(cm, RULE_CM_HEEDS_REJ, RDMA_CM_EVENT_REJECTED, REJ_CONSUMER);
	SEND(cm, RTU);
	cm_expect_no_event(cm, RULE_CM_HEEDS_REJ);
}

/* We have not seen the REP, so only our GUID and our own ID tell which connection it is. */
static void we_give_up(struct check *c)
{
	struct cm *cm = cm_listening(c);
	struct cm_message *rej;

	cm_accepted(DRAFT(cm, REQ), RULE_CM_CONNECTS);
	rej = cm_with(DRAFT(cm, REJ), IBC_FIELD(REJ, RemoteCommID), 0);
	cm_with(rej, IBC_FIELD(REJ, MessageRejected), ABOUT_OTHER);
	cm_send(cm_with(rej, IBC_FIELD(REJ, Reason), REJ_TIMEOUT));
	cm_expect_event(cm, RULE_CM_HEEDS_REJ, RDMA_CM_EVENT_REJECTED, REJ_TIMEOUT);
}

static void stale(struct check *c)
{
	struct cm *cm = cm_listening(c);

	cm_established(DRAFT(cm, REQ), RULE_CM_CONNECTS);
	cm_do(cm, CM_RESTART);
	SEND(cm, REQ);
	cm_expect_rej(cm, RULE_CM_STALE, REJ_STALE, ABOUT_REQ);
	EXPECT(cm, RULE_CM_STALE, DREQ);
}

/* The DREQ's timer is the listener's own affair, so it is counted and not timed. */
static void drep_never_comes(struct check *c)
{
	const unsigned retries = 3, timeout = 16;
	struct cm *cm = cm_of(c);

	cm_accepted(impatient_req(c, timeout, retries), RULE_CM_CONNECTS);
	SEND(cm, RTU);
	cm_in_time(cm, retries * AT_LEAST(timeout));
	EXPECT_EVENT(cm, RULE_CM_CONNECTS, ESTABLISHED);
	cm_do(cm, CM_DRAIN);
	cm_do(cm, CM_DISCONNECT);
	for (unsigned n = 0; n <= retries; n++)
		EXPECT(cm, n ? RULE_CM_RETRIES : RULE_CM_DISCONNECTS, DREQ);
	cm_expect_event(cm, RULE_CM_RETRIES, RDMA_CM_EVENT_DISCONNECTED, -ETIMEDOUT);
	cm_expect_no(cm, RULE_CM_RETRIES, IBC_LAYOUT(DREQ));
	EXPECT_EVENT(cm, RULE_CM_DISCONNECTS, TIMEWAIT_EXIT);
}

#define LISTENER(id, ...) CM_CASE("cm/listener/" id, __VA_ARGS__)

LISTENER("accept", "REQ, REP and RTU connect a QP with the REQ's values", accepts)
LISTENER("accept-extremes", "So they do with values at the ends of their ranges", extremes)
LISTENER("reject", "rdma_reject sends a REJ with its private data", rejects)
LISTENER("no-service", "A REQ for a port with no listener gets a REJ that says so", no_listener)
LISTENER("repeated/req-undecided", "A REQ that comes again before the answer gets an MRA",
	 req_while_deciding)
LISTENER("repeated/req-established", "A late copy of the REQ leaves the connection as it is",
	 repeated_when_established, .data = IBC_LAYOUT(REQ))
LISTENER("repeated/rtu", "A second RTU leaves the connection as it is", repeated_when_established,
	 .data = IBC_LAYOUT(RTU))
LISTENER("lost/rep", "A REQ that comes again after the REP makes no second connection", rep_lost)
LISTENER("lost/rtu", "Without an RTU the REP comes again, and an RTU then establishes", rtu_lost)
LISTENER("lost/rtu-data", "Data and rdma_notify stand in for the RTU", data_for_rtu)
LISTENER("retries/rep-0", "With MaxCMRetries 0 the REP is sent once", rtu_never_comes)
LISTENER("retries/rep-4", "The REP is sent again MaxCMRetries times, a timeout apart",
	 rtu_never_comes, .param = 4)
LISTENER("retries/dreq", "The DREQ is sent again MaxCMRetries times, and then the connection ends",
	 drep_never_comes)
LISTENER("mra", "An MRA puts the REP's retry off for its service timeout", mra_for_rep)
LISTENER("rejected/rep", "A REJ for the REP ends the attempt", rej_for_rep)
LISTENER("rejected/timeout", "A REJ for a timeout finds its connection by GUID", we_give_up)
LISTENER("stale", "A new REQ from a connected QP gets a REJ, and the old connection a DREQ", stale)

CASES
{
	for (const struct bad_req *bad = bad_reqs; bad < bad_reqs + COUNT(bad_reqs); bad++) {
		char id[64], summary[96];

		snprintf(id, sizeof(id), "cm/listener/refuse/%s", bad->name);
		snprintf(summary, sizeof(summary), "A REQ with an unknown %s gets a REJ",
			 bad->field->name);
		case_add(&(struct case_def){ id, summary, refuses, HOSTILE, .data = bad,
					     .wire = true, .cm = true });
	}
}
