/* The device connects, and we listen. */
#include "conformance/check/cm/ways.h"

#define LONGEST_WAIT 22 /* 17 s. Linux waits 4.3 s and two packet lifetimes */

static void connects(struct check *c)
{
	cm_do(cm_connected(c), CM_TRAFFIC);
}

static void rejected(struct check *c)
{
	struct cm *cm = cm_connecting(c);

	cm_send(cm_with(DRAFT(cm, REJ), IBC_FIELD(REJ, Reason), REJ_SERVICE_ID));
	cm_expect_event(cm, RULE_CM_HEEDS_REJ, RDMA_CM_EVENT_REJECTED, REJ_SERVICE_ID);
	SEND(cm, REP);
	cm_expect_no_event(cm, RULE_CM_HEEDS_REJ);
}

/* As from a listener that has given up on the RTU. */
static void rejected_when_established(struct check *c)
{
	struct cm *cm = cm_connected(c);

	cm_send(cm_with(DRAFT(cm, REJ), IBC_FIELD(REJ, MessageRejected), ABOUT_OTHER));
	cm_expect_event(cm, RULE_CM_HEEDS_REJ, RDMA_CM_EVENT_REJECTED, REJ_CONSUMER);
}

static struct cm *answered(struct check *c)
{
	struct cm *cm = cm_connecting(c);

	SEND(cm, REP);
	EXPECT_EVENT(cm, RULE_CM_CONNECTS, CONNECT_RESPONSE);
	return cm;
}

static void rejects(struct check *c)
{
	struct cm *cm = answered(c);

	cm_do(cm, CM_REJECT);
	cm_expect_rej(cm, RULE_CM_REJECTS, REJ_CONSUMER, ABOUT_REP);
}

static void abandons(struct check *c)
{
	struct cm *cm = cm_connecting(c);

	cm_do(cm, CM_DESTROY);
	EXPECT(cm, RULE_CM_TELLS_PEER, REJ);
}

static void req_lost(struct check *c)
{
	struct cm *cm = cm_connecting(c);

	if (cm_expect_within(cm, RULE_CM_RETRIES, IBC_LAYOUT(REQ), CM_TIME_US(LONGEST_WAIT)))
		cm_replied(DRAFT(cm, REP), RULE_CM_RETRIES);
}

static void mra_first(struct check *c)
{
	struct cm *cm = cm_connecting(c);

	SEND(cm, MRA);
	SEND(cm, MRA);
	cm_expect_no_event(cm, RULE_CM_CONNECTS);
	cm_replied(DRAFT(cm, REP), RULE_CM_CONNECTS);
}

static void rep_while_deciding(struct check *c)
{
	struct cm *cm = answered(c);

	SEND(cm, REP);
	cm_expect_no_event(cm, RULE_CM_DUPLICATE);
	if (cm_expect_within(cm, RULE_CM_ANSWERS_AGAIN, IBC_LAYOUT(MRA), AT_ONCE_US))
		cm_expect_field(cm, RULE_CM_ANSWERS_AGAIN, IBC_FIELD(MRA, MessageMRAed), ABOUT_REP);
	cm_do(cm, CM_ESTABLISH);
	EXPECT(cm, RULE_CM_DUPLICATE, RTU);
}

static void rtu_lost(struct check *c)
{
	struct cm *cm = cm_connected(c);

	SEND(cm, REP);
	EXPECT(cm, RULE_CM_DUPLICATE, RTU);
	cm_expect_no_event(cm, RULE_CM_DUPLICATE);
}

static void rep_for_another(struct check *c)
{
	struct cm *cm = cm_connecting(c);

	cm_send(cm_flipped(DRAFT(cm, REP), FIRST_BIT(REP, RemoteCommID)));
	cm_expect_no_event(cm, RULE_CM_MISMATCH);
	cm_do(cm, CM_DRAIN);
	cm_replied(DRAFT(cm, REP), RULE_CM_MISMATCH);
}

static void stale(struct check *c)
{
	struct cm *cm = cm_connected(c);

	cm_do(cm, CM_RESTART);
	SEND(cm_connecting(c), REP);
	cm_expect_rej(cm, RULE_CM_STALE, REJ_STALE, ABOUT_REP);
	EXPECT(cm, RULE_CM_STALE, DREQ);
}

#define CONNECTOR(id, ...) CM_CASE("cm/connector/" id, __VA_ARGS__)

CONNECTOR("connect", "REQ, REP and RTU connect a QP with the REP's values", connects)
CONNECTOR("reject", "rdma_reject answers a REP with a REJ and its private data", rejects)
CONNECTOR("abandon", "Destroying the id while it waits sends a REJ", abandons)
CONNECTOR("rejected/req", "A REJ ends the attempt, and gives its reason and private data", rejected)
CONNECTOR("rejected/established", "A REJ after the RTU ends the connection",
	  rejected_when_established)
CONNECTOR("lost/req", "Without an answer the same REQ comes again", req_lost)
CONNECTOR("lost/rtu", "A REP that comes again after the RTU gets the RTU again", rtu_lost)
CONNECTOR("repeated/rep-undecided", "A REP that comes again before the answer gets an MRA",
	  rep_while_deciding)
CONNECTOR("mra", "A REP is still taken after an MRA and its copy", mra_first)
CONNECTOR("other-id", "A REP for another ID leaves the attempt as it is", rep_for_another)
CONNECTOR("stale", "A REP from a connected QP gets a REJ, and the old connection a DREQ", stale)
