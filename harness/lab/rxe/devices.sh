# shellcheck shell=dash
# Makes rxe0 and rxe1 on the ends of a veth pair. The guest's init sources it.
load crc32_generic ipv6 af_packet veth 8021q rdma_rxe
on_host sh -c 'command -v rdma' >/dev/null || die "the rxe lab needs rdma: install iproute2, or run make setup"

# Only link-local addresses cross the pair: the kernel would route any other through lo.
# Neighbours are fixed, so that no packet waits for discovery.
echo 0 >/proc/sys/net/ipv6/conf/default/accept_dad
echo 0 >/proc/sys/net/ipv6/conf/default/router_solicitations
echo 1 >/proc/sys/net/ipv6/conf/default/addr_gen_mode
on_host sh -e <<'END' ||
ip -batch - <<IP
link set lo up
link add eth0 address 02:00:00:00:00:01 mtu 4200 type veth peer eth1 address 02:00:00:00:00:02 mtu 4200
address add fe80::ff:fe00:1/64 dev eth0 nodad
address add fe80::ff:fe00:2/64 dev eth1 nodad
link set eth0 up
link set eth1 up
neighbour add fe80::ff:fe00:2 lladdr 02:00:00:00:00:02 dev eth0
neighbour add fe80::ff:fe00:1 lladdr 02:00:00:00:00:01 dev eth1
IP
rdma -b - <<RDMA
link add rxe0 type rxe netdev eth0
link add rxe1 type rxe netdev eth1
RDMA
END
	die "cannot make the devices: the kernel needs RDMA_RXE, INFINIBAND_USER_ACCESS, IPV6 and VETH"
