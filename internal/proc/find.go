package proc

import (
	"cmp"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"toolcrib/internal/catalog"
)

// Command prepares a program to run in dir ("" for ours) with env, as given by
// Environment. The program is looked for on env's PATH, then in the usual
// folders; a relative path is taken from dir. Windows .cmd and .bat files get
// their arguments unchanged.
func Command(name string, args, env []string, dir string) (*exec.Cmd, error) {
	if dir != "" {
		if info, err := os.Stat(dir); err != nil || !info.IsDir() {
			return nil, catalog.Errorf(catalog.Unavailable, "the working folder %q does not exist", dir).
				WithHint("Create it, or name another.")
		}
	}
	searched := get(env, "PATH")
	path, err := find(name, searched, dir)
	if err != nil {
		return nil, err
	}
	// npx finds node, and uvx finds uv, in its own folder and through PATH.
	if home := filepath.Dir(path); !slices.Contains(filepath.SplitList(searched), home) && hasRuntime(home) {
		env = set(env, "PATH", strings.Join(append([]string{home}, filepath.SplitList(searched)...), string(os.PathListSeparator)))
	}
	cmd := &exec.Cmd{Path: path, Args: append([]string{path}, args...), Env: env, Dir: dir}
	if extension := strings.ToLower(filepath.Ext(path)); runtime.GOOS == "windows" && (extension == ".cmd" || extension == ".bat") {
		line, err := batchCommandLine(path, args)
		if err != nil {
			return nil, err
		}
		cmd.Path = filepath.Join(cmp.Or(os.Getenv("SystemRoot"), `C:\Windows`), "System32", "cmd.exe")
		setCommandLine(cmd, line)
	}
	return cmd, nil
}

func hasRuntime(folder string) bool {
	return slices.ContainsFunc([]string{"node", "uv"}, func(name string) bool {
		_, err := exec.LookPath(filepath.Join(folder, name))
		return err == nil
	})
}

// Find gives the absolute path of a program that is on our PATH or in one of
// the usual folders, which desktop applications leave out of PATH.
func Find(name string) (string, error) { return find(name, os.Getenv("PATH"), "") }

func find(name, searched, dir string) (string, error) {
	if filepath.Base(name) != name {
		return findFile(name, dir)
	}
	for _, folder := range filepath.SplitList(extendPath(searched)) {
		// A relative folder would run whatever lies in the project that a client has open.
		if !filepath.IsAbs(folder) {
			continue
		}
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return path, nil
		}
	}
	return "", catalog.Errorf(catalog.Unavailable, "the command %q was not found on PATH (%s) or in the usual folders", name, searched).
		WithHint("%s", installHint(name))
}

func findFile(name, dir string) (string, error) {
	if home, err := os.UserHomeDir(); err == nil && strings.HasPrefix(filepath.ToSlash(name), "~/") {
		name = filepath.Join(home, name[1:])
	}
	if !filepath.IsAbs(name) {
		name = filepath.Join(dir, name)
	}
	name, err := filepath.Abs(name)
	if err != nil {
		return "", err
	}
	if path, err := exec.LookPath(name); err == nil {
		return path, nil
	}
	if _, err := os.Stat(name); err == nil {
		return "", catalog.Errorf(catalog.Unavailable, "the command %q is not executable", name).
			WithHint("Make it executable, or give its interpreter as the command and the file as an argument.")
	}
	return "", catalog.Errorf(catalog.Unavailable, "the command %q was not found", name).WithHint("%s", installHint(name))
}

func installHint(name string) string {
	switch {
	case strings.Contains(name, " "):
		return `Check the path. If it is a command with its arguments, put them in "args".`
	case name == "npx" || name == "node" || name == "npm":
		return "Install Node.js (https://nodejs.org), or give the command's full path."
	case name == "uvx" || name == "uv":
		return "Install uv (https://docs.astral.sh/uv), or give the command's full path."
	}
	return "Install it, or give the command's full path."
}

// extendPath appends the usual folders that exist and are not there yet.
func extendPath(path string) string {
	folders := filepath.SplitList(path)
	for _, folder := range usualFolders() {
		if !filepath.IsAbs(folder) || slices.Contains(folders, folder) {
			continue
		}
		if _, err := os.Stat(folder); err == nil {
			folders = append(folders, folder)
		}
	}
	return strings.Join(folders, string(os.PathListSeparator))
}

func usualFolders() []string {
	home, _ := os.UserHomeDir()
	var folders []string
	for _, folder := range strings.Fields(".local/bin .cargo/bin .volta/bin .bun/bin .deno/bin .asdf/shims .local/share/mise/shims" +
		" .local/share/fnm/aliases/default/bin .local/share/pnpm Library/pnpm .npm-global/bin .nix-profile/bin .docker/bin go/bin scoop/shims") {
		folders = append(folders, filepath.Join(home, folder))
	}
	if runtime.GOOS == "windows" {
		return append(folders, filepath.Join(os.Getenv("ProgramFiles"), "nodejs"), filepath.Join(os.Getenv("APPDATA"), "npm"),
			filepath.Join(os.Getenv("LOCALAPPDATA"), `Microsoft\WinGet\Links`), filepath.Join(os.Getenv("SystemRoot"), "System32"))
	}
	return append(folders, filepath.Join(home, "Library/Application Support/fnm/aliases/default/bin"),
		newestVersion(filepath.Join(cmp.Or(os.Getenv("NVM_DIR"), filepath.Join(home, ".nvm")), "versions/node")),
		"/opt/homebrew/bin", "/home/linuxbrew/.linuxbrew/bin", "/usr/local/bin", "/opt/local/bin", "/usr/bin", "/bin", "/snap/bin")
}

// newestVersion gives the bin folder of the highest vX.Y.Z in a folder, or "".
func newestVersion(folder string) string {
	versions, _ := os.ReadDir(folder)
	if len(versions) == 0 {
		return ""
	}
	numbers := func(version os.DirEntry) (parts []int) {
		for part := range strings.SplitSeq(strings.TrimPrefix(version.Name(), "v"), ".") {
			number, _ := strconv.Atoi(part)
			parts = append(parts, number)
		}
		return parts
	}
	newest := slices.MaxFunc(versions, func(a, b os.DirEntry) int { return slices.Compare(numbers(a), numbers(b)) })
	return filepath.Join(folder, newest.Name(), "bin")
}
