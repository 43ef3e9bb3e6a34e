# shellcheck shell=bash
# etcd, the API server with RBAC, the controller manager, the scheduler and CoreDNS, all in the hub.

# For clients inside the sandbox's networks. $KUBECONFIG goes through the gateway.
INNER_KUBECONFIG=$STATE/kubeconfig-inner

start_control_plane() {
  open_gateway
  create_credentials
  background etcd in_hub etcd --data-dir="$STATE/etcd" --unsafe-no-fsync
  start_api_server
  background controller-manager in_hub kube-controller-manager --kubeconfig="$INNER_KUBECONFIG" \
    --secure-port=0 --leader-elect=false --root-ca-file="$STATE/tls.crt" \
    --service-account-private-key-file="$STATE/signing.key" --flex-volume-plugin-dir=/run/volume-plugins
  background scheduler in_hub kube-scheduler --kubeconfig="$INNER_KUBECONFIG" \
    --secure-port=0 --leader-elect=false
  start_dns
}

create_credentials() {
  local token
  token=$(openssl rand -hex 24)
  echo "$token,sandbox-admin,1,system:masters" >"$STATE/tokens.csv"
  openssl genrsa -out "$STATE/signing.key" 2048
  openssl req -x509 -days 90 -nodes -newkey rsa:2048 -subj /CN=sandbox \
    -addext "subjectAltName=IP:127.0.0.1,IP:$HUB_ADDRESS,IP:$API_SERVICE_ADDRESS,DNS:kubernetes.default.svc" \
    -keyout "$STATE/tls.key" -out "$STATE/tls.crt" 2>/dev/null
  kubeconfig "$HUB_ADDRESS:6443" "$token" >"$INNER_KUBECONFIG"
  kubeconfig "127.0.0.1:$GATEWAY_PORT" "$token" >"$KUBECONFIG"
}

kubeconfig() {
  cat <<YAML
apiVersion: v1
kind: Config
current-context: sandbox
contexts:
  - name: sandbox
    context: {cluster: sandbox, user: admin}
clusters:
  - name: sandbox
    cluster: {server: "https://$1", certificate-authority: "$STATE/tls.crt"}
users:
  - name: admin
    user: {token: "$2"}
YAML
}

start_api_server() {
  # conda-forge's etcd is too old for WatchList: with it on, every pod watch of Flink's fails.
  background api-server in_hub kube-apiserver --feature-gates=WatchList=false \
    --etcd-servers=http://127.0.0.1:2379 \
    --bind-address="$HUB_ADDRESS" --advertise-address="$HUB_ADDRESS" \
    --service-cluster-ip-range="$SERVICE_RANGE" --kubelet-preferred-address-types=InternalIP \
    --tls-cert-file="$STATE/tls.crt" --tls-private-key-file="$STATE/tls.key" \
    --authorization-mode=RBAC --token-auth-file="$STATE/tokens.csv" \
    --enable-admission-plugins=OwnerReferencesPermissionEnforcement \
    --service-account-issuer=https://kubernetes.default.svc \
    --service-account-key-file="$STATE/signing.key" \
    --service-account-signing-key-file="$STATE/signing.key" \
    --audit-policy-file="${SANDBOX%/*}/audit-policy.yaml" --audit-log-path="$STATE/log/audit.jsonl"
  wait_for "the API server" kubectl get --raw=/readyz
}

start_dns() {
  cat >"$STATE/Corefile" <<TEXT
. {
  bind $HUB_ADDRESS
  kubernetes cluster.local in-addr.arpa {
    kubeconfig $INNER_KUBECONFIG sandbox
    ttl 1
  }
}
TEXT
  background dns in_hub coredns -conf "$STATE/Corefile"
}
