package sandbox

import (
	"bytes"
	"context"
	"embed"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/proc"
)

//go:embed python/*.py
var sources embed.FS

func source(name string) string {
	text, err := sources.ReadFile("python/" + name + ".py")
	if err != nil {
		panic(err) // the files are part of the binary
	}
	return string(text)
}

// workerModules are in the order in which they import each other.
func workerModules() []string { return []string{"crib_channel", "crib_http", "crib_worker"} }

// bootOrder is the line that boot.py reads.
func bootOrder(options any, modules ...string) []byte {
	texts := make([]map[string]string, len(modules))
	for i, name := range modules {
		texts[i] = map[string]string{"name": name, "text": source(name)}
	}
	return append(catalog.JSON(map[string]any{"sources": texts, "options": options}), '\n')
}

// python is an interpreter, as it describes itself.
type python struct {
	Executable string   `json:"executable"`
	Version    []int    `json:"version"`
	Prefix     string   `json:"prefix"`
	Path       []string `json:"path"`
	Stdlib     []string `json:"stdlib"`
}

func (p *python) version() string {
	return fmt.Sprintf("%d.%d.%d", p.Version[0], p.Version[1], p.Version[2])
}

// command starts boot.py, with nothing of the user's environment but the time zone.
func (p *python) command(wrapper ...string) *exec.Cmd {
	argv := slices.Concat(wrapper, []string{p.Executable, "-I", "-S", "-B", "-X", "utf8", "-c", source("boot")})
	cmd := exec.Command(argv[0], argv[1:]...)
	// Left alone, these libraries reserve memory and threads for every core.
	cmd.Env = []string{"MALLOC_ARENA_MAX=1", "OPENBLAS_NUM_THREADS=1", "OMP_NUM_THREADS=1"}
	if zone, set := os.LookupEnv("TZ"); set {
		cmd.Env = append(cmd.Env, "TZ="+zone)
	}
	return cmd
}

// readable gives those of the interpreter's own paths, of the packages' folder
// and of the system's paths that exist, each after the folders above it.
func (p *python) readable(options Options, system ...string) ([]string, error) {
	paths := slices.Concat(system, p.Path, []string{filepath.Join(p.Prefix, "lib"), options.Dir})
	paths = slices.DeleteFunc(paths, func(path string) bool {
		_, err := os.Stat(path)
		return err != nil
	})
	slices.Sort(paths)
	for _, path := range paths {
		if below, err := filepath.Rel(resolved(path), resolved(options.Private)); err == nil && filepath.IsLocal(below) {
			return nil, fmt.Errorf("%s is inside %s, which Python must be able to read", options.Private, path)
		}
	}
	return slices.Compact(paths), nil
}

func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		return target
	}
	return path
}

// findPython takes the configured interpreter, else one that is installed, else one from uv.
func findPython(ctx context.Context, configured string) (*python, error) {
	if configured != "" {
		found, err := probe(ctx, configured)
		if err != nil {
			return nil, catalog.Errorf(catalog.Unavailable, "the Python that sandbox.python names cannot be used: %w", err).
				WithHint("Correct that setting in the config, or remove it.")
		}
		return found, nil
	}
	for _, name := range []string{"python3", "python", "python3.14", "python3.13", "python3.12", "python3.11", "python3.10"} {
		if found, err := probe(ctx, name); err == nil {
			return found, nil
		}
	}
	found, err := pythonFromUV(ctx)
	if err != nil {
		return nil, catalog.Errorf(catalog.Unavailable, "authored tools need Python 3.10 or later; none is installed, and uv gave none: %w", err).
			WithHint("Tell the person: install Python or uv, or name an interpreter in the config's sandbox.python.")
	}
	return found, nil
}

func pythonFromUV(ctx context.Context) (*python, error) {
	find := []string{"python", "find", "--no-project", "--system", ">=3.10"}
	path, err := runProgram(ctx, "uv", find...)
	if err != nil {
		if _, err = runProgram(ctx, "uv", "python", "install", "--no-bin"); err == nil {
			path, err = runProgram(ctx, "uv", find...)
		}
	}
	if err != nil {
		return nil, err
	}
	return probe(ctx, strings.TrimSpace(string(path)))
}

// probe also sees through shims and virtual environments, which would slow every start.
func probe(ctx context.Context, name string) (*python, error) {
	ctx, cancel := context.WithTimeout(ctx, startTimeout)
	defer cancel()
	description, err := runProgram(ctx, name, "-I", "-S", "-c", source("probe"))
	if err != nil {
		return nil, err
	}
	var found python
	if err := json.Unmarshal(description, &found); err != nil || len(found.Version) != 3 {
		return nil, fmt.Errorf("%s does not answer as Python does", name)
	}
	if slices.Compare(found.Version, []int{3, 10}) < 0 {
		return nil, fmt.Errorf("%s is Python %s, and 3.10 or later is needed", name, found.version())
	}
	return &found, nil
}

// runProgram runs a trusted program, outside the sandbox, with the user's
// settings for Python's package indexes.
func runProgram(ctx context.Context, name string, args ...string) ([]byte, error) {
	settings := map[string]string{}
	for _, variable := range os.Environ() {
		key, value, _ := strings.Cut(variable, "=")
		if family, _, _ := strings.Cut(key, "_"); slices.Contains([]string{"UV", "PIP", "PYENV"}, family) {
			settings[key] = value
		}
	}
	// The root folder, since a project's own settings in the current one must not count.
	cmd, err := proc.Command(name, args, proc.Environment(settings), string(filepath.Separator))
	if err != nil {
		return nil, err
	}
	var stdout, stderr bytes.Buffer
	cmd.Stdout, cmd.Stderr = &stdout, &stderr
	if err := proc.Run(ctx, cmd); err != nil {
		return nil, fmt.Errorf("%s: %w: %s", filepath.Base(name), err, catalog.Clip(strings.Join(strings.Fields(stderr.String()), " "), 1000))
	}
	return stdout.Bytes(), nil
}

func lastLine(text string) string {
	text = strings.TrimSpace(text)
	return text[strings.LastIndexByte(text, '\n')+1:]
}
