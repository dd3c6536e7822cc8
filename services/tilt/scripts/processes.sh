# The start of run.sh and supervise.sh. They run in the user's container, and count on
# nothing but sh, /proc and the rm that Tilt needs too. Variables begin with an
# underscore, so that they overwrite nothing in the environment that is handed on.

# alive PID fails for a process that has ended. Otherwise it sets _parent and _born.
alive() {
	{ read -r _stat <"/proc/$1/stat"; } 2>/dev/null || return 1
	set -- ${_stat##*) }
	_parent=$2 _born=${20}
	[ "$1" != Z ]
}

# clock sets _now, in hundredths of a second.
clock() {
	read -r _now _rest </proc/uptime
	_now=${_now%.*}${_now#*.}
}

# nap is used only in loops that look again, so they work where sleep does not.
nap() { sleep "$1" 2>/dev/null; }

# tagged PID TAG reports whether the process inherited LO_PROCESS=TAG.
tagged() {
	{
		while IFS= read -r _text || [ "$_text" ]; do
			case $_text in *"LO_PROCESS=$2"*) return 0 ;; esac
		done <"/proc/$1/environ"
	} 2>/dev/null
	return 1
}

# grow_tree TAG adds to _tree its members' children, and the orphans that carry the tag.
grow_tree() {
	for _pid in /proc/[0-9]* /proc/[0-9]*; do
		_pid=${_pid#/proc/}
		case $_tree in *" $_pid "*) continue ;; esac
		alive "$_pid" && [ "$_born" -ge "$_began" ] || continue
		case $_tree in *" $_parent "*) ;; *) tagged "$_pid" "$1" || continue ;; esac
		_tree="$_tree$_pid "
	done
}

# await_tree HUNDREDTHS fails if a member of _tree still runs after that time.
await_tree() {
	clock
	_patience=$((_now + $1))
	for _pid in $_tree; do
		while alive "$_pid"; do
			clock
			[ "$_now" -lt "$_patience" ] || return 1
			nap 0.01
		done
	done
}

# end_tree TAG [PID] ends a process and all that it started: TERM, and KILL after two seconds.
end_tree() {
	_tree=" ${2:+$2 }"
	grow_tree "$1"
	kill -TERM $_tree 2>/dev/null
	await_tree 200
	grow_tree "$1"
	kill -KILL $_tree 2>/dev/null
	await_tree 200
}

# _state starts the names of our files. The directory may be a volume that outlives the
# container, so they carry the time at which it started.
_born=0 _state=
alive 1
for _dir in "${TMPDIR:-/tmp}" /tmp /dev/shm; do
	# BusyBox's test -w does not see that a file system is read-only.
	if { true >>"$_dir/.lo-$_born"; } 2>/dev/null; then
		_state=$_dir/.lo-$_born
		break
	fi
done
alive $$
_began=$_born
