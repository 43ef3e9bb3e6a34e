# shellcheck shell=bash
# OCI images from cached layers: this machine's shell tools, its JDK, a Flink home, and an overlay.
# A layer is a folder with one tar file, named by its digest. A node is sent only those that it lacks.

PAUSE_IMAGE=sandbox.local/pause:latest
BASE_LAYER=$CACHE/layer-base-2
# jdk.httpserver is for the Prometheus reporter. Without jdk.jfr, a JVM does not list its classes.
JAVA_MODULES=java.se,jdk.crypto.ec,jdk.httpserver,jdk.jfr,jdk.management,jdk.management.agent,jdk.naming.dns,jdk.net,jdk.security.auth,jdk.unsupported,jdk.zipfs

# What Flink's scripts call. There is no curl, as there may be none in a user's image.
IMAGE_PROGRAMS=(
  awk basename bash cat cp cut date dirname echo env expr find flock grep head hostname id kill ln ls
  mkdir mv printf readlink rm sed sh sleep sort tail tee timeout touch tr true uname wc xargs
)

# seal LAYER OWNER: turns LAYER/root into the layer's tar file.
seal() {
  tar --create --file="$1/tar" --directory="$1/root" --owner="$2" --group="$2" --numeric-owner \
    --sort=name --mode=a+rX .
  mv "$1/tar" "$1/$(sha256sum <"$1/tar" | cut -c-64)"
  rm -rf "$1/root"
}

# copy_libraries ROOT BINARY...: the system libraries that the binaries load.
copy_libraries() {
  { ldd "${@:2}" 2>/dev/null || true; } | tr -s ' \t' '\n' | grep -E '^/(usr/)?lib.*[^:]$' | sort -u |
    xargs -n 1 cp --dereference --parents --target-directory="$1"
}

build_base_layer() {
  cached "$BASE_LAYER" fill_base_layer "$BASE_LAYER/root"
}

fill_base_layer() {
  local root=$1 program libc
  mkdir -p "$root"/{etc,usr/bin}
  mkdir -m 1777 "$root/tmp"
  ln -s usr/bin "$root/bin"
  for program in "${IMAGE_PROGRAMS[@]}"; do
    cp --dereference "$(type -P "$program")" "$root/usr/bin/$program"
  done
  copy_libraries "$root" "$root"/usr/bin/*
  # RocksDB's native library asks for these by name.
  libc=$(ldd "$root/usr/bin/bash" | awk '$1 ~ /^libc\.so/ {print $3}')
  cp --dereference --parents "${libc%/*}"/lib{dl.so.2,gcc_s.so.1,m.so.6,pthread.so.0,rt.so.1,stdc++.so.6} "$root"
  # As in Flink's official image. Under glibc's allocator, a TaskManager that reopens RocksDB outgrows its limit.
  cp --dereference "${libc%/*}/libjemalloc.so.2" "$root/usr/libjemalloc.so"
  printf '%s\n' root:x:0:0::/:/bin/bash flink:x:9999:9999::/opt/flink:/bin/bash >"$root/etc/passwd"
  # Flink names this script as its containers' command.
  # shellcheck disable=SC2016
  printf '%s\n' '#!/bin/sh' 'export LD_PRELOAD=/usr/libjemalloc.so' 'exec "$@"' >"$root/docker-entrypoint.sh"
  chmod 755 "$root/docker-entrypoint.sh"
  seal "$BASE_LAYER" 0
}

fill_java_layer() {
  local java=$1/root/opt/java
  "$(java_home)/bin/jlink" --output "$java" --no-header-files --no-man-pages --strip-java-debug-attributes \
    --add-modules "$JAVA_MODULES"
  "$java/bin/java" -Xshare:dump >/dev/null
  copy_libraries "$1/root" "$java"/lib/{server/libjvm,libjava,libnet,libzip}.so
  seal "$1" 0
}

# fill_flink_layer LAYER FOLDER...: puts the folders into the image's Flink home.
fill_flink_layer() {
  mkdir -p "$1/root/opt/flink"
  cp --recursive --dereference --target-directory="$1/root/opt/flink" "${@:2}"
  seal "$1" 9999
}

load_flink_image() {
  (($# == 2 || $# == 3)) || die "usage: sandbox image NAME VERSION [DIR]"
  local name=$1 version=$2 overlay=${3:-} home java work pid loads=()
  [[ $name == *.*/*:* ]] || die "'$name' is not a full image name. Give one such as sandbox.local/flink:2.2.0."
  [[ -z $overlay || -d $overlay ]] || die "'$overlay' is not a folder"
  enter true
  home=$(flink_home "$version")
  java=$CACHE/layer-java-$(cat "$(java_home)/release" - <<<"$JAVA_MODULES" | sha256sum | cut -c-12)
  cached "$java" fill_java_layer "$java"
  cached "$CACHE/layer-flink-$version" fill_flink_layer "$CACHE/layer-flink-$version" "$home"/{bin,conf,lib,log}
  local layers=("$BASE_LAYER" "$java" "$CACHE/layer-flink-$version")
  work=$(mktemp --directory --tmpdir="$STATE")
  if [[ -n $overlay ]]; then
    fill_flink_layer "$work/overlay" "$overlay"/*
    layers+=("$work/overlay")
  fi
  write_image "$work/image" "$name" '{
    "User": "9999", "WorkingDir": "/opt/flink", "Entrypoint": ["/docker-entrypoint.sh"],
    "Env": ["PATH=/opt/flink/bin:/opt/java/bin:/usr/bin", "JAVA_HOME=/opt/java", "FLINK_HOME=/opt/flink"]
  }' "${layers[@]}"
  for pid in "$STATE"/node-*/pid; do
    import_image "$work/image" enter nsenter --mount --target "$(cat "$pid")" &
    loads+=($!)
  done
  for pid in "${loads[@]}"; do wait "$pid"; done
  rm -rf "$work"
}

