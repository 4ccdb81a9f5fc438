#include "harness/target/wire_port.h"

#include "conformance/check/verbs/local_endpoint.h"
#include "conformance/check/verbs/port.h"
#include "harness/safety/wire_guard.h"
#include "harness/target/verbs_faults.h"
#include "harness/transport/packet_socket.h"

#include <errno.h>
#include <netinet/in.h>

/* A path MTU of 1024, one word too many and all the headers. */
#define LEAST_MTU 1200

static bool made_qp(const void *end, uint32_t qp_num)
{
	return local_endpoint_exists(end, qp_num);
}

static int find_link(const struct ibv_gid_entry *gid, const char *name, struct interface *ours,
		     struct wire_link *link, struct problem *problem)
{
	char device_name[IF_NAMESIZE];
	struct interface device;
	struct in6_addr address;

	if (interface_find(name, ours, problem))
		return -EINVAL;
	if (gid->gid_type != IBV_GID_TYPE_ROCE_V2 ||
	    !if_indextoname(gid->ndev_ifindex, device_name))
		return problem_set(problem, -EINVAL,
				   "GID %u is not one of RoCE v2; --gid-index names another",
				   gid->gid_index);
	if (interface_find(device_name, &device, problem))
		return -EINVAL;
	if (!strcmp(ours->parent, device.parent))
		return problem_set(problem, -EINVAL,
				   "that is the port under test; name another on the same link");
	if (ours->mtu < LEAST_MTU)
		return problem_set(problem, -EINVAL, "its MTU is below %d", LEAST_MTU);
	memcpy(&address, &gid->gid, sizeof(address));
	*link = (struct wire_link){ .ipv4 = IN6_IS_ADDR_V4MAPPED(&address),
				    .has_vlan = device.is_vlan && !ours->is_vlan };
	link->vlan = link->has_vlan ? device.vlan : 0;
	memcpy(&link->device, &address, sizeof(address));
	memcpy(link->device_mac, device.mac, ETH_ALEN);
	return 0;
}

static int open_port(struct target *target, const struct target_options *options,
		     struct problem *problem)
{
	const struct wire_limits limits = { target->allow, target_options_interval_us(options),
					    made_qp, &target->verbs->local };
	const struct verbs_fault_layer *faults = NULL;
	struct interface interface;
	struct wire_port *port;
	struct wire_link link;

	if (find_link(&target->verbs->local.gid, options->wire, &interface, &link, problem))
		return -EINVAL;
	if (options->faults && !(faults = verbs_faults_load(options->faults, problem)))
		return -EINVAL;
	port = packet_socket_new(&interface, &link);
	if (port && faults)
		port = faults->cover(port);
	target->wire = port ? wire_guard_new(port, &limits) : NULL;
	if (target->wire)
		return 0;
	problem_set(problem, -ENOMEM, "out of memory");
	return -ENOMEM;
}

int wire_port_open(struct target *target, const struct target_options *options, json_t *identity,
		   struct problem *problem)
{
	bool roce =
		target->verbs && target->verbs->local.port.link_layer == IBV_LINK_LAYER_ETHERNET;
	struct problem why;

	/* The peer's own kernel has to be put out of the way. */
	target->cm_by_mad = target->verbs && !roce && target->verbs->has_peer && target->mad_peer &&
			    target->allow == ALLOW_LAB;
	if (!options->wire) {
		target->no_wire = roce ? OBSTACLE(NEEDS_OPTION, "needs --wire IFACE, a second "
								"Ethernet port on the same link")
				       : OBSTACLE(NOT_APPLICABLE, "needs a RoCE port and --wire");
		return 0;
	}
	if (!target->verbs)
		return problem_set(problem, -EINVAL, "--wire needs verbs: %s",
				   target->no_verbs.text);
	if (!roce)
		return problem_set(problem, -EINVAL, "--wire goes with a RoCE port");
	if (open_port(target, options, &why))
		return problem_set(problem, -EINVAL, "--wire %s: %s", options->wire, why.text);
	json_object_set_new(identity, "wire",
			    json_pack("{so si si}", "interface", text_json(options->wire), "ip",
				      target->wire->link->ipv4 ? 4 : 6, "vlan",
				      target->wire->link->vlan));
	return 0;
}
