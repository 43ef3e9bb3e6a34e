# shellcheck shell=bash
# Starting and removing the sandbox. All of it lives under one init process with its own process and
# mount namespaces, so when that process ends the kernel takes every process, mount and network with it.

up() {
  local nodes=${1:-4} launcher
  [[ $nodes =~ ^[1-9][0-9]?$ ]] || die "'$nodes' is not a number of nodes. Give 1 to 99."
  check_machine
  install_all
  build_base_layer
  down
  mkdir -p -m 700 "$STATE"
  mkdir -m 777 "$STATE/data"
  mkdir "$STATE/log"
  setsid unshare --pid --fork --kill-child --mount --mount-proc \
    "$SANDBOX" internal-init "$nodes" </dev/null >"$STATE/log/init.log" 2>&1 &
  launcher=$!
  echo "$launcher" >"$STATE/launcher.pid"
  until [[ -e $STATE/ready ]]; do
    if ! kill -0 "$launcher" 2>/dev/null; then
      cat "$STATE/log/init.log" >&2
      die "it did not start. See $STATE/log, then run '$SANDBOX down'."
    fi
    sleep 0.2
  done
}

run_init() {
  local n
  [[ $$ == 1 ]] || die "internal-init is for 'up' alone"
  mount -t tmpfs tmpfs /run
  create_hub_network
  start_control_plane
  for n in $(seq "$1"); do start_node "$n"; done
  for n in $(seq "$1"); do
    wait_for "node-$n" kubectl wait --timeout=2s --for=condition=Ready "node/node-$n"
  done
  wait_for "the controller manager" kubectl get serviceaccount default
  echo "Kubernetes $K8S_VERSION is running with $1 nodes" >"$STATE/ready"
  wait
}

# background LOG COMMAND...
background() {
  "${@:2}" >"$STATE/log/$1.log" 2>&1 &
}

# wait_for WHAT COMMAND...
wait_for() {
  local deadline=$((SECONDS + 120))
  until "${@:2}" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || die "$1 was not ready within two minutes"
    sleep 0.4
  done
}

# Prints the id of the running sandbox's init. The recorded id may be stale, so it is checked.
init_pid() {
  local launcher
  launcher=$(cat "$STATE/launcher.pid" 2>/dev/null) &&
    grep -qa internal-init "/proc/$launcher/cmdline" 2>/dev/null &&
    pgrep --parent "$launcher"
}

status() {
  init_pid >/dev/null || die "it is not running"
  grep --fixed-strings " $K8S_VERSION " "$STATE/ready" 2>/dev/null ||
    die "it is not running with Kubernetes $K8S_VERSION"
}

enter() {
  local init
  init=$(init_pid) || die "it is not running. Start it with '$SANDBOX up'."
  nsenter --target "$init" --pid --mount env --chdir="$PWD" "$@"
}

run_inside() {
  (($#)) || die "exec needs a command"
  KUBECONFIG=$INNER_KUBECONFIG enter nsenter --net=/run/netns/hub "$@"
}

down() {
  local init
  [[ -d $STATE ]] || return 0
  [[ $EUID == 0 ]] || die "root is needed to remove $STATE"
  if init=$(init_pid); then
    kill -KILL "$init"
    wait_for "the shutdown" has_ended "$init"
  fi
  remove_cgroups
  remove_mount_points
  rm -rf --one-file-system "$STATE"
}

has_ended() {
  ! ps -o state= -p "$1" | grep -qv Z
}

# Cgroups outlive their processes. Each container has one under k8s.io, named by its id.
remove_cgroups() {
  local container parents=(/sys/fs/cgroup/k8s.io /sys/fs/cgroup/*/k8s.io)
  for container in "$STATE"/node-*/containerd/io.containerd.grpc.v1.cri/{containers,sandboxes}/*; do
    rmdir "${parents[@]/%//${container##*/}}" 2>/dev/null || true
  done
  rmdir "${parents[@]}" 2>/dev/null || true
}

# Nodes mount over fixed paths. Those that the machine did not have are noted, and go again.
make_mount_point() {
  [[ ! -d $1 ]] || return 0
  make_mount_point "$(dirname "$1")"
  echo "$1" >>"$STATE/mount-points"
  mkdir -p "$1"
}

remove_mount_points() {
  [[ ! -e $STATE/mount-points ]] || sort -ru "$STATE/mount-points" | xargs rmdir 2>/dev/null || true
}
