/* Much traffic, with every byte checked. */
#include "conformance/check/verbs/load.h"
#include "conformance/check/clock.h"
#include "conformance/check/verbs/fixture.h"

#include <inttypes.h>
#include <sys/param.h>
#include <sys/sysinfo.h>

#define LAPS 12
#define MANY_PAIRS 128
#define RACERS 6
#define BURST_US (100 * US_PER_MS)

static const enum ibv_wr_opcode moving[] = { IBV_WR_RDMA_WRITE_WITH_IMM, IBV_WR_SEND,
					     IBV_WR_RDMA_READ };

/* Unless the fabric is ours to disturb, each flow sends its least, and no more. */
static void burst(struct check *c)
{
	load_run(c, check_target(c)->allow >= ALLOW_DISRUPT ? BURST_US : 0);
}

/* Batches of every size, so that each place in a queue is in turn the first and the last of one. */
static void wrap_with(struct qp *qp)
{
	unsigned batch = 0;

	for (unsigned sent = 0; sent < LAPS * QP_DEPTH; sent += batch) {
		struct request *receives, *sends;

		batch = batch % QP_DEPTH + 1;
		receives = wr_must_post(wr_several(qp->partner, RECV_QUEUE, batch));
		sends = wr_must_post(
			wr_chain(wr_several(qp, SEND_QUEUE, batch - 1), wr_message(qp)));
		for (; sends; sends = sends->next, receives = receives->next)
			if (!expect_done(RULE_TRAFFIC, sends, receives))
				return;
	}
	wc_expect_none(qp, RULE_WC_ONCE);
}

static void wrap(struct check *c)
{
	struct subject s = subject_of(c);
	const struct qp_options options = { .extended = s.extended,
					    .srq = check_case(c)->data,
					    .cq_depth = QP_DEPTH + 1 };

	wrap_with(qp_connect(qp_pair(c, s.type, &options)));
}

static void stream(struct check *c)
{
	const struct flow flow = { subject_of(c).opcode, .threads = THREAD(0), .least = 300,
				   .slots = 8, .longest = 500 };

	load_add(c, flow, false);
	load_add(c, flow, true);
	burst(c);
}

static void many_qps(struct check *c)
{
	const struct verbs_port *port = verbs_port(c);
	/* In loopback both ends are one device's, which has other users too. */
	int count = MIN(MANY_PAIRS, MIN(port->local.device.max_qp, port->peer.device.max_qp) / 4);

	for (unsigned i = 0; (int)i < count; i++)
		load_add(c,
			 (struct flow){ moving[i % COUNT(moving)], .threads = THREAD(i / 2 % 2),
					.least = 3, .slots = 6, .longest = 600 },
			 i % 2);
	burst(c);
}

static void threads(struct check *c)
{
	for (unsigned i = 0; i < FLOW_THREADS; i++)
		load_add(c,
			 (struct flow){ moving[i % COUNT(moving)], .threads = THREAD(i),
					.least = 30, .slots = 8, .longest = 9000 },
			 i % 2);
	burst(c);
}

/* The word is on the port under test, whose responder has to keep the atomics apart. */
static void race(struct check *c)
{
	enum ibv_wr_opcode opcode = subject_of(c).opcode;

	for (unsigned i = 0; i < RACERS; i++)
		load_add(c,
			 (struct flow){ opcode, .threads = THREAD(i), .slots = 6,
					.least = opcode == IBV_WR_ATOMIC_CMP_AND_SWP ? 10 : 60,
					.longest = sizeof(uint64_t) },
			 true);
	burst(c);
}

static void shared_qp(struct check *c)
{
	load_add(c,
		 (struct flow){ IBV_WR_ATOMIC_FETCH_AND_ADD,
				.threads = THREAD(0) | THREAD(1) | THREAD(2) | THREAD(3),
				.least = 400, .slots = 16, .longest = sizeof(uint64_t) },
		 false);
	burst(c);
}

static void soak(struct check *c)
{
	uint64_t seconds = check_input(c) ? check_input(c)->max_seconds : 0, rate;
	/* More threads than processors would spend the time on taking turns. */
	unsigned processors = (unsigned)get_nprocs();

	for (unsigned i = 0; i < 2 * COUNT(moving); i++)
		load_add(c,
			 (struct flow){ moving[i / 2], .threads = THREAD(i % processors),
					.least = 12, .slots = 6, .longest = 65536 },
			 i % 2);
	if (!seconds) {
		burst(c);
		return;
	}
	rate = load_run(c, seconds * US_PER_SECOND);
	if (rate)
		observe(c, "bytes a second", "%" PRIu64, rate);
}

CASES
{
	for (int extended = 0; extended < 2; extended++)
		FAMILY(extended ? TYPE(RC) : BASIC_TYPES, (struct subject){ .extended = extended },
		       "verbs/load/wrap/{type}",
		       "Queues and CQs that wrap many times lose and repeat nothing", wrap);
	FAMILY(TYPE(RC), (struct subject){ 0 }, "verbs/load/wrap/srq",
	       "An SRQ that wraps many times loses and repeats nothing", wrap, .data = "srq");
	for (size_t i = 0; i < COUNT(moving); i++)
		FAMILY(TYPE(RC), (struct subject){ .opcode = moving[i] }, "verbs/load/stream/{op}",
		       "Full queues of {op}, both ways and for many laps, move every byte", stream);
	for (enum ibv_wr_opcode op = IBV_WR_ATOMIC_CMP_AND_SWP; op <= IBV_WR_ATOMIC_FETCH_AND_ADD;
	     op++)
		FAMILY(TYPE(RC), (struct subject){ .opcode = op }, "verbs/load/race/{op}",
		       "QPs that race for one word with {op} lose no update", race);
}

CASE("verbs/load/many-qps", "Hundreds of QPs at once each move their own bytes", many_qps)
CASE("verbs/load/threads", "Threads with a QP each move their own bytes", threads)
CASE("verbs/load/shared-qp", "Threads can post to one QP and poll one CQ at once", shared_qp)
CASE("verbs/load/soak", "Writes, sends and reads in both directions stay right, for --time", soak)
