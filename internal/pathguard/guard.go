// Package pathguard tells whether a text, read as a path, leads into a folder.
package pathguard

import (
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
)

// longestPath is more than any file system takes, so longer texts are content.
const longestPath = 4096

// Guard knows some folders, and the places from which relative paths start.
type Guard struct {
	folders, bases []string
}

// New makes a Guard. Of bases, it keeps those that are folders.
func New(folders, bases []string) *Guard {
	g := &Guard{}
	for _, folder := range folders {
		g.folders = append(g.folders, folder, resolve(folder))
	}
	for _, base := range bases {
		if info, err := os.Stat(expandHome(base)); err == nil && info.IsDir() {
			if absolute, err := filepath.Abs(expandHome(base)); err == nil && !slices.Contains(g.bases, absolute) {
				g.bases = append(g.bases, absolute)
			}
		}
	}
	return g
}

// Check gives a function that reports whether a text is a path or a file URL
// inside one of the folders, also through "..", "~" or a symbolic link. It is
// for the texts of one call, as it remembers what the bases held.
func (g *Guard) Check() func(text string) bool {
	const askedOneByOne = 64
	asked := 0
	listings := map[string]map[string]bool{}
	has := func(base, name string) bool {
		if asked++; asked > askedOneByOne && name != "." && name != ".." { // a table's cells would cost a system call each
			if listings[base] == nil {
				listings[base] = namesIn(base)
			}
			return listings[base][foldCase(name)]
		}
		_, err := os.Lstat(filepath.Join(base, name))
		return err == nil
	}
	return func(text string) bool {
		path, ok := asPath(text)
		if !ok || filepath.IsAbs(path) {
			return ok && g.leadsInside(path)
		}
		// A word is a relative path only if it starts at something that is there.
		first, _, _ := strings.Cut(filepath.Clean(path), string(filepath.Separator))
		return slices.ContainsFunc(g.bases, func(base string) bool {
			return has(base, first) && g.leadsInside(base+string(filepath.Separator)+path)
		})
	}
}

func namesIn(folder string) map[string]bool {
	entries, _ := os.ReadDir(folder) // what we cannot list, the server cannot either
	names := make(map[string]bool, len(entries))
	for _, entry := range entries {
		names[foldCase(entry.Name())] = true
	}
	return names
}

// asPath reports false for a text that is too long to be one. A program may
// tidy "a/./././b" before it opens it, so it is the tidy length that counts.
func asPath(text string) (string, bool) {
	path := expandHome(fromFileURL(strings.TrimSpace(text)))
	if slashed := filepath.ToSlash(path); len(path) > longestPath && (strings.Contains(slashed, "/.") || strings.Contains(slashed, "//")) {
		path = filepath.Clean(path)
	}
	return path, path != "" && len(path) <= longestPath
}

func foldCase(path string) string {
	if runtime.GOOS == "darwin" || runtime.GOOS == "windows" {
		return strings.ToLower(path)
	}
	return path
}

// leadsInside tries both readings of "link/..": a program may tidy the path
// before it opens it, or leave that to the system.
func (g *Guard) leadsInside(path string) bool {
	tidy := filepath.Clean(path)
	return g.inside(tidy) || g.inside(resolve(tidy)) || tidy != path && g.inside(resolve(path))
}

func (g *Guard) inside(path string) bool {
	return slices.ContainsFunc(g.folders, func(folder string) bool { return Within(folder, path) })
}

// Within reports whether a clean, absolute path is folder or lies below it.
func Within(folder, path string) bool {
	rest, ok := strings.CutPrefix(foldCase(path), strings.TrimSuffix(foldCase(folder), string(filepath.Separator)))
	return ok && (rest == "" || rest[0] == filepath.Separator)
}

// resolve follows links as far as the path exists, and through a link whose
// target does not, since writing to that would create the target.
func resolve(path string) string {
	linksLeft := 255
	return resolveLinks(path, &linksLeft)
}

func resolveLinks(path string, linksLeft *int) string {
	volume := filepath.VolumeName(path)
	resolved := volume + string(filepath.Separator)
	for part := range strings.SplitSeq(filepath.FromSlash(path[len(volume):]), string(filepath.Separator)) {
		parent := resolved
		resolved = filepath.Join(parent, part)
		if target, err := os.Readlink(resolved); err == nil && *linksLeft > 0 {
			if !filepath.IsAbs(target) {
				target = parent + string(filepath.Separator) + target
			}
			*linksLeft--
			resolved = resolveLinks(target, linksLeft)
		}
	}
	return resolved
}

func fromFileURL(text string) string {
	if len(text) < 5 || !strings.EqualFold(text[:5], "file:") {
		return text
	}
	parsed, err := url.Parse(text)
	if err != nil {
		return text
	}
	if drive := strings.TrimPrefix(parsed.Path, "/"); filepath.VolumeName(drive) != "" {
		return drive
	}
	return parsed.Path + parsed.Opaque
}

func expandHome(path string) string {
	for _, sign := range []string{"~", "$HOME", "${HOME}", "%USERPROFILE%"} {
		if rest, ok := strings.CutPrefix(path, sign); ok && (rest == "" || os.IsPathSeparator(rest[0])) {
			if home, err := os.UserHomeDir(); err == nil {
				return home + rest
			}
		}
	}
	return path
}
