# shellcheck shell=bash disable=SC2034 # the tests use these variables
# shellcheck source=t/lib.sh
. "$(dirname "$0")/../lib.sh"

wrappers=/opt/mem-model/contrib/schedulers

# Slurm is of no use here, and takes the guest's time.
systemctl stop 'slurmd-*' slurmctld slurmdbd database

# Prints the caller's cgroup, and the lowest memory.max above it, in MiB.
cat >limit <<'SCRIPT'
#!/bin/bash
cgroup=$(sed -n 's/^0:://p' /proc/self/cgroup)
echo "cgroup $cgroup"
while [[ $cgroup = /?* ]]; do
	cat "/sys/fs/cgroup$cgroup/memory.max" 2>/dev/null
	cgroup=${cgroup%/*}
done | sort -n | awk '/^[0-9]/ && !seen++ { print "limit", $1 / 1048576 }'
SCRIPT
chmod 755 limit
