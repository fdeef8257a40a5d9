//go:build amd64 || arm64

package sandbox

import (
	"fmt"
	"os"

	"golang.org/x/sys/unix"
)

// plan is every restriction on a worker. Go draws it up and crib_confine.py
// applies it, since only the worker can restrict itself after its fork.
type plan struct {
	Syscalls map[string]int `json:"syscalls"`
	// Handled is Landlock's ruleset: the rights over files, the network and other processes that it denies.
	Handled       [3]uint64 `json:"handled"`
	Rules         []rule    `json:"rules"`
	ScratchAccess uint64    `json:"scratch_access"`
	Filter        []byte    `json:"filter"`
	OwnPID        uint32    `json:"own_pid"`
	Limits        []limit   `json:"limits"`

	// Root holds the workers' folders; with namespaces, it is where their file system is built.
	Root string `json:"root"`
	// PrivateScratch, set only with namespaces, is where each worker mounts its folder.
	PrivateScratch string `json:"private_scratch"`
	ScratchOptions string `json:"scratch_options"`
}

type rule struct {
	Path   string `json:"path"`
	Access uint64 `json:"access"`
}

type limit struct {
	Resource int   `json:"resource"`
	Most     int64 `json:"most"`
}

func levels(python *python, options Options) ([]level, error) {
	version, _, errno := unix.Syscall(unix.SYS_LANDLOCK_CREATE_RULESET, 0, 0, unix.LANDLOCK_CREATE_RULESET_VERSION)
	if errno != 0 {
		return nil, fmt.Errorf("this kernel has no Landlock: %w", errno)
	}
	abi := int(version)
	if options.MaxLandlockABI > 0 {
		abi = min(abi, options.MaxLandlockABI)
	}
	readable, err := python.readable(options,
		"/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache",
		"/nix/store", "/home/linuxbrew/.linuxbrew/Cellar", "/home/linuxbrew/.linuxbrew/lib", "/home/linuxbrew/.linuxbrew/opt",
		"/usr/share/zoneinfo", python.Prefix+"/share/zoneinfo", "/etc/localtime", os.DevNull, "/dev/urandom")
	if err != nil {
		return nil, err
	}
	plain := newPlan(abi, readable)
	hidden := plain
	hidden.PrivateScratch = "/scratch"
	hidden.ScratchOptions = fmt.Sprintf("size=%d,nr_inodes=%d,mode=0700", maxScratchBytes, maxScratchFiles+1)
	name := fmt.Sprintf("Landlock (ABI %d) + seccomp", abi)
	both := []level{
		{"namespaces + " + name, func() (launcher, error) { return openForker(python, hidden) }},
		{name, func() (launcher, error) { return openForker(python, plain) }},
	}
	if options.NoNamespaces {
		return both[1:], nil
	}
	return both, nil
}

func newPlan(abi int, readable []string) plan {
	p := plan{
		Syscalls: map[string]int{
			"mount": unix.SYS_MOUNT, "umount2": unix.SYS_UMOUNT2, "pivot_root": unix.SYS_PIVOT_ROOT,
			"unshare": unix.SYS_UNSHARE, "prctl": unix.SYS_PRCTL, "capset": unix.SYS_CAPSET,
			"landlock_create_ruleset": unix.SYS_LANDLOCK_CREATE_RULESET,
			"landlock_add_rule":       unix.SYS_LANDLOCK_ADD_RULE,
			"landlock_restrict_self":  unix.SYS_LANDLOCK_RESTRICT_SELF,
		},
		Handled: handledRights(abi), Filter: seccompFilter(), OwnPID: ownPID,
		Limits: []limit{
			{unix.RLIMIT_DATA, maxMemory},
			// Address space also counts libraries, which for a large package pass maxMemory.
			{unix.RLIMIT_AS, 4 * maxMemory},
			{unix.RLIMIT_NOFILE, maxOpenFiles},
			{unix.RLIMIT_FSIZE, maxScratchBytes},
			{unix.RLIMIT_CPU, int64(2 * MaxTimeout.Seconds())},
			{unix.RLIMIT_SIGPENDING, 1024},
			{unix.RLIMIT_CORE, 0},
		},
	}
	const read, list, write = unix.LANDLOCK_ACCESS_FS_READ_FILE, unix.LANDLOCK_ACCESS_FS_READ_DIR, unix.LANDLOCK_ACCESS_FS_WRITE_FILE
	p.ScratchAccess = p.Handled[0] & (read | list | write | unix.LANDLOCK_ACCESS_FS_TRUNCATE | unix.LANDLOCK_ACCESS_FS_REFER |
		unix.LANDLOCK_ACCESS_FS_MAKE_REG | unix.LANDLOCK_ACCESS_FS_MAKE_DIR |
		unix.LANDLOCK_ACCESS_FS_REMOVE_FILE | unix.LANDLOCK_ACCESS_FS_REMOVE_DIR)
	for _, path := range readable {
		access := uint64(read)
		if info, err := os.Stat(path); err == nil && info.IsDir() {
			access |= list
		} else if path == os.DevNull {
			access |= write
		}
		p.Rules = append(p.Rules, rule{path, access})
	}
	return p
}

// handledRights gives all that a Landlock version can deny. The seccomp filter
// covers what the older ones cannot.
func handledRights(abi int) [3]uint64 {
	files, network, scopes := uint64(unix.LANDLOCK_ACCESS_FS_MAKE_SYM<<1-1), uint64(0), uint64(0)
	if abi >= 2 {
		files |= unix.LANDLOCK_ACCESS_FS_REFER
	}
	if abi >= 3 {
		files |= unix.LANDLOCK_ACCESS_FS_TRUNCATE
	}
	if abi >= 4 {
		network = unix.LANDLOCK_ACCESS_NET_BIND_TCP | unix.LANDLOCK_ACCESS_NET_CONNECT_TCP
	}
	if abi >= 5 {
		files |= unix.LANDLOCK_ACCESS_FS_IOCTL_DEV
	}
	if abi >= 6 {
		scopes = unix.LANDLOCK_SCOPE_ABSTRACT_UNIX_SOCKET | unix.LANDLOCK_SCOPE_SIGNAL
	}
	return [3]uint64{files, network, scopes}
}
