/* Each message with all its reserved bits set, which must do what the plain one does. */
#include "conformance/check/cm/ways.h"

#define SPOILED(cm, L) cm_with_reserved(DRAFT(cm, L))

static void req(struct check *c)
{
	cm_established(SPOILED(cm_listening(c), REQ), RULE_CM_RESERVED);
	cm_do(cm_of(c), CM_TRAFFIC);
}

static void mra(struct check *c)
{
	struct cm *cm = cm_connecting(c);

	cm_send(SPOILED(cm, MRA));
	cm_replied(DRAFT(cm, REP), RULE_CM_RESERVED);
}

static void rej(struct check *c)
{
	cm_send(SPOILED(cm_connecting(c), REJ));
	cm_expect_event(cm_of(c), RULE_CM_RESERVED, RDMA_CM_EVENT_REJECTED, REJ_CONSUMER);
}

static void rep(struct check *c)
{
	cm_replied(SPOILED(cm_connecting(c), REP), RULE_CM_RESERVED);
	cm_do(cm_of(c), CM_TRAFFIC);
}

static void rtu(struct check *c)
{
	struct cm *cm = cm_listening(c);

	cm_accepted(DRAFT(cm, REQ), RULE_CM_CONNECTS);
	cm_send(SPOILED(cm, RTU));
	EXPECT_EVENT(cm, RULE_CM_RESERVED, ESTABLISHED);
}

static void dreq(struct check *c)
{
	cm_disconnected(SPOILED(cm_connected(c), DREQ), RULE_CM_RESERVED);
}

static void drep(struct check *c)
{
	struct cm *cm = cm_connected(c);

	cm_do(cm, CM_DISCONNECT);
	EXPECT(cm, RULE_CM_DISCONNECTS, DREQ);
	cm_send(SPOILED(cm, DREP));
	EXPECT_EVENT(cm, RULE_CM_RESERVED, DISCONNECTED);
}

static void sidr_req(struct check *c)
{
	struct cm *cm = cm_of(c);

	cm_do(cm, CM_LISTEN_UD);
	cm_send(SPOILED(cm, SIDR_REQ));
	EXPECT_EVENT(cm, RULE_CM_RESERVED, CONNECT_REQUEST);
	cm_do(cm, CM_ACCEPT);
	EXPECT(cm, RULE_CM_RESERVED, SIDR_REP);
}

static void sidr_rep(struct check *c)
{
	struct cm *cm = cm_of(c);

	cm_do(cm, CM_CONNECT_UD);
	EXPECT(cm, RULE_CM_SIDR, SIDR_REQ);
	cm_send(SPOILED(cm, SIDR_REP));
	EXPECT_EVENT(cm, RULE_CM_RESERVED, ESTABLISHED);
}

#define RESERVED(id, name, run) \
	CM_CASE("cm/reserved/" id, "Reserved bits of " name " are ignored", run, HOSTILE)

RESERVED("req", "a REQ and its RDMA IP header", req)
RESERVED("mra", "an MRA", mra)
RESERVED("rej", "a REJ", rej)
RESERVED("rep", "a REP", rep)
RESERVED("rtu", "an RTU", rtu)
RESERVED("dreq", "a DREQ", dreq)
RESERVED("drep", "a DREP", drep)
RESERVED("sidr-req", "a SIDR_REQ and its RDMA IP header", sidr_req)
RESERVED("sidr-rep", "a SIDR_REP", sidr_rep)
