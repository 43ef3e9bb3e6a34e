# shellcheck shell=bash
# What the sandbox needs, and getting it from Debian and conda-forge. Progress goes to stderr.

# Each Debian package, with the program or file that shows it is there.
PACKAGES=(
  containerd:containerd runc:runc containernetworking-plugins:/usr/lib/cni/bridge
  iproute2:ip iptables:iptables conntrack:conntrack procps:sysctl util-linux:nsenter
  socat:socat jq:jq openssl:openssl "libjemalloc2:/usr/lib/$(uname -m)-linux-gnu/libjemalloc.so.2"
)

missing_packages() {
  local entry
  for entry in "${PACKAGES[@]}"; do
    command -v "${entry#*:}" >/dev/null || [[ ${entry#*:} == /* && -f ${entry#*:} ]] || echo "${entry%%:*}"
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

program_path() {
  local package
  case ${1:-} in
    helm) package=kubernetes-helm ;;
    prometheus) package=prometheus ;;
    java) package=openjdk=8 ;;
    *) die "'${1:-}' is not a program that the tests use. Give helm, prometheus or java." ;;
  esac
  cached "$CACHE/$1" conda_create "$CACHE/$1" "$package"
  echo "$CACHE/$1/bin/$1"
}

install_all() {
  install_packages
  install_tools
}

# Prints each thing that is missing and that `install` cannot supply.
obstacles() {
  if [[ $(uname -s) != Linux ]]; then
    echo "Linux (this is $(uname -s))"
    return
  fi
  if [[ $EUID != 0 ]]; then
    echo "root (running as $(id -un))"
  elif ! unshare --net --mount --pid --fork --mount-proc true 2>/dev/null; then
    echo "the right to create namespaces (in a container, it must be privileged)"
  fi
  conda_program >/dev/null || [[ -e ${TOOLS%/bin}/.complete ]] || echo "micromamba or conda"
  [[ -x $(java_home)/bin/jlink ]] || echo "a JDK with jlink"
  command -v apt-get >/dev/null || missing_packages | sed 's/$/ (there is no apt-get to install it)/'
}

check_machine() {
  local missing
  missing=$(obstacles | paste -sd';' - | sed 's/;/; /g')
  [[ -z $missing ]] || die "this machine lacks: $missing"
}

java_home() {
  echo "${JAVA_HOME:-$(dirname "$(dirname "$(readlink -f "$(command -v java)")")")}"
}

flink_home() {
  [[ ${1:-} =~ ^[12]\.[0-9]+\.[0-9]+$ ]] || die "'${1:-}' is not a Flink version. Give one such as 2.2.0."
  cached "$CACHE/flink-$1" fetch_flink "$1" "$CACHE/flink-$1"
  echo "$CACHE/flink-$1"
}

# conda-forge has Flink's jars in one package and its scripts in another, which has fewer releases.
fetch_flink() {
  local version=$1 home=$2 scripts=2.1.0 package
  [[ $version != 1.* ]] || scripts=1.20.0
  echo "Installing from conda-forge: Flink $version" >&2
  conda_create "$home/conda/jars" --no-deps "apache-flink-libraries=$version"
  conda_create "$home/conda/scripts" --no-deps "apache-flink=$scripts"
  while read -r package; do
    find "$package" -mindepth 1 -maxdepth 1 -regex '.*/\(bin\|conf\|lib\|opt\|plugins\)' \
      -exec cp -rL -t "$home" {} +
  done < <(find "$home/conda" -type d -name pyflink -prune)
  rm -rf "$home/conda"
  mkdir -p "$home/log"
  chmod -R a+rX "$home"
  chmod a+x "$home"/bin/*
  # The download binds to localhost. An image must not.
  sed -i -E -e '/^ +host: localhost$/d' -e 's/^( +[a-z-]*(host|address)): localhost$/\1: 0.0.0.0/' \
    "$home/conf/config.yaml"
}
