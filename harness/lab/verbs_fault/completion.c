/* Faults in completions. All pass through a backlog, where they can be changed, added or held. */
#include "conformance/check/clock.h"
#include "harness/lab/verbs_fault/transit.h"

#include <byteswap.h>
#include <string.h>
#include <sys/param.h>

#define BACKLOG 2048
#define LAZY_US (3 * US_PER_MS)
#define FLUSH_BY_COMMAND_US (40 * US_PER_MS)
#define FLUSH_LIMIT 8

static struct held {
	struct ibv_cq *cq;
	struct ibv_wc wc;
	uint64_t due;
} backlog[BACKLOG];
static size_t held_count;

static uint64_t delay_of(const struct shadow_request *r, const struct ibv_wc *wc)
{
	if ((ON(HNS) || ON(IRDMA)) && wc->status == IBV_WC_WR_FLUSH_ERR && r->qp &&
	    shadow_of(r->qp)->was_in_err)
		return FLUSH_BY_COMMAND_US;
	return ON(LAZY_COMPLETIONS) ? LAZY_US : 0;
}

static void hold(struct ibv_cq *cq, const struct ibv_wc *wc, uint64_t delay)
{
	size_t at = held_count;

	if (held_count == BACKLOG)
		return;
	if (ON(FLUSH_REVERSED) && wc->status == IBV_WC_WR_FLUSH_ERR)
		while (at && backlog[at - 1].wc.status == IBV_WC_WR_FLUSH_ERR)
			at--;
	memmove(&backlog[at + 1], &backlog[at], (held_count++ - at) * sizeof(*backlog));
	backlog[at] = (struct held){ cq, *wc, clock_us() + delay };
}

static void release(size_t at)
{
	memmove(&backlog[at], &backlog[at + 1], (--held_count - at) * sizeof(*backlog));
}

void forget_completions(const struct ibv_qp *qp)
{
	for (size_t i = held_count; i--;)
		if (backlog[i].cq == qp->send_cq || backlog[i].cq == qp->recv_cq)
			release(i);
}

static bool is_lost(const struct shadow_request *r, const struct ibv_wc *wc)
{
	bool flushed = wc->status == IBV_WC_WR_FLUSH_ERR;

	if (r->is_receive && r->qp && shadow_of(r->qp)->receives_hidden)
		return true;
	if (r->is_receive)
		return ON(FLUSH_STOPS_AT_EIGHT) && flushed && r->qp &&
		       ++shadow_of(r->qp)->receives_flushed > FLUSH_LIMIT;
	if (r->signaled || wc->status == IBV_WC_SUCCESS)
		return false;
	return flushed ? ON(UNSIGNALED_NOT_FLUSHED) : ON(UNSIGNALED_ERROR_LOST);
}

static enum ibv_wc_status wrong_status(const struct shadow_request *r, enum ibv_wc_status status)
{
	if (status == IBV_WC_SUCCESS && ON(SQE_STOPS_RECEIVING) && r->is_receive && r->qp &&
	    shadow_of(r->qp)->in_sqe)
		return IBV_WC_WR_FLUSH_ERR;
	if (status != IBV_WC_SUCCESS && ON(RECEIVE_ERROR_AS_FLUSH) && r->is_receive)
		return IBV_WC_WR_FLUSH_ERR;
	if (status != IBV_WC_SUCCESS && ON(LOCAL_ERROR_AS_SUCCESS) && !r->is_receive && r->qp &&
	    !region_covers(r->qp->pd, &r->sge))
		return IBV_WC_SUCCESS;
	if (status == IBV_WC_WR_FLUSH_ERR && ON(FLUSH_AS_SUCCESS) && !r->is_receive)
		return IBV_WC_SUCCESS;
	if (status == IBV_WC_REM_ACCESS_ERR && ON(ACCESS_ERROR_AS_FLUSH))
		return IBV_WC_WR_FLUSH_ERR;
	if (status == IBV_WC_RNR_RETRY_EXC_ERR && ON(RNR_AS_RETRY))
		return IBV_WC_RETRY_EXC_ERR;
	if (status == IBV_WC_RETRY_EXC_ERR && ON(RETRY_AS_TIMEOUT))
		return IBV_WC_RESP_TIMEOUT_ERR;
	return status;
}

