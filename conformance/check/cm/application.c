/* The application on the device. Its QP is the fixture's, so librdmacm only gives the attributes.
 */
#include "conformance/check/clock.h"
#include "conformance/check/cm/state.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fcntl.h>
#include <infiniband/ib.h>
#include <limits.h>
#include <stdio.h>
#include <sys/random.h>

#define RESOLVE_MS 1000
#define LOCAL_GUID (UINT64_C(2) << 56)

const char *const cm_call_names[CM_CALLS] = {
	"listen", "listen-ud",	"connect", "connect-ud", "accept",  "reject",  "establish",
	"notify", "disconnect", "destroy", "restart",	 "traffic", "barrier", "drain",
};

union address {
	struct sockaddr any;
	struct sockaddr_in v4;
	struct sockaddr_in6 v6;
	struct sockaddr_ib ib;
};

static union address address_of(const struct cm *cm, const struct rdma_cm_id *id,
				const struct ibc_gid *gid, uint16_t port)
{
	union address a = { .v6 = { AF_INET6, htons(port),
				    .sin6_scope_id = cm->w->qp->end->gid.ndev_ifindex } };
	struct in6_addr ip;

	if (cm->port) {
		a.ib = (struct sockaddr_ib){ AF_IB, htons(cm->w->p_key),
					     .sib_sid = htobe64(cm_service_id(id, port)),
					     .sib_sid_mask = port ? UINT64_MAX
								  : htobe64(RDMA_IB_IP_PS_MASK) };
		memcpy(&a.ib.sib_addr, gid, sizeof(*gid));
		return a;
	}
	memcpy(&ip, gid, sizeof(ip));
	a.v6.sin6_addr = ip;
	if (cm->w->link->ipv4)
		a.v4 = (struct sockaddr_in){ AF_INET, htons(port),
					     .sin_addr = { ip.s6_addr32[3] } };
	return a;
}

uint64_t cm_service_id(const struct rdma_cm_id *id, uint16_t port)
{
	return (uint64_t)id->ps << 16 | port;
}

uint64_t cm_service_of(struct rdma_cm_id *id)
{
	return cm_service_id(id, ntohs(rdma_get_src_port(id)));
}

static void keep(struct cm *cm, struct rdma_cm_id *id)
{
	if (cm->id_count == CM_MAX_IDS) {
		rdma_destroy_id(id);
		inconclusive(cm->c, "more than the limit of %d connections", CM_MAX_IDS);
	}
	cm->all[cm->id_count++] = id;
}

void cm_adopt(struct cm *cm, struct rdma_cm_id *id)
{
	keep(cm, id);
	cm->id = id;
}

static struct rdma_cm_id *bound_id(struct cm *cm, bool datagram)
{
	union address device;
	struct rdma_cm_id *id;

	if (rdma_create_id(cm->channel, &id, NULL, datagram ? RDMA_PS_UDP : RDMA_PS_TCP))
		broken(cm->c, "cannot make an RDMA CM id: %m");
	keep(cm, id);
	device = address_of(cm, id, &cm->w->link->device, 0);
	if (rdma_bind_addr(id, &device.any))
		skip(cm->c, OBSTACLE_BLOCKED, "the RDMA CM cannot bind to the port's address: %m");
	return id;
}

static void destroy(struct cm *cm, struct rdma_cm_id *id)
{
	for (size_t i = 0; i < cm->id_count; i++)
		if (cm->all[i] == id)
			cm->all[i] = cm->all[--cm->id_count];
	rdma_destroy_id(id);
	cm->id = NULL;
	cm->app_sends = NULL;
}

static void close_channel(void *state)
{
	struct cm *cm = state;

	while (cm->id_count)
		destroy(cm, cm->all[0]);
	rdma_destroy_event_channel(cm->channel);
}

/* Destroying sends a DREQ or a REJ, which the next case must not hear. */
static void hang_up(void *state)
{
	struct cm *cm = state;

	for (size_t i = cm->id_count; i-- > COUNT(cm->vacant);)
		destroy(cm, cm->all[i]);
	cm->listener = NULL;
	cm->heard_count = 0;
	check_background(cm->c, true);
	cm_try_barrier(cm);
}

/* Otherwise the device would connect in packets that the wire peer does not hear. */
static void need_roce_v2(struct cm *cm)
{
	const struct verbs_end *end = cm->w->qp->end;
	char path[PATH_MAX], mode[32];
	FILE *in;

	snprintf(path, sizeof(path), "/sys/kernel/config/rdma_cm/%s/ports/%u/default_roce_mode",
		 ibv_get_device_name(end->context->device), end->port_num);
	in = fopen(path, "re");
	if (!in)
		return;
	if (!fgets(mode, sizeof(mode), in))
		*mode = 0;
	fclose(in);
	if (!strstr(mode, "v2"))
		skip(cm->c, OBSTACLE_BLOCKED, "%s does not say RoCE v2", path);
}

