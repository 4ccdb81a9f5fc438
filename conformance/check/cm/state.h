/* What the files of this folder share. */
#ifndef CONFORMANCE_CHECK_CM_STATE_H
#define CONFORMANCE_CHECK_CM_STATE_H

#include "conformance/check/cm/cm.h"
#include "conformance/check/verbs/transcript.h"

#define CM_QUEUE 64
#define CM_MAX_IDS 32
#define OUR_PORT 0x4c1b

/* What the application asks for. We ask for the mirror image, and for other retry counts. */
#define APP_RESOURCES 3
#define APP_DEPTH 2
#define APP_RETRIES 6
#define APP_RNR_RETRIES 3

struct comm_ids {
	uint32_t ours, theirs;
};

struct cm {
	struct check *c;
	struct wire *w;
	struct wire *gsi;      /* on RoCE */
	struct mad_port *port; /* the peer's, on InfiniBand */

	struct rdma_event_channel *channel;
	struct rdma_cm_id *listener, *id;
	struct rdma_cm_id *all[CM_MAX_IDS];
	size_t id_count;
	struct rdma_cm_id *vacant[2]; /* bound and not listening: for RC, and for UD */
	uint64_t called_us;

	uint64_t guid, tid, their_dreq_tid;
	struct comm_ids ids, old_ids;
	bool introduced; /* the device has been told our ID */
	uint32_t barriers;
	uint8_t req[IBC_MAD_SIZE]; /* of either side */
	struct cm_message offer;   /* our last REQ, REP, SIDR_REQ or SIDR_REP */
	struct cm_message refusal; /* our last REJ */

	const struct ibc_layout
		*app_sends; /* what its last call asked for, with its private data */
	const struct packet *heard[CM_QUEUE], *last;
	const struct packet *timed; /* the last that the device would send again by itself */
	size_t heard_count;
};

/* carrier.c */
void cm_carrier_open(struct cm *cm);
void cm_transmit(struct cm *cm, const uint8_t *mad);
/* The device's next message, or NULL. It does not wait. */
const struct packet *cm_poll(struct cm *cm);
void cm_expect_traffic(struct cm *cm);

/* message.c */
uint64_t cm_get(const uint8_t *mad, const struct ibc_layout *layout, const char *name);
/* The part of a message's private data that is the application's. */
size_t cm_private_offset(const struct cm *cm, const struct ibc_layout *layout);
void cm_private_fill(const struct cm *cm, const struct ibc_layout *layout, uint8_t *data);
struct ibc_RDMAIPHeader cm_ip_header(const struct cm *cm, bool from_device);

/* hear.c */
/* Queues what has come. It also lets the wire peer answer the kernel's neighbour discovery. */
void cm_listen_to_wire(struct cm *cm);
/* Returns whether the CM answered. */
bool cm_try_barrier(struct cm *cm);
void cm_barrier(struct cm *cm);
/* As expect_outcome and expect_equal, for what the kernel decides. */
bool cm_outcome(struct cm *cm, enum rule_id rule, const char *field, const char *expected,
		const char *actual);
bool cm_equal(struct cm *cm, enum rule_id rule, const char *field, uint64_t expected,
	      uint64_t actual);

/* application.c */
uint64_t cm_service_id(const struct rdma_cm_id *id, uint16_t port);
/* That of the id's own port. */
uint64_t cm_service_of(struct rdma_cm_id *id);
/* It is the connection from now on, and is destroyed when the case ends. */
void cm_adopt(struct cm *cm, struct rdma_cm_id *id);

/* event.c */
/* The next, or NULL at the deadline. */
const struct rdma_cm_event *cm_await_event(struct cm *cm, enum rule_id rule, bool timewait_too);

#endif
