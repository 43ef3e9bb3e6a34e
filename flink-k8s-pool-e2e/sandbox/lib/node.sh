# shellcheck shell=bash
# One node: containerd, kube-proxy and a kubelet, with a network, mounts and a host name of their own.

# The kubelet sets these for the whole machine unless it reads them as they are here.
KUBELET_SYSCTLS=(
  kernel/keys/root_maxbytes:25000000 kernel/keys/root_maxkeys:1000000 kernel/panic:10
  kernel/panic_on_oops:1 vm/overcommit_memory:1 vm/panic_on_oom:0
)

start_node() {
  create_node_network "$1"
  background "node-$1" nsenter --net="/run/netns/node-$1" unshare --uts --mount "$SANDBOX" internal-node "$1"
}

run_node() {
  local n=$1 home=$STATE/node-$1
  [[ $(readlink /proc/self/ns/uts) != "$(readlink /proc/1/ns/uts)" ]] || die "internal-node is for 'up' alone"
  mkdir -p "$home/cni"
  echo "node-$n" >/proc/sys/kernel/hostname
  isolate_paths "$home"
  pod_network "$n" >"$home/cni/pods.conflist"
  containerd_config "$home" >"$home/containerd.toml"
  kubelet_config >"$home/kubelet.yaml"
  echo $$ >"$home/pid"

  background "node-$n-containerd" containerd --config="$home/containerd.toml"
  wait_for containerd ctr --connect-timeout=1s version
  load_pause_image
  # The zeros keep kube-proxy away from settings of the whole machine.
  background "node-$n-kube-proxy" kube-proxy --kubeconfig="$INNER_KUBECONFIG" --cluster-cidr="$POD_RANGE" \
    --oom-score-adj=0 --conntrack-max-per-core=0 \
    --conntrack-tcp-timeout-close-wait=0 --conntrack-tcp-timeout-established=0
  exec kubelet --kubeconfig="$INNER_KUBECONFIG" --config="$home/kubelet.yaml" --node-ip="$(node_address "$n")" \
    --node-labels="topology.kubernetes.io/region=sandbox,topology.kubernetes.io/zone=zone-$(((n - 1) % 2 + 1))"
}

isolate_paths() {
  local path setting
  mount --make-rshared /
  mount -t tmpfs tmpfs /run
  for path in /var/lib/kubelet /var/lib/cni /var/log; do
    make_mount_point "$path"
    mkdir -p "$1$path"
    mount --bind "$1$path" "$path"
  done
  for setting in "${KUBELET_SYSCTLS[@]}"; do
    path=/proc/sys/${setting%:*}
    [[ -e $path ]] || continue
    echo "${setting#*:}" >"/run/${path##*/}"
    mount --bind "/run/${path##*/}" "$path"
  done
}

pod_network() {
  jq --null-input --arg subnet "10.200.$1.0/24" '{
    name: "pods", cniVersion: "0.4.0",
    plugins: [{type: "bridge", isDefaultGateway: true, hairpinMode: true, ipam: {type: "host-local", $subnet}}]
  }'
}

containerd_config() {
  cat <<TOML
version = 2
root = "$1/containerd"
disabled_plugins = ["io.containerd.internal.v1.opt"]

[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "$PAUSE_IMAGE"
cni = { conf_dir = "$1/cni", bin_dir = "/usr/lib/cni" }
# What a restricted machine may refuse.
disable_apparmor = true
disable_hugetlb_controller = true
restrict_oom_score_adj = true
TOML
}

kubelet_config() {
  cat <<YAML
kind: KubeletConfiguration
apiVersion: kubelet.config.k8s.io/v1beta1
clusterDomain: cluster.local
clusterDNS: ["$HUB_ADDRESS"]
resolvConf: ""
volumePluginDir: /var/lib/kubelet/volume-plugins
# Its port can be reached only from inside the sandbox.
authentication:
  webhook: {enabled: false}
  anonymous: {enabled: true}
authorization: {mode: AlwaysAllow}
# The nodes share one machine, so none of them may manage its cgroups, limits, swap or disk.
# They do evict a pod that passes its own limit on disk.
cgroupsPerQOS: false
cpuCFSQuota: false
enforceNodeAllocatable: []
evictionHard: {imagefs.available: "0%", nodefs.available: "0%"}
failSwapOn: false
imageGCHighThresholdPercent: 100
volumeStatsAggPeriod: 5s
maxOpenFiles: 0
oomScoreAdj: 0
YAML
}