/* The device remembers a connection after its end, so no two runs may share a GUID or an ID. */
static void take_ids(struct cm *cm)
{
	uint64_t random[3] = { 0 };

	if (getrandom(random, sizeof(random), 0) < 0)
		broken(cm->c, "cannot get random numbers: %m");
	cm->guid = cm->guid ? cm->guid : LOCAL_GUID | random[0] >> 8;
	cm->tid = random[1];
	cm->ids = (struct comm_ids){ (uint32_t)random[2] | 1, (uint32_t)(random[2] >> 32) | 1 };
	cm->last = NULL;
	cm->introduced = false;
}

struct cm *cm_of(struct check *c)
{
	static const char key;
	struct cm *cm = check_state(c, &key, sizeof(*cm));

	if (cm->c)
		return cm;
	cm->c = c;
	cm_carrier_open(cm);
	transcript_by_hand(c);
	cm->channel = rdma_create_event_channel();
	if (!cm->channel)
		skip(c, OBSTACLE_BLOCKED, "there is no RDMA CM: %m; try modprobe rdma_ucm");
	defer(c, close_channel, cm);
	fcntl(cm->channel->fd, F_SETFL, O_NONBLOCK);
	take_ids(cm);
	for (size_t datagram = 0; datagram < COUNT(cm->vacant); datagram++)
		cm->vacant[datagram] = bound_id(cm, datagram);
	defer(c, hang_up, cm);
	return cm;
}

struct wire *cm_wire(struct cm *cm)
{
	return cm->w;
}

static void resolve(struct cm *cm, int err, enum rdma_cm_event_type type)
{
	const struct rdma_cm_event *event = err ? NULL : cm_await_event(cm, RULE_WIRE_ALIVE, false);

	if (!event || event->event != type)
		inconclusive_for(cm->c, OBSTACLE_BLOCKED, "the RDMA CM finds no route to us: %s",
				 event ? cm_event_name(event->event)
				       : strerror(err ? errno : ETIMEDOUT));
}

/* With as much private data as that message takes. */
static struct rdma_conn_param *parameters(struct cm *cm, const struct ibc_layout *layout)
{
	uint8_t *data = check_alloc(cm->c, IBC_MAD_SIZE);
	const struct rdma_conn_param param = {
		data,
		(uint8_t)(IBC_MAD_SIZE - cm_private_offset(cm, layout)),
		APP_RESOURCES,
		APP_DEPTH,
		.retry_count = APP_RETRIES,
		.rnr_retry_count = APP_RNR_RETRIES,
		.qp_num = cm->w->qp->facts.qp_num,
	};

	cm_private_fill(cm, layout, data);
	cm->app_sends = layout;
	cm->called_us = clock_us();
	return arena_copy(check_arena(cm->c), &param, sizeof(param));
}

static int connect_to_us(struct cm *cm, bool datagram)
{
	union address ours;

	if (!cm->port)
		need_roce_v2(cm);
	cm->id = bound_id(cm, datagram);
	ours = address_of(cm, cm->id, &cm->w->link->ours, OUR_PORT);
	resolve(cm, rdma_resolve_addr(cm->id, NULL, &ours.any, RESOLVE_MS),
		RDMA_CM_EVENT_ADDR_RESOLVED);
	resolve(cm, rdma_resolve_route(cm->id, RESOLVE_MS), RDMA_CM_EVENT_ROUTE_RESOLVED);
	return rdma_connect(cm->id,
			    parameters(cm, datagram ? IBC_LAYOUT(SIDR_REQ) : IBC_LAYOUT(REQ)));
}

static bool leads_to_us(const struct cm *cm, const struct ibv_ah_attr *path)
{
	return cm->port ? path->dlid == cm->w->peer->end->port.lid
			: !memcmp(&path->grh.dgid, &cm->w->link->ours, sizeof(struct ibc_gid));
}

