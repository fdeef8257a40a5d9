package sandbox

import (
	"fmt"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// watchInterval is long because each look starts a program.
const watchInterval = 100 * time.Millisecond

// usageOf matters here: macOS accepts a memory limit and does not enforce it.
func usageOf(pid int) usage {
	resident, _ := exec.Command("/bin/ps", "-o", "rss=", "-p", strconv.Itoa(pid)).Output()
	kib, _ := strconv.ParseInt(strings.TrimSpace(string(resident)), 10, 64)
	return usage{memory: kib << 10}
}

func levels(python *python, options Options) ([]level, error) {
	readable, err := python.readable(options,
		python.Executable, filepath.Join(python.Prefix, "Python"), filepath.Join(python.Prefix, "Resources"),
		"/usr/lib", "/System/Library", "/System/Volumes/Preboot/Cryptexes", "/private/var/db/dyld",
		"/opt/homebrew/Cellar", "/usr/local/Cellar", "/opt/local/lib", "/nix/store",
		"/usr/share/zoneinfo", "/private/var/db/timezone", "/etc/localtime", "/dev/null", "/dev/random", "/dev/urandom")
	if err != nil {
		return nil, err
	}
	wrapper := func(scratch string) []string { return seatbeltCommand(readable, scratch) }
	return []level{{"Seatbelt", func() (launcher, error) { return spawner{python: python, wrapper: wrapper}, nil }}}, nil
}

// seatbeltCommand gives the command that confines a worker on macOS. Paths go
// in as parameters, so that no folder's name can change the profile.
func seatbeltCommand(readable []string, scratch string) []string {
	command := []string{"/usr/bin/sandbox-exec", "-D", "SCRATCH=" + resolved(scratch)}
	var profile strings.Builder
	profile.WriteString(`(version 1)
(deny default)
(allow file-read-metadata)
(allow file-read* (literal "/"))
(allow file-read* file-write* (subpath (param "SCRATCH")))
(allow file-write-data (literal "/dev/null"))
(allow signal process-info* (target self))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
  (sysctl-name "kern.version") (sysctl-name "kern.hostname") (sysctl-name "kern.usrstack64") (sysctl-name "kern.maxfilesperproc"))
`)
	for i, path := range readable {
		command = append(command, "-D", fmt.Sprintf("READ%d=%s", i, resolved(path)))
		fmt.Fprintf(&profile, "(allow file-read* file-map-executable process-exec (subpath (param \"READ%d\")))\n", i)
	}
	return append(command, "-p", profile.String())
}
