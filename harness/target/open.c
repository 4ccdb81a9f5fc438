#include "harness/target/open.h"

#include "conformance/check/wire/port.h"
#include "harness/safety/in_flight.h"
#include "harness/target/describe.h"
#include "harness/target/mad_ports.h"
#include "harness/target/peer_host.h"
#include "harness/target/verbs_port.h"
#include "harness/target/wire_port.h"
#include "harness/transport/ibsim.h"
#include "harness/transport/in_process.h"
#include "harness/transport/peer_mad.h"
#include "harness/transport/relay.h"
#include "harness/transport/umad.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

/* What an open target owns. */
struct holdings {
	struct mad_ports ports;
	struct peer_link link;
};

/* What target_open has so far. */
struct opening {
	struct target *target;
	const struct target_options *options;
	json_t *identity;
	struct problem *problem;
	struct local_port local, peer; /* `peer` only if it is an adapter's */
	struct transport *transport, *peer_transport;
	struct peer_link *link;
};

static int open_peer(struct opening *o)
{
	const struct target_options *options = o->options;

	if (!options->peer_port)
		return 0;
	if (o->local.simulated && !options->peer_host)
		return relay_open(options->peer_device, &o->peer_transport, o->problem);
	/* Without MADs on either port, it is still a peer for verbs. */
	if (!o->transport || o->peer.ethernet || o->local.ethernet)
		return 0;
	return options->peer_host ? peer_mad_open(o->link, &o->peer_transport, o->problem)
				  : umad_transport_open(&o->peer, 0, options->lab,
							&o->peer_transport, o->problem);
}

static int find_peer(struct opening *o, bool even_if_down)
{
	const struct target_options *options = o->options;
	json_t *identity;
	int err;

	if (options->peer_host && !options->peer_port)
		return problem_set(o->problem, -EINVAL,
				   "--peer-host needs --peer NAME:PORT, a port of that host");
	if (!options->peer_port || (o->local.simulated && !options->peer_host))
		return 0;
	json_object_set_new(o->identity, "peer", identity = json_object());
	if (options->peer_host) {
		o->target->lost = o->link->lost.text;
		return peer_host_open(o->link, options, &o->peer, identity, o->problem);
	}
	err = local_port_search(options->peer_device, (uint8_t)options->peer_port, even_if_down,
				&o->peer, o->problem);
	if (!err)
		describe_local_port(identity, &o->peer);
	return err ? err : lock_device(&options->locks, &o->peer, o->problem);
}

static int open_adapter(struct opening *o, const char *output)
{
	const struct target_options *options = o->options;
	struct target *target = o->target;
	/* A run on a bench may have been cut off while it had the link down. */
	bool owed = target->allow >= ALLOW_BENCH && output && ledger_count(output) > 0;
	int err =
		local_port_search(options->device, (uint8_t)options->port,
				  owed && options->device && options->port, &o->local, o->problem);

	if (err || (err = lock_device(&options->locks, &o->local, o->problem)) ||
	    (err = find_peer(o, owed)))
		return err;
	describe_local_port(o->identity, &o->local);
	if (options->swapped) {
		target->no_mad = OBSTACLE(NOT_CARRIED, "not carried: to test a port's MADs, run "
						       "ibconform on its own host");
		return 0;
	}
	if (o->local.simulated && !options->lab)
		json_object_set_new(o->identity, "simulator", text_json(ibsim_name()));
	err = umad_transport_open(&o->local, options->gid_index, options->lab, &o->transport,
				  &target->mad_problem);
	if (err && options->node_by != NODE_LOCAL)
		return problem_set(o->problem, -ENODEV, "%s", target->mad_problem.text);
	/* A RoCE port need not serve MADs, and its host seldom loads ib_umad. */
	if (err && err != -EACCES && o->local.ethernet)
		target->no_mad = OBSTACLE(NOT_CARRIED, target->mad_problem.text);
	else if (err)
		target->no_mad = OBSTACLE(NO_ACCESS, target->mad_problem.text);
	return open_peer(o);
}

