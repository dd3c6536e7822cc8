# Usage: supervise COMMAND...
# Runs the container's command, and again whenever run.sh asks. notes.go reads the [lo] lines.

if [ $# -eq 0 ]; then
	echo "[lo] neither the image nor the manifest names a command" >&2
	exit 127
fi
[ "$_state" ] || exec "$@"

pass_on() {
	[ -z "$_child" ] || kill "-$1" "$_child" 2>/dev/null
}

# await_child sets _status once the child has ended, or returns early for a restart.
await_child() {
	while true; do
		[ "$_stopping" ] || [ ! -e "$_state.restart" ] || return
		wait "$_child"
		_status=$?
		# A status above 128 may only mean that a signal woke us.
		[ "$_status" -gt 128 ] && [ -d "/proc/$_child" ] || break
	done
	# The signal and the end may have come together.
	wait "$_child" 2>/dev/null
	_again=$?
	[ "$_again" -eq 127 ] || _status=$_again
	_child=
}

await_restart() {
	until [ "$_stopping" ] || [ -e "$_state.restart" ]; do
		nap 0.1
	done
}

_child= _stopping= _restarts=0 _status=0
for _signal in TERM INT QUIT; do
	trap "_stopping=$_signal; pass_on $_signal" "$_signal"
done
for _signal in HUP USR1 USR2 WINCH; do
	trap "pass_on $_signal" "$_signal"
done
trap : ALRM
echo $$ >"$_state.supervisor"
exec 3<&0

until [ "$_stopping" ]; do
	_tag=$$.$_restarts.
	[ ! -e "$_state.restart" ] || rm -f "$_state.restart"
	(
		export LO_PROCESS="$_tag"
		exec "$@" <&3 3<&-
	) &
	_child=$!
	[ -z "$_stopping" ] || pass_on "$_stopping"
	await_child
	if [ -z "$_stopping" ] && [ ! -e "$_state.restart" ]; then
		[ "$_restarts" -gt 0 ] && [ "$_status" -ne 0 ] || break
		# A new container would get the same files and crash again, and take no sync meanwhile.
		echo "[lo] the process ended with exit code $_status, and starts again after the next sync"
		await_restart
	fi
	[ -z "$_stopping" ] || break
	end_tree "$_tag" "$_child"
	[ -z "$_child" ] || wait "$_child" 2>/dev/null
	_child= _restarts=$((_restarts + 1))
	echo "[lo] the process starts again"
done
exit "$_status"
