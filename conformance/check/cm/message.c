/* The messages that we send. */
#include "conformance/check/cm/state.h"
#include "conformance/check/mad/port.h"

#include <endian.h>
#include <ibcodec/raw.h>
#include <inttypes.h>

#define OUR_PSN 0x6d2c19
#define OUR_RETRIES 5
#define OUR_RNR_RETRIES 4
#define PATIENT 22     /* 17 s, so that no timer runs out unless a case wants it to */
#define ACK_TIMEOUT 19 /* 2 s. It also sets how long a connection is remembered */
#define LID_PERMISSIVE 0xffff
#define IPV4_MAPPED_BYTES 12

int cm_offset(const struct ibc_layout *message, const struct ibc_layout *part)
{
	if (part == IBC_LAYOUT(MADHeader))
		return 0;
	if (part == message)
		return IBC_MAD_HEADER_SIZE;
	if (part == IBC_LAYOUT(RDMAIPHeader) &&
	    (message == IBC_LAYOUT(REQ) || message == IBC_LAYOUT(SIDR_REQ)))
		return IBC_MAD_HEADER_SIZE + ibc_field_by_name(message, "PrivateData")->offset / 8;
	return -1;
}

uint64_t cm_get(const uint8_t *mad, const struct ibc_layout *layout, const char *name)
{
	return ibc_mad_get(ibc_field_by_name(layout, name), mad, IBC_MAD_SIZE);
}

static size_t private_data_at(const struct ibc_layout *layout)
{
	return IBC_MAD_HEADER_SIZE + ibc_field_by_name(layout, "PrivateData")->offset / 8U;
}

static size_t past_ip_header(const struct ibc_layout *layout)
{
	return private_data_at(layout) +
	       (cm_offset(layout, IBC_LAYOUT(RDMAIPHeader)) < 0 ? 0 : IBC_SIZE(RDMAIPHeader));
}

/* On InfiniBand the addresses are GIDs, and there is no RDMA IP header. */
size_t cm_private_offset(const struct cm *cm, const struct ibc_layout *layout)
{
	return cm->port ? private_data_at(layout) : past_ip_header(layout);
}

/* Zeros in that header's place are how Linux knows that there is none. */
void cm_private_fill(const struct cm *cm, const struct ibc_layout *layout, uint8_t *data)
{
	for (size_t at = cm_private_offset(cm, layout); at < IBC_MAD_SIZE; at++)
		*data++ = at < past_ip_header(layout) ? 0 : (uint8_t)at;
}

struct ibc_RDMAIPHeader cm_ip_header(const struct cm *cm, bool from_device)
{
	const struct wire_link *link = cm->w->link;
	struct ibc_RDMAIPHeader header = {
		.IPVersion = link->ipv4 ? 4 : 6,
		.SourcePort = from_device ? be16toh(rdma_get_src_port(cm->id)) : OUR_PORT,
		.SourceIP = from_device ? link->device : link->ours,
		.DestinationIP = from_device ? link->ours : link->device,
	};

	memset(&header.SourceIP, 0, link->ipv4 ? IPV4_MAPPED_BYTES : 0);
	memset(&header.DestinationIP, 0, link->ipv4 ? IPV4_MAPPED_BYTES : 0);
	return header;
}

static uint64_t service_for(const struct cm *cm, bool datagram)
{
	return cm_service_of(cm->listener && (cm->listener->ps == RDMA_PS_UDP) == datagram
				     ? cm->listener
				     : cm->vacant[datagram]);
}

union body {
	struct ibc_REQ req;
	struct ibc_MRA mra;
	struct ibc_REJ rej;
	struct ibc_REP rep;
	struct ibc_RTU rtu; /* and a DREP */
	struct ibc_DREQ dreq;
	struct ibc_SIDR_REQ sidr_req;
	struct ibc_SIDR_REP sidr_rep;
};

static struct ibc_REQ req_of(const struct cm *cm)
{
	return (struct ibc_REQ){
		.LocalCommID = cm->ids.ours,
		.ServiceID = service_for(cm, false),
		.LocalCAGUID = cm->guid,
		.LocalQPN = cm->w->peer->facts.qp_num,
		.ResponderResources = APP_DEPTH,
		.InitiatorDepth = APP_RESOURCES,
		.RemoteCMResponseTimeout = PATIENT,
		.LocalCMResponseTimeout = PATIENT,
		.StartingPSN = OUR_PSN,
		.RetryCount = OUR_RETRIES,
		.RNRRetryCount = OUR_RNR_RETRIES,
		.MaxCMRetries = 15,
		.PartitionKey = cm->w->p_key,
		.PathPacketPayloadMTU = IBV_MTU_512,
		.PrimaryLocalPortLID = cm->port ? cm->port->facts.lid : LID_PERMISSIVE,
		.PrimaryRemotePortLID = cm->port ? cm->w->qp->end->port.lid : LID_PERMISSIVE,
		.PrimaryLocalPortGID = cm->w->link->ours,
		.PrimaryRemotePortGID = cm->w->link->device,
		.PrimaryFlowLabel = cm->port ? 0 : 0x5c3a9,
		.PrimaryHopLimit = cm->port ? 0 : 64,
		.PrimarySubnetLocal = cm->port != NULL,
		.PrimaryLocalACKTimeout = ACK_TIMEOUT,
	};
}

static union body body_of(const struct cm *cm, uint16_t attribute)
{
	uint32_t ours = cm->ids.ours, theirs = cm->ids.theirs, qp = cm->w->peer->facts.qp_num;
	uint8_t about = cm->listener ? ABOUT_REP : ABOUT_REQ;

