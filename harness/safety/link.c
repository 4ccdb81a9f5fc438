#include "harness/safety/link.h"

#include "conformance/check/clock.h"
#include "conformance/check/mad/own_group.h"
#include "harness/os/interrupt.h"
#include "harness/safety/in_flight.h"
#include "harness/safety/secrets.h"
#include "harness/transport/tap.h"

#include <errno.h>
#include <ibcodec/raw.h>
#include <stdlib.h>
#include <string.h>

#define MAX_REDIRECTS 4
#define BUSY_FIRST_WAIT_US (2 * US_PER_MS)
#define BUSY_LONGEST_WAIT_US (500 * US_PER_MS)
#define BUSY_PATIENCE_US (10 * US_PER_SECOND)

/*
 * A TID is a serial number times an odd constant. All its bytes vary, so a swapped or cut one
 * shows, and the inverse tells a late reply to an old request from a reply to none.
 */
#define SCRAMBLE UINT32_C(0x9e3779b1)
#define UNSCRAMBLE UINT32_C(0x0e8b2f51)
_Static_assert((uint32_t)(SCRAMBLE *UNSCRAMBLE) == 1, "not inverses");

#define HEADER(name, mad) IBC_MAD_GET(MADHeader, name, mad, IBC_MAD_SIZE)

struct flight {
	struct mad_exchange *x;
	bool airborne; /* if not, it waits for `due` to be sent */
	uint32_t serial;
	uint64_t due, busy_wait, busy_total;
	unsigned redirects;
};

struct batch {
	struct link *link;
	struct link_route *route;
	struct flight flights[LINK_MAX_WINDOW];
	size_t count;
	uint64_t woke;	   /* when the last wait ended */
	uint64_t extended; /* when the deadlines were last put off */
	bool untended;	   /* some flight may have to be sent, or given up */
	bool halted;
};

uint64_t link_now(const struct link *link)
{
	struct transport *t = link->transport;

	return t->ops->now ? t->ops->now(t) : clock_us();
}

static void land(struct batch *b, struct flight *f, enum mad_outcome outcome)
{
	f->x->outcome = outcome;
	f->x->why = outcome == MAD_BROKEN ? OBSTACLE(BLOCKED, b->link->error.text) : NO_OBSTACLE;
	b->halted |= outcome != MAD_ANSWERED;
	b->link->broken = outcome == MAD_BROKEN;
	memmove(f, f + 1, (size_t)(b->flights + --b->count - f) * sizeof(*f));
}

static void land_all(struct batch *b, enum mad_outcome outcome)
{
	while (b->count)
		land(b, b->flights, outcome);
}

/* Its sender wants to see that no reply comes. */
static bool is_for_silence(const struct mad_exchange *x)
{
	return x->may_be_silent && (x->keyless || mad_is_response(x->request));
}

static int launch(struct batch *b, struct flight *f, uint64_t time)
{
	struct link *link = b->link;
	struct mad_exchange *x = f->x;
	uint8_t wire[IBC_MAD_SIZE];
	int err;

	f->serial = link->serial++;
	IBC_MAD_SET(MADHeader, TransactionID, x->request, IBC_MAD_SIZE,
		    (uint32_t)(f->serial * SCRAMBLE));
	secrets_insert(&link->shared->keys, b->route->keyed, link->shown_m_key, x, wire);
	/* First, since the send may be what crashes a plug-in or the machine. */
	x->frames[0] = tap_frame(link->transport, TAP_TO, &b->route->now, x->request, IBC_MAD_SIZE);
	in_flight_calling(x, &link->transport->info.gid);
	/* A kernel discards a reply that comes after this, and our own deadline can move. */
	err = link->transport->ops->send(link->transport, &b->route->now, wire,
					 b->route->timeout_ms * b->route->window);
	in_flight_returned();
	if (err)
		return problem_set(&link->error, err, "cannot send a MAD: %s", strerror(-err));
	if (link->shared->interval_us)
		link->shared->next_send = time + link->shared->interval_us;
	f->airborne = true;
	f->due = time + (is_for_silence(x) ? b->route->brief_ms : b->route->timeout_ms) * US_PER_MS;
	return 0;
}

static bool expects_reply(const struct mad_exchange *x)
{
	return ibc_response_method(HEADER(Method, x->request)) || is_for_silence(x);
}

