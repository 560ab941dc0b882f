# Plays crontab, systemctl and launchctl: stand_in.sh STATE PROGRAM ARGUMENT...
#
# STATE is a folder: `crontab`, one empty file per running or enabled job, `calls`, and
# `fail-PROGRAM-VERB`, which holds the error that the verb is to fail with. A launchd job is also
# marked by `disabled-LABEL`, or by `exited-LABEL` if it is loaded but has no process.

PATH=/usr/bin:/bin
state=$1 program=$2
shift 2

fail() {
  printf '%s\n' "$1" >&2
  exit 1
}

play_crontab() {
  case $1 in
    -) cat >"$state/crontab" ;;
    -l) if [ -e "$state/crontab" ]; then cat "$state/crontab"; else fail "no crontab for someone"; fi ;;
    *) fail "crontab: unknown option $1" ;;
  esac
}

play_systemctl() {
  verb=$1 unit=
  shift
  for unit; do :; done
  active=$state/active-$unit enabled=$state/enabled-$unit
  case $verb in
    is-active) [ -e "$active" ] && exit 0 || exit 3 ;;
    is-enabled) [ -e "$enabled" ] && exit 0 || exit 3 ;;
  esac
  [ -z "$unit" ] || [ -e "$HOME/.config/systemd/user/$unit" ] || fail "Unit $unit not found."
  case $verb in
    restart) : >"$active" ;;
    enable) : >"$enabled" ;;
    disable)
      rm -f "$enabled"
      case " $* " in *" --now "*) rm -f "$active" ;; esac
      ;;
    daemon-reload | show-environment) ;;
    *) fail "Unknown command verb $verb." ;;
  esac
}

play_launchctl() {
  for last; do :; done
  label=${last##*/}
  loaded=$state/active-${label%.plist}
  disabled=$state/disabled-${label%.plist} exited=$state/exited-${label%.plist}
  if [ "$1" = enable ]; then
    rm -f "$disabled"
  elif [ "$1" = bootstrap ]; then
    [ ! -e "$loaded" ] && [ ! -e "$disabled" ] && [ -e "$last" ] ||
      fail "Bootstrap failed: 5: Input/output error"
    rm -f "$exited"
    : >"$loaded"
  elif [ ! -e "$loaded" ]; then
    fail "Could not find service"
  elif [ "$1" = bootout ]; then
    rm "$loaded"
  elif [ "$1" = print ]; then
    [ -e "$exited" ] && job="spawn scheduled" || job=running
    printf '%s = {\n\tstate = %s\n\tcoalition = {\n\t\tstate = active\n\t}\n}\n' "$last" "$job"
  else
    fail "Unrecognized subcommand: $1"
  fi
}

if [ "$program" = systemctl ]; then
  [ "$1" = --user ] || fail "Access denied"
  shift
fi
printf '%s\n' "$program $*" >>"$state/calls"
[ ! -e "$state/fail-$program-$1" ] || fail "$(cat "$state/fail-$program-$1")"
"play_$program" "$@"