static void distort_error(struct ibv_wc *wc)
{
	struct ibv_wc defined = *wc;

	if (ON(GARBAGE_IN_ERRORS))
		memset(wc, GARBAGE, sizeof(*wc));
	wc->wr_id = ON(ERROR_WR_ID_32_BITS) ? (uint32_t)defined.wr_id : defined.wr_id;
	wc->qp_num = ON(ERROR_QP_NUM_ZERO) ? 0 : defined.qp_num;
	wc->status = defined.status;
}

static void distort_success(const struct shadow_request *r, struct ibv_wc *wc)
{
	const uint32_t garbage = GARBAGE * 0x01010101U;

	if (ON(BYTE_LEN_PADDED))
		wc->byte_len = (wc->byte_len + 3) & ~3U;
	if (ON(IMMEDIATE_SWAPPED))
		wc->imm_data = bswap_32(wc->imm_data);
	if (ON(SOURCE_QP_IS_OWN))
		wc->src_qp = wc->qp_num;
	if (ON(LOCAL_INVALIDATE_IDLE) && wc->opcode == IBV_WC_SEND && !r->sge.length)
		wc->opcode = IBV_WC_LOCAL_INV;
	if (ON(READ_LENGTH_ZERO) && wc->opcode == IBV_WC_RDMA_READ)
		wc->byte_len = 0;
	if (r->is_receive && r->qp && r->qp->qp_type == IBV_QPT_UD)
		distort_datagram(r, wc);
	if (!ON(GARBAGE_IN_SUCCESSES))
		return;
	wc->vendor_err = garbage;
	wc->pkey_index = (uint16_t)garbage;
	if (!(wc->opcode & IBV_WC_RECV) || !(wc->wc_flags & (IBV_WC_WITH_IMM | IBV_WC_WITH_INV)))
		wc->imm_data = garbage;
	if (wc->opcode == IBV_WC_SEND || wc->opcode == IBV_WC_RDMA_WRITE)
		wc->byte_len = garbage;
	if (!r->is_receive || (r->qp && r->qp->qp_type != IBV_QPT_UD))
		wc->src_qp = garbage;
}

/* The responder's side of a NAK: what rxe leaves unsaid. */
static void raise_responder_event(const struct shadow_request *r, enum ibv_wc_status status)
{
	const struct shadow *requester = shadow_of(r->qp);

	if (status != IBV_WC_REM_ACCESS_ERR && status != IBV_WC_REM_INV_REQ_ERR)
		return;
	for (const struct shadow *s = shadows; s; s = s->next)
		if (s != requester && s->qp->qp_num == requester->asked.dest_qp_num)
			inject_event(s->qp, status == IBV_WC_REM_ACCESS_ERR
						    ? IBV_EVENT_QP_ACCESS_ERR
						    : IBV_EVENT_QP_REQ_ERR);
}

static void raise_established(struct shadow *s)
{
	if (s->type == QP_UD || s->asked.qp_state != IBV_QPS_RTR || s->established)
		return;
	s->established = !ON(COMM_EST_FOR_EACH);
	inject_event(s->qp, IBV_EVENT_COMM_EST);
}

