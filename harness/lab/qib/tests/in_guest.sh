#!/bin/bash
# The tests of test_qib.sh that run inside the guest, all in one boot. They go in the order of their
# names, and each leaves the link active.
. harness/tests/lib.sh
PATH=$PATH:/usr/sbin

# is DEVICE FILE TEXT: what sysfs says of its port.
is() {
	local text
	read -r text <"/sys/class/infiniband/$1/ports/1/$2"
	same "$3" "$text"
}

both_are() {
	is qib0 "$@" && is qib1 "$@"
}

counter() {
	cat "/sys/class/infiniband/$1/ports/1/counters/$2"
}

# link OPERATION...: a Set of qib0's own PortInfo.
link() {
	ibportstate -C qib0 -P 1 -D 0 1 "$@" >/dev/null
}

# Its sweeps would move the counters and the link's state.
pause_opensm() {
	opensm=$(pidof opensm)
	kill -STOP "$opensm"
	trap 'kill -CONT $opensm' EXIT
}

# It sweeps only when it is told to, and a sweep that finds the link still training does nothing.
sweep_to_active() {
	kill -HUP "$opensm"
	sleep 2
	both_are state '4: ACTIVE'
}

resume_opensm() {
	kill -CONT "$opensm"
	await sweep_to_active
}

test_1_the_hcas_look_like_real_ones() {
	both_are state '4: ACTIVE'
	both_are rate '40 Gb/sec (4X QDR)'
	both_are link_layer InfiniBand
	is qib0 sm_lid "$(</sys/class/infiniband/qib1/ports/1/lid)"
	same ib_qib "$(basename "$(readlink /sys/class/infiniband/qib0/device/driver)")"
}

is_counted_at_both_ends() {
	local sent received packets
	sent=$(counter qib0 port_xmit_data) received=$(counter qib1 port_rcv_data)
	packets=$(counter qib0 port_xmit_packets)
	smpquery -C qib0 -P 1 -D nodedesc 0,1 >name || return
	packets=$(($(counter qib0 port_xmit_packets) - packets))
	# LRH, BTH, DETH, the MAD and the ICRC are 72 words.
	[ $packets -gt 0 ] &&
		same $((sent + packets * 72)) "$(counter qib0 port_xmit_data)" &&
		same $((received + packets * 72)) "$(counter qib1 port_rcv_data)"
}

# The kernel's own query to the paused SA is sent again, and can come between two readings.
test_2_a_packet_is_counted_at_both_ends() {
	pause_opensm
	await is_counted_at_both_ends
	has name 'lab qib1'
}

test_3_the_link_goes_down_at_both_ends_and_retrains() {
	pause_opensm
	link disable
	is qib0 phys_state '3: Disabled'
	is qib1 phys_state '2: Polling'
	both_are state '1: DOWN'
	link width 1
	link enable
	await both_are state '2: INIT'
	both_are rate '10 Gb/sec (1X QDR)'
	same '1 1' "$(counter qib0 link_downed) $(counter qib1 link_downed)"
	# Until the SM makes it active, it carries SMPs and nothing else.
	smpquery -C qib0 -P 1 -D nodedesc 0,1 >/dev/null
	exits 255 perfquery -C qib0 -P 1 -t 100 1 1
	link width 3
	link reset
	resume_opensm
	both_are rate '40 Gb/sec (4X QDR)'
	perfquery -C qib0 -P 1 1 1 >/dev/null
}

test_4_the_stimulus_sets_one_port() {
	IBCONFORM_LID=$(($(</sys/class/infiniband/qib0/ports/1/lid)))
	export IBCONFORM_LID
	same exact "$(qib-stimulus <<<PortCounters.SymbolErrorCounter=9)"
	same '9 0' "$(counter qib0 symbol_error) $(counter qib1 symbol_error)"
	IBCONFORM_LID=77 exits 1 qib-stimulus </dev/null
}

# The broadcast group, and that of all IPv4 hosts.
is_joined() {
	[ "$(saquery -C qib0 --smkey 1 -m | grep -c 'PortGid.*c3d4')" -ge 2 ]
}

test_5_the_default_run_changes_nothing_and_blames_nobody_for_ipoib() {
	echo 1 >/proc/sys/net/ipv6/conf/default/disable_ipv6
	modprobe ib_ipoib
	ip link set ib0 up
	await is_joined
	saquery -C qib0 --smkey 1 MCMR >before
	exits 0 "$IBCONFORM" run -C qib0 -o out mad pma sa smp
	saquery -C qib0 --smkey 1 MCMR >after
	cmp before after
	same 9 "$(counter qib0 symbol_error)"
	verdicts out >all
	has all 'sa/mcmember/list/existing pass'
	# OpenSM passes over some components of a query for paths or ports, whoever has joined what.
	silent jq -r '.findings[]? | select(.component == "sm")
		| select(.verdict == "fail" or (.rule | IN("sa-path-filter", "sa-filter-port") | not)).key' out/results.jsonl
}

run_tests