	switch (attribute) {
	case IBC_ATTR(REQ):
		return (union body){ .req = req_of(cm) };
	case IBC_ATTR(MRA):
		return (union body){ .mra = { ours, theirs, about, .ServiceTimeout = PATIENT } };
	case IBC_ATTR(REJ):
		return (union body){ .rej = { ours, theirs, about, .Reason = REJ_CONSUMER } };
	case IBC_ATTR(REP):
		return (union body){ .rep = { ours, theirs, .LocalQPN = qp, .StartingPSN = OUR_PSN,
					      .ResponderResources = APP_DEPTH,
					      .InitiatorDepth = APP_RESOURCES, .TargetACKDelay = 15,
					      .RNRRetryCount = OUR_RNR_RETRIES,
					      .LocalCAGUID = cm->guid } };
	case IBC_ATTR(DREQ):
		return (union body){ .dreq = { ours, theirs,
					       .RemoteQPN_EECN = cm->w->qp->facts.qp_num } };
	case IBC_ATTR(SIDR_REQ):
		return (union body){ .sidr_req = { ours, cm->w->p_key,
						   .ServiceID = service_for(cm, true) } };
	case IBC_ATTR(SIDR_REP):
		return (union body){ .sidr_rep = { theirs, .QPN = qp, .Q_Key = RDMA_UDP_QKEY,
						   .ServiceID = cm_service_id(cm->vacant[true],
									      OUR_PORT) } };
	default:
		return (union body){ .rtu = { ours, .RemoteCommID = theirs } };
	}
}

struct cm_message *cm_draft(struct cm *cm, const struct ibc_layout *layout)
{
	struct cm_message *m = check_alloc(cm->c, sizeof(*m));
	const struct ibc_RDMAIPHeader header = cm_ip_header(cm, false);
	int header_at = cm_offset(layout, IBC_LAYOUT(RDMAIPHeader));
	uint16_t attribute = ibc_attribute_of(layout)->id;
	const union body body = body_of(cm, attribute);
	uint64_t tid = attribute == IBC_ATTR(DREP) ? cm->their_dreq_tid
						   : cm->tid + (attribute == IBC_ATTR(DREQ));

	*m = (struct cm_message){ cm, layout, .terms = "" };
	ibc_request(m->mad, tid, IBC_CLASS_CM, IBC_METHOD_SEND, attribute);
	ibc_raw_encode(layout, &body, m->mad + IBC_MAD_HEADER_SIZE, layout->size);
	cm_private_fill(cm, layout, m->mad + cm_private_offset(cm, layout));
	if (header_at > 0 && !cm->port)
		ibc_raw_encode(IBC_LAYOUT(RDMAIPHeader), &header, m->mad + header_at,
			       IBC_SIZE(RDMAIPHeader));
	return m;
}

struct cm_message *cm_with(struct cm_message *m, const struct ibc_field *field, uint64_t value)
{
	ibc_raw_set(field, m->mad + cm_offset(m->layout, field->layout), field->layout->size,
		    value);
	m->terms =
		arena_printf(check_arena(m->cm->c), "%s %s=%" PRIu64, m->terms, field->name, value);
	return m;
}

struct cm_message *cm_flipped(struct cm_message *m, size_t bit)
{
	m->mad[bit / 8] ^= (uint8_t)(0x80 >> bit % 8);
	m->terms = arena_printf(check_arena(m->cm->c), "%s flip=%zu", m->terms, bit);
	return m;
}

struct cm_message *cm_with_reserved(struct cm_message *m)
{
	int header_at = cm_offset(m->layout, IBC_LAYOUT(RDMAIPHeader));
	uint8_t reserved[IBC_MAD_SIZE];

	ibc_mad_reserved(IBC_CLASS_CM, ibc_attribute_of(m->layout)->id, NULL, reserved);
	if (header_at > 0 && !m->cm->port)
		ibc_layout_reserved(IBC_LAYOUT(RDMAIPHeader), NULL, reserved + header_at);
	for (size_t i = 0; i < IBC_MAD_SIZE; i++)
		m->mad[i] |= reserved[i];
	m->terms = arena_printf(check_arena(m->cm->c), "%s reserved", m->terms);
	return m;
}

void cm_send(const struct cm_message *m)
{
	struct cm_message sent = *m;
	struct cm *cm = m->cm;

	transcript_add(cm->c, "send %s%s", m->layout->name, m->terms);
	step(cm->c, "wire: %s%s", m->layout->name, m->terms);
	/* It names the sender by its GUID, since the other's ID may not be known yet. */
	if (m->layout == IBC_LAYOUT(REJ) && cm_get(m->mad, m->layout, "Reason") == REJ_TIMEOUT) {
		IBC_MAD_SET(REJ, RejectedInfoLength, sent.mad, IBC_MAD_SIZE, sizeof(cm->guid));
		memcpy(sent.mad + FIRST_BIT(REJ, ARI) / 8, &(uint64_t){ htobe64(cm->guid) },
		       sizeof(cm->guid));
	}
	if (m->layout == IBC_LAYOUT(REQ))
		memcpy(cm->req, m->mad, IBC_MAD_SIZE);
	if (m->layout == IBC_LAYOUT(REJ))
		cm->refusal = sent;
	else if (ibc_field_by_name(m->layout, "LocalQPN") ||
		 ibc_field_by_name(m->layout, "RequestID"))
		cm->offer = sent;
	cm->introduced |= m->layout != IBC_LAYOUT(MRA);
	cm_transmit(cm, sent.mad);
}
