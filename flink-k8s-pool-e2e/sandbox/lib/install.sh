# shellcheck shell=bash
# What the sandbox needs, and getting it from Debian and conda-forge. Progress goes to stderr.

# Each Debian package, with the program that shows it is there.
PACKAGES=(
  containerd:containerd runc:runc containernetworking-plugins:/usr/lib/cni/bridge
  iproute2:ip iptables:iptables conntrack:conntrack procps:sysctl util-linux:nsenter
  socat:socat jq:jq openssl:openssl
)

missing_packages() {
  local entry
  for entry in "${PACKAGES[@]}"; do
    command -v "${entry#*:}" >/dev/null || echo "${entry%%:*}"
  done
}

install_packages() {
  local missing
  missing=$(missing_packages | xargs)
  [[ -n $missing ]] || return 0
  [[ $EUID == 0 ]] || die "root is needed to install: $missing"
  command -v apt-get >/dev/null || die "apt-get is missing. Install these yourself: $missing"
  echo "Installing from Debian: $missing" >&2
  apt-get update -qq >&2 || die "apt-get update failed"
  # shellcheck disable=SC2086
  DEBIAN_FRONTEND=noninteractive apt-get install -qqy --no-install-recommends $missing >&2 ||
    die "apt-get could not install: $missing"
}

conda_program() {
  command -v micromamba || command -v mamba || command -v conda
}

# conda_create FOLDER ARGUMENT...
conda_create() {
  local conda
  conda=$(conda_program) || die "micromamba or conda is missing"
  rm -rf "$1"
  "$conda" create --yes --quiet --override-channels --channel conda-forge --prefix "$@" >&2 ||
    die "conda-forge could not supply: ${*:2}"
}

# cached FOLDER COMMAND...: runs COMMAND to fill FOLDER, unless an earlier call got to the end.
cached() {
  local folder=$1
  [[ ! -e $folder/.complete ]] || return 0
  mkdir -p "$(dirname "$folder")"
  (
    flock 9
    [[ ! -e $folder/.complete ]] || exit 0
    rm -rf "$folder"
    "${@:2}"
    touch "$folder/.complete"
  ) 9>"$CACHE/.${folder##*/}.lock"
}

install_tools() {
  [[ $(uname -s) == Linux ]] || die "Linux is needed, and this is $(uname -s)"
  cached "${TOOLS%/bin}" fetch_tools
}

fetch_tools() {
  echo "Installing from conda-forge: Kubernetes $K8S_VERSION, etcd, CoreDNS" >&2
  conda_create "${TOOLS%/bin}" "kubernetes-server=$K8S_VERSION" "kubernetes-client=$K8S_VERSION" etcd coredns
}
