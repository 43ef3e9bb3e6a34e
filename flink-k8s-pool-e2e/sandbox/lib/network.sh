# shellcheck shell=bash
# A star of network namespaces with no route out: the hub holds the control plane and routes between
# nodes. Node N is 172.30.N.2, and its pods are in 10.200.N.0/24.

HUB_ADDRESS=172.30.0.1
POD_RANGE=10.200.0.0/16
SERVICE_RANGE=10.100.0.0/16
API_SERVICE_ADDRESS=10.100.0.1

in_hub() {
  nsenter --net=/run/netns/hub "$@"
}

node_address() {
  echo "172.30.$1.2"
}

create_router() {
  ip netns add "$1"
  ip -netns "$1" link set lo up
  nsenter --net="/run/netns/$1" sysctl --quiet net.ipv4.ip_forward=1
}

create_hub_network() {
  create_router hub
  ip -netns hub address add "$HUB_ADDRESS/32" dev lo
}

create_node_network() {
  local n=$1
  create_router "node-$n"
  ip -netns hub -batch - <<TEXT
link add node-$n up type veth peer eth0 netns node-$n
address add 172.30.$n.1/24 dev node-$n
route add 10.200.$n.0/24 via $(node_address "$n")
TEXT
  ip -netns "node-$n" -batch - <<TEXT
address add $(node_address "$n")/24 dev eth0
link set eth0 up
route add default via 172.30.$n.1
TEXT
  # Any node's kube-proxy can resolve a service address for a client in the hub.
  ((n > 1)) || ip -netns hub route add "$SERVICE_RANGE" via "$(node_address 1)"
}

# The one way in from the machine: a free loopback port, relayed to the API server. Sets GATEWAY_PORT.
open_gateway() {
  background gateway-inner in_hub socat UNIX-LISTEN:/run/api.sock,fork,backlog=64 "TCP:$HUB_ADDRESS:6443,nodelay"
  background gateway socat TCP-LISTEN:0,bind=127.0.0.1,fork,backlog=64,nodelay UNIX-CONNECT:/run/api.sock
  wait_for "the gateway" find_gateway_port $!
}

find_gateway_port() {
  GATEWAY_PORT=$(ss --no-header --listening --tcp --numeric --processes |
    sed -nE "s/.* 127\.0\.0\.1:([0-9]+) .*pid=$1,.*/\1/p")
  [[ -n $GATEWAY_PORT ]]
}
