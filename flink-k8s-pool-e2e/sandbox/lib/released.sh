# shellcheck shell=bash
# A released overlay, by default the first, built from this repository's history, for the tests of an upgrade.

RELEASED_COMMIT=0f553e1f6f7c9cf93e8d718845bcaabbd5153fbe

released_overlay() {
  RELEASED_COMMIT=${1:-$RELEASED_COMMIT}
  [[ $RELEASED_COMMIT =~ ^[0-9a-f]{7,40}$ ]] || die "'$1' is not a commit. Give its hash."
  local folder=$CACHE/released-${RELEASED_COMMIT:0:7}
  cached "$folder" build_released "$folder"
  echo "$folder"
}

build_released() {
  local source=$1/source repository=${SANDBOX%/*}/../..
  git -C "$repository" cat-file -e "$RELEASED_COMMIT^{commit}" ||
    die "the released jar is built from commit $RELEASED_COMMIT, which git cannot find here." \
      "In a shallow clone, run: git fetch --unshallow"
  echo "Building the jar of commit ${RELEASED_COMMIT:0:7}" >&2
  mkdir -p "$source" "$1/lib"
  git -C "$repository" archive "$RELEASED_COMMIT" | tar --extract --directory="$source"
  mvn --batch-mode --quiet --file "$source/pom.xml" --projects flink-k8s-pool-driver --also-make \
    -Dquick -Dmaven.test.skip package >&2 || die "commit $RELEASED_COMMIT did not build"
  mv "$source/flink-k8s-pool-driver/target/flink-k8s-pool.jar" "$1/lib"
  mv "$source/flink-dist-overlay/src/overlay/pool" "$1"
  rm -rf "$source"
}
