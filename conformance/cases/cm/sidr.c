/* Finding a UD service's QP. */
#include "conformance/check/cm/ways.h"

static void expect_status(struct cm *cm, uint64_t status)
{
	EXPECT(cm, RULE_CM_SIDR, SIDR_REP);
	cm_expect_field(cm, RULE_CM_SIDR, IBC_FIELD(SIDR_REP, Status), status);
}

static struct cm *asked(struct check *c)
{
	struct cm *cm = cm_of(c);

	cm_do(cm, CM_LISTEN_UD);
	SEND(cm, SIDR_REQ);
	EXPECT_EVENT(cm, RULE_CM_SIDR, CONNECT_REQUEST);
	return cm;
}

static void answers(struct check *c)
{
	struct cm *cm = asked(c);
	long status = check_case(c)->param;

	cm_do(cm, status ? CM_REJECT : CM_ACCEPT);
	expect_status(cm, (uint64_t)status);
}

static void no_listener(struct check *c)
{
	SEND(cm_of(c), SIDR_REQ);
	expect_status(cm_of(c), SIDR_UNSUPPORTED);
}

static void repeated(struct check *c)
{
	struct cm *cm = asked(c);

	SEND(cm, SIDR_REQ);
	cm_expect_no_event(cm, RULE_CM_DUPLICATE);
	cm_do(cm, CM_ACCEPT);
	expect_status(cm, SIDR_VALID);
}

static struct cm *asking(struct check *c)
{
	cm_do(cm_of(c), CM_CONNECT_UD);
	EXPECT(cm_of(c), RULE_CM_SIDR, SIDR_REQ);
	return cm_of(c);
}

static void resolves(struct check *c)
{
	struct cm *cm = asking(c);

	cm_send(cm_flipped(DRAFT(cm, SIDR_REP), FIRST_BIT(SIDR_REP, RequestID)));
	cm_expect_no_event(cm, RULE_CM_MISMATCH);
	SEND(cm, SIDR_REP);
	EXPECT_EVENT(cm, RULE_CM_SIDR, ESTABLISHED);
	SEND(cm, SIDR_REP);
	cm_expect_no_event(cm, RULE_CM_DUPLICATE);
}

static void refused(struct check *c)
{
	struct cm *cm = asking(c);

	cm_send(cm_with(DRAFT(cm, SIDR_REP), IBC_FIELD(SIDR_REP, Status), SIDR_REJECTED));
	cm_expect_event(cm, RULE_CM_SIDR, RDMA_CM_EVENT_UNREACHABLE, SIDR_REJECTED);
}

CM_CASE("cm/sidr/accept", "A SIDR_REQ gets the listener's QP, Q_Key and private data", answers)
CM_CASE("cm/sidr/reject", "rdma_reject sends a SIDR_REP that says so", answers,
	.param = SIDR_REJECTED)
CM_CASE("cm/sidr/no-service", "A SIDR_REQ for a port with no listener is unsupported", no_listener)
CM_CASE("cm/sidr/repeated", "A SIDR_REQ that comes again before the answer is one request",
	repeated)
CM_CASE("cm/sidr/resolve", "Only its own SIDR_REP gives the application our QP, once", resolves)
CM_CASE("cm/sidr/refused", "The application is given a SIDR_REP's status", refused)
