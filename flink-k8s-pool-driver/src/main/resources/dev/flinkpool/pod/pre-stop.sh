# shellcheck shell=bash
# The preStop hook of Flink's container. It uses nothing but bash. HoldHook leaves the comments out.
# Arguments: seconds to hold, the user's grace period, how the agent's files begin, the /dev path of
# the REST service, the pattern of an RPC connection, and then the user's own hook.
hold=$1 grace=$2 files=$3$FLINK_K8S_POOL_POD_UID rest=$4 rpc=$5
shift 5

# Bash has no sleep, so it waits for a pipe that nobody writes to.
exec 8<> <(:)
pause() { read -r -t "$1" -u 8; }

connected() {
  local sockets table
  for table in /proc/net/tcp /proc/net/tcp6; do
    [[ -r $table ]] && sockets+=$(<$table)
  done
  [[ ! $sockets || $sockets =~ $rpc ]]
}

# An agent that does not renew its word is frozen. One that has done so may be collecting garbage.
agent_holds() {
  if [[ $word != "$last" ]]; then
    [[ $last ]] && started=1 silence=30
    last=$word heard=$SECONDS
  fi
  [[ $word != go ]] && ((SECONDS - heard < silence))
}

# A miss may be a hiccup of the network, but not if the TaskManager has lost its own connection too.
rest_answers() {
  local patience=1 tries=3
  if connected; then started=1; else patience=0.25 tries=1; fi
  ((started)) || return 1
  exec 9< <({ : 3<>"$rest" && echo; } 2>/dev/null)
  if read -r -t $patience -u 9; then misses=0; else
    (($? > 128)) && kill -9 $! 2>/dev/null
    ((++misses < tries))
  fi
}

# Signals the processes of this container alone, also in a process namespace that is shared.
signal() {
  local process variable none=1
  for process in /proc/[0-9]*; do
    [[ $process == "/proc/$BASHPID" ]] && continue
    while IFS= read -r -d '' variable; do
      [[ $variable == "FLINK_K8S_POOL_POD_UID=${FLINK_K8S_POOL_POD_UID:?}" ]] && kill -"$1" "${process#/proc/}" && none=0
    done <"$process/environ"
  done
  return $none
}

# After a failed probe the kubelet starts the container again, which Flink's own pod would not have.
if [[ -e $files.ended ]]; then
  hold=-1 grace=1
  set --
fi

told=0 started=0 misses=0 last='' heard=0 silence=5 SECONDS=0
# The word may be left from before a crash.
connected || silence=2
{ : >"$files.begun" && told=1; } 2>/dev/null
while ((SECONDS <= hold)); do
  if ((told)) && { read -r word <"$files.agent"; } 2>/dev/null; then
    agent_holds || break
    pause 0.05
  else
    rest_answers || break
    pause 0.5
  fi
done
exec 9<&-

# The kubelet would wait out the unused part of the hold too, so the user's grace period is kept
# from here. Process 1 cannot be killed from inside, and loses SIGTERM while it is a start script.
{
  for ((left = grace; left > 0; left--)); do
    pause 1
    ((started)) || [[ ! -e $files.ended ]] || signal TERM || exit
  done
  while signal TERM; do
    pause 2
    signal KILL
  done
} </dev/null &>/dev/null &

(exec "$@" 8<&-)
status=$?
((told)) && : >"$files.ended"
exit $status