load_archive() {
  (($# == 2)) || die "usage: sandbox load ARCHIVE NAME"
  local pid ctr own
  own=$(tar --extract --to-stdout --file="$1" manifest.json | jq --raw-output '.[0].RepoTags[0]')
  for pid in "$STATE"/node-*/pid; do
    ctr=(enter nsenter --mount --target "$(cat "$pid")" ctr --namespace=k8s.io images)
    "${ctr[@]}" import - <"$1" >/dev/null
    "${ctr[@]}" tag --force "$("${ctr[@]}" list --quiet | grep --max-count=1 "/library/$own$")" "$2:${own##*:}" >/dev/null
  done
}

load_pause_image() {
  write_image /run/pause "$PAUSE_IMAGE" '{"Entrypoint": ["/usr/bin/sleep", "infinity"]}' "$BASE_LAYER"
  import_image /run/pause env
}

# add_blob LAYOUT FILE DIGEST MEDIA_TYPE: links the file into the layout and prints its descriptor.
add_blob() {
  ln -s "$2" "$1/blobs/sha256/$3"
  printf '{"mediaType": "application/vnd.oci.image.%s", "digest": "sha256:%s", "size": %s}\n' \
    "$4" "$3" "$(stat --format=%s "$2")"
}

# add_json LAYOUT KIND: the same, for a document on standard input.
add_json() {
  cat >"$1/$2.json"
  add_blob "$1" "$1/$2.json" "$(sha256sum <"$1/$2.json" | cut -c-64)" "$2.v1+json"
}

# write_image LAYOUT NAME RUN_CONFIG LAYER...
write_image() {
  local layout=$1 name=$2 run=$3 layer file layers config architecture
  architecture=$(uname -m | sed 's/x86_64/amd64/; s/aarch64/arm64/')
  mkdir -p "$layout/blobs/sha256"
  layers=$(for layer in "${@:4}"; do
    for file in "$layer"/*; do add_blob "$layout" "$file" "${file##*/}" layer.v1.tar; done
  done | jq --slurp .)
  config=$(jq --argjson config "$run" --arg architecture "$architecture" \
    '{os: "linux", $architecture, $config, rootfs: {type: "layers", diff_ids: map(.digest)}}' <<<"$layers" |
    add_json "$layout" config)
  jq --argjson config "$config" '{schemaVersion: 2, $config, layers: .}' <<<"$layers" |
    add_json "$layout" manifest |
    jq --arg name "$name" '{schemaVersion: 2, manifests: [.annotations["io.containerd.image.name"] = $name]}' \
      >"$layout/index.json"
  echo '{"imageLayoutVersion": "1.0.0"}' >"$layout/oci-layout"
}

# import_image LAYOUT COMMAND...: COMMAND runs its arguments on the node.
import_image() {
  local ctr=("${@:2}" ctr --namespace=k8s.io) present
  present=$("${ctr[@]}" content list --quiet | sed 's/^sha256://')
  tar --create --dereference --directory="$1" --exclude-from=<(echo "$present") oci-layout index.json blobs |
    "${ctr[@]}" images import - >/dev/null
}