static void judge_attributes(struct cm *cm, const struct ibv_qp_attr *attr)
{
	static const struct {
		const char *attribute, *field;
		bool of_req; /* or else of our REQ or REP */
	} sources[] = {
		{ "dest_qp_num", "LocalQPN", false },
		{ "sq_psn", "StartingPSN", false },
		{ "rnr_retry", "RNRRetryCount", false },
		{ "max_rd_atomic", "ResponderResources", false },
		{ "max_dest_rd_atomic", "InitiatorDepth", false },
		{ "path_mtu", "PathPacketPayloadMTU", true },
		{ "retry_cnt", "RetryCount", true },
	};

	for (size_t i = 0; i < COUNT(sources); i++)
		cm_equal(cm, RULE_CM_QP_ATTRIBUTES, sources[i].attribute,
			 sources[i].of_req
				 ? cm_get(cm->req, IBC_LAYOUT(REQ), sources[i].field)
				 : cm_get(cm->offer.mad, cm->offer.layout, sources[i].field),
			 qp_field_get(qp_field_named(sources[i].attribute), attr));
	/* Within an InfiniBand subnet there is no GRH to have one. */
	if (!cm->port)
		cm_equal(cm, RULE_CM_QP_ATTRIBUTES, "ah_attr.grh.flow_label",
			 cm_get(cm->req, IBC_LAYOUT(REQ), "PrimaryFlowLabel"),
			 attr->ah_attr.grh.flow_label);
	if (!cm->listener)
		cm_equal(cm, RULE_CM_QP_ATTRIBUTES, "rq_psn",
			 cm_get(cm->req, IBC_LAYOUT(REQ), "StartingPSN"), attr->rq_psn);
	/* Its packets would go to a stranger. */
	if (!cm_outcome(cm, RULE_CM_QP_ATTRIBUTES, cm->port ? "dlid" : "dgid", "ours",
			leads_to_us(cm, &attr->ah_attr) ? "ours" : "another"))
		give_up(cm->c);
}

static int ready_qp(struct cm *cm)
{
	struct ibv_qp_attr *plan = &cm->w->qp->plan;

	if (cm->offer.layout != IBC_LAYOUT(REQ) && cm->offer.layout != IBC_LAYOUT(REP))
		inconclusive(cm->c, "we have sent no REQ or REP to take the QP's values from");
	for (enum ibv_qp_state state = IBV_QPS_RTR; state <= IBV_QPS_RTS; state++) {
		struct ibv_qp_attr attr = { .qp_state = state };
		int mask;

		if (rdma_init_qp_attr(cm->id, &attr, &mask))
			return -1;
		qp_attr_copy(plan, &attr, mask);
	}
	plan->rq_psn = PSN(plan->rq_psn);
	judge_attributes(cm, plan);
	wire_move(cm->w, IBV_QPS_RESET);
	wire_move(cm->w, IBV_QPS_RTS);
	return 0;
}

/* Returns as librdmacm does. */
static int call_with_id(struct cm *cm, enum cm_call call)
{
	bool datagram = cm->id->ps == RDMA_PS_UDP;
	const struct rdma_conn_param *param;

	cm->called_us = clock_us();
	switch (call) {
	case CM_ACCEPT:
		if (datagram)
			return rdma_accept(cm->id, parameters(cm, IBC_LAYOUT(SIDR_REP)));
		return ready_qp(cm) || rdma_accept(cm->id, parameters(cm, IBC_LAYOUT(REP)));
	case CM_REJECT:
		param = parameters(cm, datagram ? IBC_LAYOUT(SIDR_REP) : IBC_LAYOUT(REJ));
		return rdma_reject(cm->id, param->private_data, param->private_data_len);
	case CM_ESTABLISH:
		return ready_qp(cm) || rdma_establish(cm->id);
	case CM_NOTIFY:
		return rdma_notify(cm->id, IBV_EVENT_COMM_EST);
	case CM_DISCONNECT:
		return rdma_disconnect(cm->id);
	default:
		destroy(cm, cm->id);
		return 0;
	}
}

static int act(struct cm *cm, enum cm_call call)
{
	switch (call) {
	case CM_LISTEN:
	case CM_LISTEN_UD:
		cm->listener = bound_id(cm, call == CM_LISTEN_UD);
		return rdma_listen(cm->listener, CM_MAX_IDS);
	case CM_CONNECT:
	case CM_CONNECT_UD:
		return connect_to_us(cm, call == CM_CONNECT_UD);
	case CM_RESTART:
		cm->old_ids = cm->ids;
		take_ids(cm);
		return 0;
	case CM_TRAFFIC:
		cm_expect_traffic(cm);
		return 0;
	case CM_BARRIER:
	case CM_DRAIN:
		cm_barrier(cm);
		cm->heard_count = call == CM_DRAIN ? 0 : cm->heard_count;
		return 0;
	default:
		if (!cm->id)
			inconclusive(cm->c, "there is no connection to %s", cm_call_names[call]);
		return call_with_id(cm, call);
	}
}

void cm_do(struct cm *cm, enum cm_call call)
{
	const char *result;

	transcript_add(cm->c, "cm %s", cm_call_names[call]);
	step(cm->c, "cm: %s", cm_call_names[call]);
	result = error_name(act(cm, call) ? errno : 0);
	check_background(cm->c, true);
	if (!cm_outcome(cm, RULE_CM_CONNECTS, cm_call_names[call], error_name(0), result))
		give_up(cm->c);
	check_background(cm->c, false);
}