/* Sends what is due, gives up on what is overdue, and returns when to look again. */
static uint64_t tend(struct batch *b)
{
	const struct link_shared *shared = b->link->shared;
	uint64_t time = link_now(b->link), next = UINT64_MAX;

	for (struct flight *f = b->flights; f < b->flights + b->count;) {
		if (!f->airborne && f->due < shared->next_send)
			f->due = shared->next_send;
		if (!f->airborne && f->due <= time) {
			bool halted = b->halted;

			if (launch(b, f, time)) {
				land(b, f, MAD_BROKEN);
				continue;
			}
			if (!expects_reply(f->x)) {
				land(b, f, MAD_SILENT);
				b->halted = halted;
				continue;
			}
		}
		next = f->due < next ? f->due : next;
		f++;
	}
	return next;
}

/* Only once nothing is waiting to be read, so that a stall of ours is not held against the agent.
 */
static void expire(struct batch *b)
{
	uint64_t time = link_now(b->link);

	for (struct flight *f = b->flights; f < b->flights + b->count;) {
		if (f->airborne && f->due <= time)
			land(b, f, MAD_SILENT);
		else
			f++;
	}
}

static int keep_reply(struct batch *b, struct mad_exchange *x, const struct mad_arrival *arrival)
{
	uint8_t *reply = x->first;

	free(x->table);
	x->table = NULL;
	memset(x->first, 0, sizeof(x->first));
	if (arrival->length > IBC_MAD_SIZE && !(reply = x->table = malloc(arrival->length)))
		return problem_set(&b->link->error, -ENOMEM, "out of memory");
	x->reply = memcpy(reply, arrival->mad, arrival->length);
	x->length = arrival->length;
	secrets_remove(&b->link->shared->keys, b->route->keyed, &b->link->shown_m_key, x, reply);
	x->frames[1] = tap_frame(b->link->transport, TAP_FROM, &b->route->now, reply, x->length);
	return 0;
}

static bool follow_redirect(struct batch *b, struct flight *f)
{
	struct mad_address *to = &b->route->now;
	struct ibc_ClassPortInfo info;

	ibc_mad_decode(IBC_LAYOUT(ClassPortInfo), &info, f->x->reply, f->x->length);
	if (mad_agent_of(f->x->request) == AGENT_SMA || f->redirects++ == MAX_REDIRECTS ||
	    info.RedirectLID >= IBC_MLID_FIRST || info.RedirectGID.raw[0] == 0xff ||
	    (!info.RedirectLID && gid_is_zero(&info.RedirectGID)) || !info.RedirectQP ||
	    info.RedirectQP == ibc_field_max(IBC_FIELD(ClassPortInfo, RedirectQP)))
		return false;
	if (info.RedirectLID)
		to->lid = info.RedirectLID;
	if (!gid_is_zero(&info.RedirectGID)) {
		to->global = true;
		to->gid = info.RedirectGID;
	}
	if (info.RedirectP_Key)
		to->p_key = info.RedirectP_Key;
	to->qp = info.RedirectQP;
	to->q_key = info.RedirectQ_Key;
	to->sl = info.RedirectSL;
	return true;
}

/* A status that only repeats the request's own says nothing about the agent. */
static bool says(const struct mad_exchange *x, uint16_t bit)
{
	return ibc_mad_status(x->reply, x->length) & ~ibc_mad_status(x->request, IBC_MAD_SIZE) &
	       bit;
}

static void take_reply(struct batch *b, struct flight *f, const struct mad_arrival *arrival)
{
	uint64_t time = b->woke;

	/* Those sent later may have queued behind this one, so their time starts now. */
	if (time - b->extended >= US_PER_MS) {
		b->extended = time;
		for (struct flight *other = b->flights; other < b->flights + b->count; other++)
			if (other->airborne && other->serial - f->serial < UINT32_MAX / 2)
				other->due = time + (b->route->timeout_ms + 1) * US_PER_MS;
	}
	f->airborne = false;
	f->due = time;
	if (keep_reply(b, f->x, arrival)) {
		land(b, f, MAD_BROKEN);
	} else if (says(f->x, IBC_STATUS_BUSY)) {
		f->busy_wait = f->busy_wait ? 2 * f->busy_wait : BUSY_FIRST_WAIT_US;
		if (f->busy_wait > BUSY_LONGEST_WAIT_US)
			f->busy_wait = BUSY_LONGEST_WAIT_US;
		f->due += f->busy_wait;
		f->busy_total += f->busy_wait;
		if (f->busy_total > BUSY_PATIENCE_US)
			land(b, f, MAD_BUSY);
	} else if (!says(f->x, IBC_STATUS_REDIRECT) || !follow_redirect(b, f)) {
		if (b->count > 1 && b->link->port->on_reply)
			b->link->port->on_reply(b->link->port->context, f->x);
		land(b, f, MAD_ANSWERED);
	}
}