static void admit(struct ibv_cq *cq, struct ibv_wc wc)
{
	struct shadow_request r = { .signaled = true };

	take_request(wc.wr_id, &r);
	if (is_lost(&r, &wc))
		return;
	if (ON(MENDED) && r.qp && !r.is_receive)
		raise_responder_event(&r, wc.status);
	if ((ON(MENDED) || ON(RDMAVT)) && r.qp && r.is_receive && !wc.status)
		raise_established(shadow_of(r.qp));
	wc.status = wrong_status(&r, wc.status);
	for (const struct wire_hooks *h = wire_hooks; h && r.qp; h = h->next)
		if (h->completion)
			h->completion(shadow_of(r.qp), &wc);
	if (wc.status == IBV_WC_SUCCESS)
		distort_success(&r, &wc);
	else
		distort_error(&wc);
	hold(cq, &wc, delay_of(&r, &wc));
	if (ON(FLUSH_REPEATED) && r.is_receive && wc.status == IBV_WC_WR_FLUSH_ERR)
		hold(cq, &wc, delay_of(&r, &wc));
}

static int admit_all(struct ibv_cq *cq, int (*poll)(struct ibv_cq *, int, struct ibv_wc *))
{
	struct ibv_wc wc;
	int polled;

	while ((polled = poll(cq, 1, &wc)) > 0)
		admit(cq, wc);
	return polled;
}

/* Has the device flush a spare QP's receive into the CQ, which raises its event if it is armed. */
static void knock(struct ibv_pd *pd, struct ibv_cq *cq)
{
	struct ibv_qp_init_attr init = {
		.send_cq = cq,
		.recv_cq = cq,
		.cap = { .max_send_wr = 1, .max_recv_wr = 1, .max_send_sge = 1, .max_recv_sge = 1 },
		.qp_type = IBV_QPT_UD,
	};
	struct ibv_qp_attr attr = { .qp_state = IBV_QPS_INIT, .port_num = 1 };
	struct ibv_qp *spare = ibv_create_qp(pd, &init);
	uint64_t deadline = clock_us() + US_PER_SECOND;
	struct ibv_recv_wr wr = { 0 }, *bad;
	struct ibv_wc wc;

	if (!spare)
		return;
	ibv_modify_qp(spare, &attr, IBV_QP_STATE | IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_QKEY);
	ibv_post_recv(spare, &wr, &bad);
	attr.qp_state = IBV_QPS_ERR;
	ibv_modify_qp(spare, &attr, IBV_QP_STATE);
	while (clock_us() < deadline) {
		if (ibv_poll_cq(cq, 1, &wc) < 1)
			continue;
		if (wc.qp_num == spare->qp_num)
			break;
		admit(cq, wc);
	}
	ibv_destroy_qp(spare);
}

void inject_completion(struct ibv_qp *qp, bool is_receive, uint64_t wr_id,
		       enum ibv_wc_status status)
{
	struct ibv_cq *cq = is_receive ? qp->recv_cq : qp->send_cq;

	if (cq->channel)
		knock(qp->pd, cq);
	admit_all(cq, verbs_direct.poll_cq);
	admit(cq, (struct ibv_wc){ .wr_id = wr_id, .status = status, .qp_num = qp->qp_num });
}

static int serve(const struct ibv_cq *cq, int count, struct ibv_wc *wc)
{
	int served = 0;

	if (ON(LAZY_COMPLETIONS))
		count = MIN(count, 1);
	if (ON(POLL_OVERRUNS) && count == 2)
		count++;
	for (size_t i = 0; i < held_count && served < count;) {
		if (backlog[i].cq != cq) {
			i++;
			continue;
		}
		if (backlog[i].due > clock_us())
			break;
		wc[served++] = backlog[i].wc;
		release(i);
	}
	return served;
}

int faulty_poll_cq(struct ibv_cq *cq, int count, struct ibv_wc *wc)
{
	return admit_all(cq, verbs_direct.poll_cq) ? -1 : serve(cq, count, wc);
}

int faulty_poll_cq_ex(struct ibv_cq *cq, int count, struct ibv_wc *wc)
{
	int served = admit_all(cq, verbs_direct.poll_cq_ex) ? -1 : serve(cq, count, wc);

	for (int i = 0; i < served && ON(EXTENDED_HIDES_ERRORS); i++)
		if (wc[i].status != IBV_WC_SUCCESS)
			wc[i].status = IBV_WC_GENERAL_ERR;
	return served;
}
