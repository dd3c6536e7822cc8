# Usage: run NAME POSITION LOG SECONDS COMMAND
# Runs one step of a live update; an empty COMMAND is the restart. Tilt syncs nothing else
# until this returns, so it only files a request, and waits a second for the one worker
# that takes requests by position. What takes longer goes on without it, and writes to
# the container's LOG. notes.go reads the [lo] lines.

_name=$1 _position=$2 _log=$3 _limit=$4 _command=$5
case $_limit in
'') _limit=300 ;;
0* | *[!0-9]* | ????????*)
	echo "[lo] LO_RUN_TIMEOUT is no number of seconds from 1 to 9999999, so the limit is 5m"
	_limit=300
	;;
esac
if [ -z "$_state" ]; then
	echo "[lo] $_name needs a directory to write to: /tmp or /dev/shm"
	exit 1
fi
_supervisor=
{ read -r _supervisor <"$_state.supervisor"; } 2>/dev/null
if [ "$_supervisor" ] && alive "$_supervisor"; then
	_log=/proc/$_supervisor/fd/1
else
	_supervisor=
fi

# create FILE TEXT fails if the file exists.
create() { (set -C && printf '%s\n' "$2" >"$1") 2>/dev/null; }

# attended holds while Tilt waits for the worker.
attended() { [ -e "$_state.attended" ]; }

say() {
	if attended; then
		printf '%s\n' "$1" >>"$_state.output"
	else
		printf '%s\n' "$1" >>"$_log"
	fi
}

# requested sets _request to the file of the first step that waits.
requested() {
	for _request in "$_state".request.*; do
		[ ! -s "$_request" ] || return 0
	done
	return 1
}

take_request() {
	{
		IFS= read -r _name
		IFS= read -r _command
		while IFS= read -r _text; do
			_command="$_command
$_text"
		done
	} <"$_request"
	rm -f "$_request" "$_state.status"
}

restart() {
	[ "$_supervisor" ] || return 0
	true >"$_state.restart"
	while [ -e "$_state.restart" ] && kill -ALRM "$_supervisor"; do
		nap 0.02
	done
}

# The status follows the output through the pipe, which a daemon of the step may keep open.
execute() {
	if [ "$_command" ]; then
		LO_PROCESS=$_tag sh -c "$_command" &
	else
		restart &
	fi
	echo $! >"$_state.step"
	wait $! 2>/dev/null
	echo "lo-status-$_tag$?"
}

relay() {
	while IFS= read -r _text; do
		case $_text in
		*"lo-status-$_tag"*)
			_rest=${_text%"lo-status-$_tag"*}
			[ -z "$_rest" ] || say "$_rest"
			[ -e "$_state.ended-$_tag" ] || echo "${_text##*.}" >"$_state.status"
			;;
		*) say "$_text" ;;
		esac
	done
	[ ! -e "$_state.ended-$_tag" ] || rm -f "$_state.ended-$_tag"
}

# perform runs the step that was taken, and sets _status, and _failure if it fails.
perform() {
	_count=$((_count + 1)) _failure= _slow=
	_tag=$_worker.$_count.
	clock
	_started=$_now
	execute 2>&1 | relay &
	until [ -s "$_state.status" ]; do
		clock
		if [ -z "$_slow" ] && { ! attended || [ $((_now - _started)) -ge 100 ]; }; then
			_slow=1
			rm -f "$_state.attended"
			say "[lo] $_name runs in the background"
		fi
		if [ $((_now - _started)) -ge $((_limit * 100)) ]; then
			end_step
			return
		fi
		if [ "$_slow" ]; then nap 0.1; else nap 0.005; fi
	done
	read -r _status <"$_state.status"
	[ "$_status" -eq 0 ] || _failure="failed with exit code $_status"
}

end_step() {
	true >"$_state.ended-$_tag"
	read -r _step <"$_state.step"
	end_tree "$_tag" "$_step"
	_span=${_limit}s
	[ $((_limit % 60)) -ne 0 ] || _span=$((_limit / 60))m
	_failure="was ended after $_span: it must exit"
}

# skip_rest drops the steps after one that failed, unless a newer sync starts before them.
# It first gives Tilt the time to ask for them all.
skip_rest() {
	_failed=${_request##*.}
	clock
	_patience=$((_now + 100))
	while [ "$_now" -lt "$_patience" ]; do
		! requested || [ "${_request##*.}" -gt "$_failed" ] || return 0
		nap 0.1
		clock
	done
	while requested && [ "${_request##*.}" -gt "$_failed" ]; do
		rm -f "$_request"
	done
}

work() {
	read -r _worker _rest </proc/self/stat
	echo "$_worker" >"$_state.worker"
	_count=0 _status=0
	while true; do
		while requested; do
			take_request
			perform
			if ! attended; then
				[ -z "$_failure" ] || skip_rest
				say "[lo] $_name ${_failure:-has finished}"
			fi
		done
		rm -f "$_state.worker"
		# A request may have come just before that.
		requested && create "$_state.worker" "$_worker" || exit "$_status"
	done
}

[ -z "$_command" ] || printf '%s\n' "$_name"
create "$_state.request.$_position" "$_name
$_command"
_worker=
{ read -r _worker <"$_state.worker"; } 2>/dev/null
[ -z "$_worker" ] || alive "$_worker" || rm -f "$_state.worker"
if ! create "$_state.worker" $$; then
	printf '%s\n' "$_name waits for an earlier step"
	exit 0
fi

_elsewhere=
if ! { true >>"$_log"; } 2>/dev/null; then
	_log=$_state.log _elsewhere=", and writes to $_state.log in the container"
	true >"$_log"
fi
true >"$_state.output"
true >"$_state.attended"
(
	exec </dev/null >/dev/null 2>&1
	work
) &
_worker=$!
while attended && alive "$_worker"; do
	nap 0.005
done
while IFS= read -r _text; do
	printf '%s\n' "$_text"
done <"$_state.output"
if attended; then
	rm -f "$_state.attended"
	wait "$_worker"
else
	printf '%s\n' "$_name goes on in the background$_elsewhere"
fi