static bool sets_port_info(const uint8_t *mad)
{
	return mad_agent_of(mad) == AGENT_SMA && HEADER(Method, mad) == IBC_METHOD_SET &&
	       HEADER(AttributeID, mad) == IBC_ATTR(PortInfo);
}

static void take_arrival(struct batch *b, const struct mad_arrival *arrival)
{
	const struct link *link = b->link;
	uint64_t tid = IBC_MAD_GET(MADHeader, TransactionID, arrival->mad, arrival->length);
	uint32_t serial = (uint32_t)tid * UNSCRAMBLE;
	bool ever_ours = serial - link->first_serial < link->serial - link->first_serial;
	bool response = IBC_MAD_GET(MADHeader, Method, arrival->mad, arrival->length) &
			IBC_METHOD_RESPONSE_BIT;

	if (link->verbatim && (uint32_t)tid == link->verbatim_tid) {
		if (arrival->undelivered || keep_reply(b, link->verbatim, arrival))
			return;
		link->verbatim->outcome = MAD_ANSWERED;
		/* Or no later Set would be heeded. */
		if (sets_port_info(link->verbatim->request) && !link->transport->info.in_process)
			link->shared->keys.m_key = link->shown_m_key;
		return;
	}
	for (struct flight *f = b->flights; f < b->flights + b->count; f++) {
		if (!f->airborne)
			continue;
		if (f->serial != serial) {
			f->x->saw_wrong_tid |= response && !ever_ours && !arrival->undelivered;
			continue;
		}
		if (arrival->undelivered)
			land(b, f, MAD_SILENT);
		else
			take_reply(b, f, arrival);
		return;
	}
}

/* As the transport's receive, but what comes unasked goes to the inbox, and gives -EINTR. */
static int receive(struct link *link, uint64_t deadline, struct mad_arrival *arrival)
{
	int err = link->transport->ops->receive(link->transport, deadline, arrival);
	struct mad_incoming *in = &link->inbox[link->unread];

	if (err || !link->listening || arrival->undelivered || link->unread == LINK_INBOX)
		return err;
	*in = (struct mad_incoming){ .from = arrival->from };
	memcpy(in->mad, arrival->mad,
	       arrival->length < IBC_MAD_SIZE ? arrival->length : IBC_MAD_SIZE);
	if (mad_class_of(in->mad) != link->listening ||
	    !mad_method_in(in->mad, link->listening->unasked))
		return 0;
	secrets_scrub(&link->shared->keys, in->mad, IBC_MAD_SIZE);
	secrets_clear_header(in->mad);
	secrets_clear_trap(in->mad);
	in->frame = tap_frame(link->transport, TAP_FROM, &in->from, in->mad, IBC_MAD_SIZE);
	link->unread++;
	return -EINTR;
}

static void note_wait(const struct link *link)
{
	if (link->port->on_wait)
		link->port->on_wait(link->port->context);
}

static void await(struct batch *b, uint64_t deadline)
{
	struct link *link = b->link;
	struct mad_arrival arrival;
	size_t count = b->count;
	int err = receive(link, deadline, &arrival);

	b->woke = link_now(link);
	if (!err) {
		take_arrival(b, &arrival);
	} else if (err != -ETIMEDOUT && err != -EINTR) {
		problem_set(&link->error, err, "cannot receive a MAD: %s", strerror(-err));
		land_all(b, MAD_BROKEN);
	}
	/* A stream of strays must not put the deadline off for ever either. */
	if (err == -ETIMEDOUT || b->woke > deadline + US_PER_SECOND)
		expire(b);
	/* After a plain reply the old deadline will do, since at worst it is early. */
	b->untended = b->count == count || b->woke >= deadline;
}

size_t link_exchange(struct link *link, struct mad_exchange *const *all, size_t count)
{
	struct batch b = { .link = link, .route = &link->routes[mad_agent_of(all[0]->request)] };
	uint64_t deadline = 0;
	size_t started = 0;

	/* Several classes share it, and a redirect is one class's. */
	if (b.route == &link->routes[AGENT_SERVICE])
		b.route->now = b.route->home;
	while (b.count || (started < count && !b.halted)) {
		/* In bursts, which wake whoever reads them less often. */
		bool refill = b.count <= b.route->window * 3 / 4;

		while (refill && started < count && !b.halted && b.count < b.route->window) {
			b.flights[b.count++] = (struct flight){ .x = all[started++] };
			b.untended = true;
		}
		if (interrupted() && !link->tidying)
			land_all(&b, MAD_INTERRUPTED);
		if (b.untended) {
			deadline = tend(&b);
			note_wait(link);
		}
		if (b.count)
			await(&b, deadline);
	}
	return started;
}

