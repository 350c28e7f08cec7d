# shellcheck shell=bash
# Sourced by the scripts beside it: private LTTng daemons on loopback, which end with the script.

LTTNG_HOME=$(mktemp -d)
export LTTNG_HOME
chmod 777 "$LTTNG_HOME"
daemons=()
trap 'kill "${daemons[@]}" 2>/dev/null; wait; rm -rf "$LTTNG_HOME"' EXIT

# Root's session daemon would be the whole machine's.
user=()
((EUID == 0)) && user=(setpriv --reuid=65534 --regid=65534 --clear-groups)

# Scripts that run at the same time get ports of their own, below those that the kernel hands out.
first_port=$((20000 + $$ % 3000 * 4))

# control ARGUMENT...: the lttng command.
control() {
  "${user[@]}" timeout 60 lttng --no-sessiond "$@" >/dev/null
}

# Compiles app.c, with CFLAGS.
build_app() {
  local source flags
  read -ra flags <<<"${CFLAGS-}"
  source=$(dirname "${BASH_SOURCE[0]}")
  gcc -O2 -Wall -Werror "${flags[@]}" -I "$source" "$source/app.c" -o "$LTTNG_HOME/app" -llttng-ust -ldl -pthread
}

# app ARGUMENT...: runs it.
app() {
  LTTNG_UST_ALLOW_BLOCKING=1 LTTNG_UST_REGISTER_TIMEOUT=-1 "${user[@]}" "$LTTNG_HOME/app" "$@"
}

# await COMMAND...: repeats COMMAND until it succeeds, for up to 20 seconds.
await() {
  for _ in {1..200}; do
    "$@" 2>/dev/null && return
    sleep 0.1
  done
  "$@"
}

start_session_daemon() {
  "${user[@]}" lttng-sessiond --quiet --no-kernel --agent-tcp-port=$((first_port + 3)) &
  daemons+=($!)
  await control list
}

# create_session OPTION...: a session called `app`, with the further options in SESSION.
create_session() {
  local options
  read -ra options <<<"${SESSION-}"
  control create app "${options[@]}" "$@"
}

# start_tracing [OPTION... NAME]: records the program's events, with the CONTEXTS. With arguments, they go to a channel
# that blocks when it is full, so that none is lost. With no arguments, they go to LTTng's default channel.
start_tracing() {
  local contexts context
  if (($# > 0)); then
    control enable-channel -u --blocking-timeout=inf "$@"
    control enable-event -u -c "${!#}" 'app:*'
  else
    control enable-event -u 'app:*'
  fi
  read -ra contexts <<<"${CONTEXTS-vtid procname}"
  for context in "${contexts[@]}"; do control add-context -u -t "$context"; done
  control start
}
