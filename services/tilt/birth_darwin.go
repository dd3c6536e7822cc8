package tilt

import (
	"fmt"

	"golang.org/x/sys/unix"
)

// birthOf tells a process from every other that had or will have its id. It is empty when none runs.
func birthOf(pid int) string {
	const zombie = 5
	info, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil || int(info.Proc.P_pid) != pid || info.Proc.P_stat == zombie {
		return ""
	}
	return fmt.Sprintf("%d.%06d", info.Proc.P_starttime.Sec, info.Proc.P_starttime.Usec)
}