/* The keys of --keys come before the plug-in's own. */
static int open_plugin(struct opening *o, struct keys *keys)
{
	const struct plugin *plugin;
	int err;

	in_flight_hook("open");
	err = in_process_open(o->options->agent, o->options->faults, &o->transport,
			      &o->peer_transport, o->problem);
	in_flight_returned();
	if (err)
		return err;
	plugin = in_process_plugin(o->transport);
	keys->m_key = keys->m_key ? keys->m_key : plugin->subnet.m_key;
	keys->sm_key = keys->sm_key ? keys->sm_key : plugin->subnet.sm_key;
	keys->pm_key = keys->pm_key ? keys->pm_key : plugin->subnet.pm_key;
	describe_plugin(o->identity, plugin->agent);
	return 0;
}

static struct obstacle why_no_verbs(const struct opening *o)
{
	struct target *target = o->target;

	if (target->mad && !target->mad->facts.node.local)
		return OBSTACLE(NOT_APPLICABLE, "not carried: verbs reach only a local port");
	if (o->local.has_verbs)
		return NO_OBSTACLE;
	if (!*o->local.device || o->local.simulated ||
	    (target->mad && target->mad->facts.node.is_switch))
		return OBSTACLE(NOT_APPLICABLE, "not carried: the target has no verbs");
	problem_set(&target->verbs_problem, 0,
		    "libibverbs cannot open %s: the provider for its driver, %s, is not installed "
		    "(ibverbs-providers), ib_uverbs is not loaded, or this user may not use it",
		    o->local.device, *o->local.driver ? o->local.driver : "unknown");
	return OBSTACLE(NO_ACCESS, target->verbs_problem.text);
}

static int open_verbs(struct opening *o)
{
	struct target *target = o->target;
	int err;

	target->no_verbs = why_no_verbs(o);
	if (!o->local.has_verbs && o->options->faults && *o->local.device)
		return problem_set(o->problem, -EINVAL, "--fault needs a lab that has faults");
	if (target->no_verbs.kind)
		return 0;
	err = verbs_port_open(o->options, &o->local, o->options->peer_port ? &o->peer : NULL,
			      o->identity, &target->verbs, &target->verbs_problem);
	if (err)
		target->no_verbs = OBSTACLE(NO_ACCESS, target->verbs_problem.text);
	*o->problem = target->verbs_problem;
	return err == -EINVAL ? err : 0;
}

static int open_mad(struct opening *o, const char *output)
{
	struct target *target = o->target;
	struct mad_ports *ports = target->owner;

	target->mad = &ports->local.port;
	target->mad_peer = o->peer_transport ? &ports->peer.port : NULL;
	return mad_ports_open(ports, o->transport, o->peer_transport, output, o->identity,
			      o->problem);
}

int target_open(struct target *target, const struct target_options *options, const char *output,
		json_t *identity, struct problem *problem)
{
	struct opening o = { target, options, identity, problem, .transport = NULL };
	struct holdings *holdings = target->owner = calloc(1, sizeof(*holdings));
	struct mad_ports *ports = target->owner;
	int err;

	if (!holdings)
		return problem_set(problem, -ENOMEM, "out of memory");
	o.link = &holdings->link;
	target->allow = target_options_allow(options);
	ports->options = options;
	describe_run(identity, options);
	err = keys_load(&ports->settings.link.keys, options->keys, problem);
	if (err)
		return err;
	if (options->agent || (options->lab && !strcasecmp(options->lab, "model")))
		err = open_plugin(&o, &ports->settings.link.keys);
	else
		err = open_adapter(&o, output);
	if (err && o.transport)
		o.transport->ops->close(o.transport);
	else if (o.transport)
		err = open_mad(&o, output);
	if (!err)
		err = open_verbs(&o);
	if (target->lost && *target->lost)
		return problem_set(problem, -ENODEV, "%s", target->lost);
	if (!err && options->swapped && !target->verbs)
		return problem_set(problem, -ENODEV, "--under-test peer needs verbs: %s",
				   target->no_verbs.text);
	return err ? err : wire_port_open(target, options, identity, problem);
}

void target_restore(struct target *target)
{
	if (target->mad)
		mad_ports_restore(target->owner);
}

void target_close(struct target *target)
{
	if (target->wire)
		target->wire->ops->close(target->wire);
	if (target->verbs)
		verbs_port_close(target->verbs);
	if (target->owner) {
		mad_ports_close(target->owner);
		peer_link_close(&((struct holdings *)target->owner)->link);
	}
	free(target->owner);
}
