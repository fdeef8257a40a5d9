package proc

import (
	"bytes"
	"os"
	"strconv"
	"syscall"
)

// processes lists the processes that have not exited.
func processes() []process {
	dir, err := os.Open("/proc")
	if err != nil {
		return nil
	}
	defer dir.Close()
	names, _ := dir.Readdirnames(-1)
	var table []process
	for _, name := range names {
		if name[0] < '1' || name[0] > '9' {
			continue
		}
		pid, _ := strconv.Atoi(name)
		if p, alive := inspect(pid); alive {
			table = append(table, p)
		}
	}
	return table
}

func inspect(pid int) (process, bool) {
	// This runs for every process of the machine, and os.ReadFile makes twice the system calls.
	fd, err := syscall.Open("/proc/"+strconv.Itoa(pid)+"/stat", syscall.O_RDONLY|syscall.O_CLOEXEC, 0)
	if err != nil {
		return process{}, false
	}
	var buffer [1024]byte
	n, _ := syscall.Read(fd, buffer[:])
	_ = syscall.Close(fd)
	stat := buffer[:max(n, 0)]
	// The fields after the command's name, which may itself hold spaces and brackets.
	const state, parent, session, started = 0, 1, 3, 19
	fields := bytes.Fields(stat[bytes.LastIndexByte(stat, ')')+1:])
	if len(fields) <= started || fields[state][0] == 'Z' {
		return process{}, false
	}
	p := process{pid: pid}
	p.parent, _ = strconv.Atoi(string(fields[parent]))
	p.session, _ = strconv.Atoi(string(fields[session]))
	p.born, _ = strconv.ParseUint(string(fields[started]), 10, 64)
	return p, true
}

func environment(pid int) []byte {
	variables, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/environ")
	return variables
}
