package proc

import (
	"os"

	"golang.org/x/sys/unix"
)

// processes lists this user's processes that have not exited.
func processes() []process {
	rows, _ := unix.SysctlKinfoProcSlice("kern.proc.uid", os.Getuid())
	var table []process
	for i := range rows {
		if p, alive := describe(&rows[i]); alive {
			table = append(table, p)
		}
	}
	return table
}

func inspect(pid int) (process, bool) {
	row, err := unix.SysctlKinfoProc("kern.proc.pid", pid)
	if err != nil {
		return process{}, false
	}
	return describe(row)
}

func describe(row *unix.KinfoProc) (process, bool) {
	const zombie = 5 // SZOMB in sys/proc.h
	p := process{pid: int(row.Proc.P_pid), parent: int(row.Eproc.Ppid), born: uint64(row.Proc.P_starttime.Nano())}
	p.session, _ = unix.Getsid(p.pid)
	return p, row.Proc.P_stat != zombie
}

func environment(pid int) []byte {
	argumentsAndVariables, _ := unix.SysctlRaw("kern.procargs2", pid)
	return argumentsAndVariables
}
