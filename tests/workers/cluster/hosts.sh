#!/usr/bin/env bash
# Runs the command in "$@" against a scheduler and two workers, each on a host of its own.
# Run it in new user, network, mount and process namespaces, whose end removes all that it made.
# The hosts work in $HOSTS, and cannot see the current folder.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

mount -t tmpfs none /run
ip link set lo up
ip link add bridge type bridge
ip address add 10.77.0.254/24 dev bridge
ip link set bridge up

on_host() {
    local name=host$1 address=10.77.0.$1
    shift
    ip netns add "$name"
    ip link add "to-$name" type veth peer name eth0 netns "$name"
    ip link set "to-$name" master bridge up
    ip -n "$name" address add "$address/24" dev eth0
    ip -n "$name" link set eth0 up
    ip -n "$name" link set lo up
    mkdir "$HOSTS/$name"
    # `ip netns exec` makes a mount namespace too, so only this host loses sight of the folder.
    # shellcheck disable=SC2016
    ip netns exec "$name" env -u SIZE DASK_TEMPORARY_DIRECTORY="$HOSTS/$name" \
        sh -c 'mount -t tmpfs none "$PWD" && cd "$DASK_TEMPORARY_DIRECTORY" && exec "$@"' - \
        "$PYTHON" -m dask "$@" --host "$address" --no-dashboard --dashboard-address "$address:0" \
        >"$HOSTS/$name.log" 2>&1 &
}

on_host 1 scheduler --protocol tls --port 8786
for number in 2 3; do
    on_host $number worker tls://10.77.0.1:8786 --nthreads 1 --no-nanny --memory-limit 0
done
for number in 2 3; do
    timeout 120 sh -c "until grep -q 'Registered to' '$HOSTS/host$number.log'; do sleep 0.1; done"
done
"$@"
