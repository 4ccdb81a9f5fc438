/*
 * The device's connection manager, between an application that we play through librdmacm and a CM
 * that we play on the wire or from the peer's MAD port. Each function here is a line of a wire
 * script, and writes that line down. So a case that judges through them alone gets an exact script
 * for each finding.
 */
#ifndef CONFORMANCE_CHECK_CM_CM_H
#define CONFORMANCE_CHECK_CM_CM_H

#include "conformance/check/wire/fixture.h"

#include <rdma/rdma_cma.h>

#define CM_TIME_US(code) ((UINT64_C(4096) << (code)) / 1000)

enum cm_reason {
	REJ_TIMEOUT = 4,
	REJ_COMM_ID = 6,
	REJ_SERVICE_ID = 8,
	REJ_SERVICE_TYPE = 9,
	REJ_STALE = 10,
	REJ_PRIMARY_GID = 12,
	REJ_CONSUMER = 28,
	REJ_CLASS_VERSION = 31,
};

/* Which message an MRA or a REJ is about. */
enum {
	ABOUT_REQ,
	ABOUT_REP,
	ABOUT_OTHER
};

enum {
	SIDR_VALID,
	SIDR_UNSUPPORTED,
	SIDR_REJECTED
};

enum cm_call {
	/* The application's. Accepting and establishing take its QP to RTS, as the CM says. */
	CM_LISTEN,
	CM_LISTEN_UD,
	CM_CONNECT,
	CM_CONNECT_UD,
	CM_ACCEPT,
	CM_REJECT,
	CM_ESTABLISH,
	CM_NOTIFY,
	CM_DISCONNECT,
	CM_DESTROY,
	/* Ours. */
	CM_RESTART, /* forget the connection, as after a reboot, but keep the QP number */
	CM_TRAFFIC, /* a send to the device's QP arrives */
	CM_BARRIER, /* the CM has had its turn at all that was sent before */
	CM_DRAIN,   /* the same, and what it has sent is dropped */
	CM_CALLS
};

extern const char *const cm_call_names[CM_CALLS];

struct cm;

#define CM_CASE(...) WIRE_CASE(__VA_ARGS__, .cm = true)

/* The case's one. It is skipped with no way to be the other CM, or without the RDMA CM. */
struct cm *cm_of(struct check *c);
/* The connection's QP. */
struct wire *cm_wire(struct cm *cm);

void cm_do(struct cm *cm, enum cm_call call);

struct cm_message {
	struct cm *cm;
	const struct ibc_layout *layout;
	uint8_t mad[IBC_MAD_SIZE];
	const char *terms;
};

/* What a sound peer would send now. Without a listener, a request is for a port that has none. */
struct cm_message *cm_draft(struct cm *cm, const struct ibc_layout *layout);
/* A field of the message, its MAD header or its RDMA IP header. These three return `m`. */
struct cm_message *cm_with(struct cm_message *m, const struct ibc_field *field, uint64_t value);
/* Bit 0 starts the MAD. */
struct cm_message *cm_flipped(struct cm_message *m, size_t bit);
struct cm_message *cm_with_reserved(struct cm_message *m);
void cm_send(const struct cm_message *m);

/* In bytes, from the start of a MAD that holds that message; negative if it has no such part. */
int cm_offset(const struct ibc_layout *message, const struct ibc_layout *part);

#define DRAFT(cm, L) cm_draft(cm, IBC_LAYOUT(L))
#define SEND(cm, L) cm_send(DRAFT(cm, L))
#define FIRST_BIT(L, name) (8 * IBC_MAD_HEADER_SIZE + IBC_AT_##L##_##name)

/*
 * The device's next message is of that kind. Its IDs, reserved bits, parameters and private data
 * are judged too. MRAs and retries, which may come at any time, are passed over. `within_us` is
 * time in which we run, or 0 for the usual deadline. Returns NULL on a finding.
 */
const struct packet *cm_expect_within(struct cm *cm, enum rule_id rule,
				      const struct ibc_layout *layout, uint64_t within_us);
/* A finding ends the case. */
void cm_expect(struct cm *cm, enum rule_id rule, const struct ibc_layout *layout);
/* After a barrier, none of that kind is waiting. */
void cm_expect_no(struct cm *cm, enum rule_id rule, const struct ibc_layout *layout);

#define EXPECT(cm, rule, L) cm_expect(cm, rule, IBC_LAYOUT(L))

/* About the last message. Time counts from just before the application's last call. */
void cm_expect_field(struct cm *cm, enum rule_id rule, const struct ibc_field *field,
		     uint64_t value);
void cm_expect_not_before(struct cm *cm, enum rule_id rule, uint64_t us);
uint64_t cm_called_us(const struct cm *cm);
/* After a barrier, less time than that has passed. If not, the case starts over. */
void cm_in_time(struct cm *cm, uint64_t us);

/*
 * The application's next event is that one, or the case ends. What it carries is judged against our
 * message.
 */
void cm_expect_event(struct cm *cm, enum rule_id rule, enum rdma_cm_event_type type, int status);
/* After a barrier. */
void cm_expect_no_event(struct cm *cm, enum rule_id rule);

/* Such as "ESTABLISHED". */
const char *cm_event_name(enum rdma_cm_event_type type);

#endif
