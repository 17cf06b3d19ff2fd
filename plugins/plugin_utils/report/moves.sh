set -u
first=${1:-1}
timeout=${EVENKEEL_TIMEOUT_SECONDS:-3600}
poll=${EVENKEEL_POLL_SECONDS:-5}
export OS_COMPUTE_API_VERSION=2.68

for number in "$first" "$timeout" "$poll"; do
  case $number in
    *[!0-9]* | 0?*) printf 'Expected a whole number, found: %s\n' "$number" >&2; exit 2 ;;
  esac
done
if [ "$first" -gt "$moves" ] && [ "$first" -gt 1 ]; then
  printf 'There is no move %s: the plan has %s.\n' "$first" "$moves" >&2
  exit 2
fi

stop() {
  printf 'Move %s of %s failed: %s.\n' "$step" "$moves" "$1" >&2
  printf 'No later move was started. See: openstack server event list %s\n' "$server" >&2
  exit 1
}

# The client prints columns in its own order, whatever is asked, so they are picked out by name.
column() {
  printf '%s\n' "$shown" | sed -n "s/^$1=\"\(.*\)\"\$/\1/p"
}

look() {
  shown=$(openstack server show -f shell -c OS-EXT-SRV-ATTR:host -c OS-EXT-STS:task_state -c locked -c status \
    "$server") || stop "the server cannot be read"
  host=$(column os_ext_srv_attr_host) task=$(column os_ext_sts_task_state)
  locked=$(column locked) status=$(column status)
}

idle() { look; [ "$task" = None ]; }

confirmed() { idle && [ "$status" != VERIFY_RESIZE ]; }

# The server shows on its target before Nova frees the source, whose room the next move may need.
recorded() {
  records=$(openstack server migration list -f value -c Status --server "$server") ||
    stop "its migrations cannot be read"
  record=$(printf '%s\n' "$records" | sed -n 1p)
  case $record in
    completed | confirmed) return 0 ;;
    error | failed | cancelled | reverted) stop "Nova's record of the migration says $record" ;;
    *) return 1 ;;
  esac
}

await() {
  until "$1"; do
    [ "$(date +%s)" -lt "$deadline" ] || stop "it has not ended after $timeout s, and may still be running"
    sleep "$poll"
  done
}

# move STEP NAME ID KIND LOCK SOURCE TARGET COMMAND...
# The client's --wait is no use here: it also reports success when the server stays where it was.
move() {
  step=$1 name=$2 server=$3 kind=$4 lock=$5 source=$6 target=$7
  shift 7
  [ "$step" -ge "$first" ] || return 0
  printf '%s Move %s of %s: %s from %s to %s\n' "$(date +%T)" "$step" "$moves" "$name" "$source" "$target"

  idle || stop "the server is busy ($task)"
  [ "$host" = "$source" ] || stop "the server is on $host, not on $source"
  [ "$locked" != True ] || [ "$lock" = locked ] || stop "the server has been locked"
  case $kind:$status in
    live:ACTIVE | live:PAUSED | cold:SHUTOFF) former=$status ;;
    *) stop "the server is $status, which does not allow a $kind move" ;;
  esac

  deadline=$(($(date +%s) + timeout))
  "$@" || stop "the request failed, though after a timeout Nova may still act on it"
  await idle
  if [ "$kind:$status:$host" = "cold:VERIFY_RESIZE:$target" ]; then
    # Its owner, or Nova's resize_confirm_window, may have been first.
    openstack server resize confirm "$server" || confirmed || stop "it cannot be confirmed"
    await confirmed
  fi
  [ "$host:$status" = "$target:$former" ] || stop "the server is $status on $host, not $former on $target"
  await recorded
  printf '%s Arrived.\n' "$(date +%T)"
}
