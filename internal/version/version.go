// Package version says which build of toolcrib this is.
package version

import (
	"runtime/debug"
	"strings"
)

// release is set by the linker in a release build.
var release string

// String gives the release's version, else the one that Go recorded, else "dev".
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && strings.HasPrefix(info.Main.Version, "v") {
		return strings.TrimPrefix(info.Main.Version, "v")
	}
	return "dev"
}