void link_drop_table(struct mad_exchange *x)
{
	if (!x->table)
		return;
	x->reply = memcpy(x->first, x->table, IBC_MAD_SIZE);
	x->length = IBC_MAD_SIZE;
	free(x->table);
	x->table = NULL;
}

bool link_probe(struct link *link, struct mad_exchange *x, unsigned tries)
{
	struct link_route *route = &link->routes[mad_agent_of(x->request)];

	for (unsigned i = 0; i < tries; i++) {
		link_exchange(link, &x, 1);
		link_drop_table(x);
		if (x->outcome != MAD_SILENT || x->saw_wrong_tid)
			return x->outcome != MAD_BROKEN;
		route->now = route->home;
	}
	return false;
}

bool link_send_verbatim(struct link *link, struct mad_exchange *x, struct mad_exchange *probe)
{
	const struct link_route *route = &link->routes[mad_agent_of(x->request)];
	size_t key_at = mad_class_of(x->request)->key_at;
	struct mad_exchange keyed = { .trusted = x->trusted };
	uint8_t wire[IBC_MAD_SIZE];
	uint32_t tid = link->serial++ * SCRAMBLE;
	bool alive;
	int err;

	memcpy(keyed.request, x->request, IBC_MAD_SIZE);
	secrets_insert(&link->shared->keys, route->keyed, 0, &keyed, wire);
	if (memcmp(keyed.request + key_at, x->request + key_at, sizeof(uint64_t)) != 0)
		memcpy(wire, x->request, IBC_MAD_SIZE);
	if (!HEADER(TransactionID, wire))
		IBC_MAD_SET(MADHeader, TransactionID, wire, IBC_MAD_SIZE, tid);
	x->frames[0] = tap_frame(link->transport, TAP_TO, &route->home, x->request, IBC_MAD_SIZE);
	in_flight_calling(x, &link->transport->info.gid);
	err = link->transport->ops->send(link->transport, &route->home, wire, route->timeout_ms);
	in_flight_returned();
	x->outcome = err ? MAD_WITHHELD : MAD_SILENT;
	x->why =
		err ? OBSTACLE(NOT_CARRIED, "not carried: the host refuses this MAD") : NO_OBSTACLE;
	link->verbatim = x;
	link->verbatim_tid = (uint32_t)HEADER(TransactionID, wire);
	alive = err || link_probe(link, probe, LINK_TRIES);
	link->verbatim = NULL;
	return alive;
}

static void wait_for(struct link *link, unsigned ms, bool any_unasked)
{
	uint64_t deadline = link_now(link) + ms * US_PER_MS;
	struct mad_arrival ignored;
	int err = 0;

	while ((!err || err == -EINTR) && !(any_unasked && link->unread) &&
	       link_now(link) < deadline && (!interrupted() || link->tidying))
		err = receive(link, deadline, &ignored);
}

void link_pause(struct link *link, unsigned ms)
{
	wait_for(link, ms, false);
}

bool link_receive(struct link *link, struct mad_incoming *in, unsigned ms)
{
	struct mad_arrival ignored;

	if (ms)
		wait_for(link, ms, true);
	else
		receive(link, link_now(link), &ignored);
	if (!link->unread)
		return false;
	*in = link->inbox[0];
	memmove(link->inbox, link->inbox + 1, --link->unread * sizeof(*in));
	return true;
}

int link_answer(struct link *link, const struct mad_incoming *in, const uint8_t reply[IBC_MAD_SIZE])
{
	uint8_t wire[IBC_MAD_SIZE];

	memcpy(wire, reply, sizeof(wire));
	IBC_MAD_SET(MADHeader, TransactionID, wire, sizeof(wire), HEADER(TransactionID, in->mad));
	secrets_clear_header(wire);
	tap_frame(link->transport, TAP_TO, &in->from, wire, sizeof(wire));
	if (mad_agent_of(wire) == AGENT_SMA)
		IBC_MAD_SET(SMPHeader, M_Key, wire, sizeof(wire), link->shared->keys.m_key);
	return link->transport->ops->send(link->transport, &in->from, wire, 0);
}
