//go:build amd64 || arm64

package sandbox

import (
	"encoding/binary"
	"slices"

	"golang.org/x/sys/unix"
)

// ownPID stands in the filter for the worker's process id, which it fills in itself.
const ownPID = 0x7ffffffe

// condition holds if the low 32 bits of an argument, masked, equal value. The
// kernel ignores the high bits of every argument that is checked here.
type condition struct{ argument, mask, value uint32 }

// permit allows a system call if all its conditions hold. A call may have several.
type permit struct {
	call uint32
	when []condition
}

func always(calls ...uint32) []permit {
	permits := make([]permit, len(calls))
	for i, call := range calls {
		permits[i].call = call
	}
	return permits
}

// onlyWith allows a call for each of some values of one argument.
func onlyWith(call, argument uint32, values ...uint32) []permit {
	permits := make([]permit, len(values))
	for i, value := range values {
		permits[i] = permit{call, []condition{{argument, ^uint32(0), value}}}
	}
	return permits
}

// opening refuses O_TRUNC without write access, which truncates a file unseen by Landlock before ABI 3.
func opening(call, flags uint32) []permit {
	return []permit{
		{call, []condition{{flags, unix.O_ACCMODE | unix.O_TRUNC, unix.O_RDONLY}}},
		{call, []condition{{flags, unix.O_ACCMODE, unix.O_WRONLY}}},
		{call, []condition{{flags, unix.O_ACCMODE, unix.O_RDWR}}},
	}
}

// permits is all that a worker may ask of the kernel. Calls that take a path are
// here only if Landlock governs them, or if they just read metadata.
func permits() []permit {
	const namespaces = unix.CLONE_NEWNS | unix.CLONE_NEWCGROUP | unix.CLONE_NEWUTS | unix.CLONE_NEWIPC |
		unix.CLONE_NEWUSER | unix.CLONE_NEWPID | unix.CLONE_NEWNET
	const thread = unix.CLONE_THREAD | unix.CLONE_FILES
	return slices.Concat(
		always(
			// Descriptors that are open already.
			unix.SYS_READ, unix.SYS_WRITE, unix.SYS_READV, unix.SYS_WRITEV, unix.SYS_PREAD64, unix.SYS_PWRITE64,
			unix.SYS_LSEEK, unix.SYS_CLOSE, unix.SYS_CLOSE_RANGE, unix.SYS_DUP, unix.SYS_DUP3, unix.SYS_FSTAT, unix.SYS_FSTATFS,
			unix.SYS_GETDENTS64, unix.SYS_FTRUNCATE, unix.SYS_FSYNC, unix.SYS_FDATASYNC,
			// Paths.
			unix.SYS_NEWFSTATAT, unix.SYS_STATX, unix.SYS_FACCESSAT, unix.SYS_FACCESSAT2, unix.SYS_READLINKAT,
			unix.SYS_GETCWD, unix.SYS_CHDIR, unix.SYS_FCHDIR, unix.SYS_MKDIRAT, unix.SYS_UNLINKAT, unix.SYS_RENAMEAT, unix.SYS_UMASK,
			// Memory.
			unix.SYS_BRK, unix.SYS_MUNMAP, unix.SYS_MREMAP, unix.SYS_MPROTECT,
			// Threads, signals and the event loop, whose socket pair is a connected stream.
			unix.SYS_FUTEX, unix.SYS_SET_ROBUST_LIST, unix.SYS_SET_TID_ADDRESS, unix.SYS_RSEQ, unix.SYS_SCHED_YIELD,
			unix.SYS_RT_SIGACTION, unix.SYS_RT_SIGPROCMASK, unix.SYS_RT_SIGRETURN, unix.SYS_SIGALTSTACK, unix.SYS_RESTART_SYSCALL,
			unix.SYS_SETITIMER, unix.SYS_GETITIMER, unix.SYS_EXIT, unix.SYS_EXIT_GROUP,
			unix.SYS_EPOLL_CREATE1, unix.SYS_EPOLL_CTL, unix.SYS_EPOLL_PWAIT, unix.SYS_PPOLL, unix.SYS_PSELECT6,
			unix.SYS_PIPE2, unix.SYS_EVENTFD2, unix.SYS_RECVFROM, unix.SYS_GETSOCKNAME,
			// Time, and facts about the process itself.
			unix.SYS_CLOCK_GETTIME, unix.SYS_CLOCK_GETRES, unix.SYS_GETTIMEOFDAY, unix.SYS_NANOSLEEP, unix.SYS_CLOCK_NANOSLEEP,
			unix.SYS_GETRANDOM, unix.SYS_GETPID, unix.SYS_GETPPID, unix.SYS_GETTID, unix.SYS_GETUID, unix.SYS_GETEUID,
			unix.SYS_GETGID, unix.SYS_GETEGID, unix.SYS_GETRUSAGE, unix.SYS_TIMES, unix.SYS_UNAME, unix.SYS_SYSINFO, unix.SYS_GETCPU,
		),
		olderPermits(),
		opening(unix.SYS_OPENAT, 2),
		[]permit{
			// The memory limit counts neither shared mappings nor stacks.
			{unix.SYS_MMAP, []condition{{3, unix.MAP_SHARED | unix.MAP_GROWSDOWN | unix.MAP_HUGETLB, 0}}},
			{unix.SYS_CLONE, []condition{{0, thread | namespaces, thread}}},
			// Nothing needs urgent data, and the kernel's code for it has had flaws.
			{unix.SYS_SENDTO, []condition{{3, unix.MSG_OOB, 0}}},
			// A datagram pair could send to any socket that has a path.
			{unix.SYS_SOCKETPAIR, []condition{{0, ^uint32(0), unix.AF_UNIX}, {1, 0xf, unix.SOCK_STREAM}}},
		},
		onlyWith(unix.SYS_MADVISE, 2, unix.MADV_NORMAL, unix.MADV_DONTNEED, unix.MADV_FREE, unix.MADV_HUGEPAGE, unix.MADV_NOHUGEPAGE),
		// Not F_SETOWN, which would aim SIGIO at another process.
		onlyWith(unix.SYS_FCNTL, 1, unix.F_GETFD, unix.F_SETFD, unix.F_GETFL, unix.F_SETFL, unix.F_DUPFD, unix.F_DUPFD_CLOEXEC,
			unix.F_GETLK, unix.F_SETLK),
		onlyWith(unix.SYS_IOCTL, 1, unix.TCGETS, fionbio, fioclex, fionclex),
		onlyWith(unix.SYS_KILL, 0, ownPID),
		onlyWith(unix.SYS_TGKILL, 0, ownPID),
		onlyWith(unix.SYS_PRLIMIT64, 0, 0),
		onlyWith(unix.SYS_SCHED_GETAFFINITY, 0, 0),
	)
}

