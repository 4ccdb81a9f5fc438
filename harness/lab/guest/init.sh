#!/lab/busybox sh
# shellcheck shell=dash
# The guest's first process. It mounts the host's files, makes the lab's devices, and runs the job
# that the host wrote. Those two scripts call the functions below.
/lab/busybox mkdir -p /bin /dev /proc /sys /host /scratch
/lab/busybox --install -s /bin
export PATH=/bin
mount -t proc proc /proc
mount -t devtmpfs dev /dev
exec >/dev/console 2>&1
mount -t sysfs sys /sys

die() {
	echo "lab: $*"
	reboot -f
}

# load MODULE...: each after those that it needs. One that is not here is taken to be built in.
load() {
	local name
	for name; do
		if [ -e "/lab/modules/$name.ko" ] && [ ! -e "/sys/module/$name/initstate" ]; then
			# shellcheck disable=SC2046 # a list of names
			load $(cat "/lab/modules/$name.needs")
			insmod "/lab/modules/$name.ko"
		fi
	done
}

# on_host COMMAND...: runs one of the host's programs.
on_host() {
	chroot /host /usr/bin/env PATH=/usr/sbin:/usr/bin:/sbin:/bin "$@"
}

# daemon LOG COMMAND...: starts one of the host's programs. A worker cannot go on without it,
# but a user's command is free to stop it.
daemon() {
	local log=$1 fate
	shift
	{
		on_host "$@" >"$log" 2>&1
		fate="$1 exited with status $?"
		[ ! -e /worker ] || die "$fate: $(tail -n 5 "$log")"
	} &
}

# mount_9p TAG FOLDER OPTIONS
mount_9p() {
	mkdir -p "$2"
	mount -t 9p -o "trans=virtio,version=9p2000.L,msize=262144,$3" "$1" "$2" ||
		die "cannot mount $2: the kernel needs VIRTIO_PCI, NET_9P_VIRTIO and 9P_FS"
}

# share TAG FOLDER: makes a folder of the host writable. Linux 6.12 holds writes back under
# cache=mmap, and then appends whole pages again to a file that was opened to append. With directio
# each write goes to the host at once, as on 6.1, so a panic loses none either.
share() {
	[ -d "/host$2" ] || die "cannot reach $2: you must be able to list each folder above it"
	mount_9p "$1" "/host$2" cache=mmap,directio
}

# port NAME: prints the device of a virtio-serial port.
port() {
	local found tries=500
	until found=$(grep -slx "$1" /sys/class/virtio-ports/*/name); do
		tries=$((tries - 1))
		[ $tries -gt 0 ] || die "no port $1: the kernel needs VIRTIO_CONSOLE" >&2
		usleep 10000
	done
	found=${found%/name}
	echo "/dev/${found##*/}"
}

# run_worker ENV-ARGUMENT...
run_worker() {
	: >/worker
	chroot /host /usr/bin/env "$@" "$(port channel)"
	echo "lab: the worker exited with status $?"
}

# run_command ENV-ARGUMENT...: a port opens only once, so the command gets pipes, which it may
# open again as /dev/stdout. What it leaves running is ended, or the pipes would never close.
run_command() {
	local out err status process
	mkfifo /in /out /err
	cat "$(port stdin)" >/in &
	cat /out >"$(port stdout)" &
	out=$!
	cat /err >"$(port stderr)" &
	err=$!
	# In a subshell, because a cat that ends would interrupt our own wait to open a pipe.
	(exec chroot /host /usr/bin/env "$@" </in >/out 2>/err)
	status=$?
	for process in /proc/[0-9]*; do
		case ${process#/proc/} in
		1 | "$out" | "$err") ;;
		*) kill -KILL "${process#/proc/}" 2>/dev/null ;;
		esac
	done
	wait $out $err
	echo $status >/scratch/status
}

# A lab may have something to save once the job has ended.
after_job() { :; }

# Old kernels need virtio_ring first. In the lab's own kernel, every RDMA module calls feedback.
load feedback virtio_ring virtio_pci virtio_console 9pnet_virtio 9p ib_uverbs ib_umad ib_cm

mount_9p root /host ro,cache=loose
mount_9p scratch /scratch cache=none
mount -t devtmpfs dev /host/dev
mount -t proc proc /host/proc
mount -t sysfs sys /host/sys
mkdir -p /dev/shm /dev/lab/bin
mount -t tmpfs shm /host/dev/shm
ln -s /proc/self/fd /dev/fd
ln -s fd/0 /dev/stdin
ln -s fd/1 /dev/stdout
ln -s fd/2 /dev/stderr

# The host may have no module tools, and has none for this kernel's modules.
cp /lab/modules/ib_*.ko /dev/lab
cp /lab/busybox /dev/lab
# The RDMA CM holds ib_cm. It is loaded again when a program wants it.
cat >/dev/lab/bin/rmmod <<'END'
#!/dev/lab/busybox sh
[ "$1" != ib_cm ] || [ ! -e /sys/module/rdma_cm ] || /dev/lab/busybox rmmod rdma_ucm rdma_cm
exec /dev/lab/busybox rmmod "$@"
END
cat >/dev/lab/bin/modprobe <<'END'
#!/dev/lab/busybox sh
[ "$1" != -r ] || exec /dev/lab/bin/rmmod "$2"
[ -e "/sys/module/$1/initstate" ] || exec /dev/lab/busybox insmod "/dev/lab/$1.ko"
END
chmod +x /dev/lab/bin/modprobe /dev/lab/bin/rmmod

# The kernel asks for the RDMA CM when a program first wants it. Until then ib_cm can be unloaded.
mkdir -p /sbin
cat >/sbin/modprobe <<'END'
#!/bin/sh
[ "$3" = rdma-client-rdma_cm ] || exit 1
for name in ib_cm configfs iw_cm rdma_cm rdma_ucm; do /bin/insmod "/lab/modules/$name.ko"; done
exit 0
END
chmod +x /sbin/modprobe

# shellcheck disable=SC1091 # the lab's own
. /scratch/devices.sh
# shellcheck disable=SC1091 # written by the host
. /scratch/job
after_job
reboot -f