// The ioctls by which Python sets a descriptor's flags.
const (
	fionbio  = 0x5421
	fionclex = 0x5450
	fioclex  = 0x5451
)

// seccompFilter compiles the permits to classic BPF.
func seccompFilter() []byte {
	const (
		load    = unix.BPF_LD | unix.BPF_W | unix.BPF_ABS
		and     = unix.BPF_ALU | unix.BPF_AND | unix.BPF_K
		equal   = unix.BPF_JMP | unix.BPF_JEQ | unix.BPF_K
		atLeast = unix.BPF_JMP | unix.BPF_JGE | unix.BPF_K
		give    = unix.BPF_RET | unix.BPF_K
		// Offsets in struct seccomp_data.
		number, architecture, arguments = 0, 4, 16
	)
	program := []unix.SockFilter{
		{Code: load, K: architecture},
		{Code: equal, K: auditArch, Jt: 1},
		{Code: give, K: unix.SECCOMP_RET_KILL_PROCESS},
		{Code: load, K: number},
	}
	for _, p := range permits() {
		body := []unix.SockFilter{{Code: give, K: unix.SECCOMP_RET_ALLOW}}
		for _, c := range p.when {
			body = append([]unix.SockFilter{
				{Code: load, K: arguments + 8*c.argument},
				{Code: and, K: c.mask},
				{Code: equal, K: c.value, Jf: uint8(len(body))},
			}, body...)
		}
		if len(p.when) > 0 {
			body = append(body, unix.SockFilter{Code: load, K: number})
		}
		program = append(append(program, unix.SockFilter{Code: equal, K: p.call, Jf: uint8(len(body))}), body...)
	}
	// Told that a recent call (clone3, openat2) does not exist, libc uses the older one, whose arguments can be checked.
	program = append(program,
		unix.SockFilter{Code: atLeast, K: unix.SYS_PIDFD_SEND_SIGNAL, Jf: 1},
		unix.SockFilter{Code: give, K: unix.SECCOMP_RET_ERRNO | uint32(unix.ENOSYS)},
		unix.SockFilter{Code: give, K: unix.SECCOMP_RET_ERRNO | uint32(unix.EPERM)},
	)
	encoded, _ := binary.Append(nil, binary.NativeEndian, program) // fixed-size values always encode
	return encoded
}
