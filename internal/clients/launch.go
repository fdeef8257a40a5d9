package clients

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
)

// Launch is how a client starts toolcrib.
type Launch struct {
	Command string
	Env     map[string]string
	// Forward names variables that toolcrib needs from the client's
	// environment. Codex passes on only those that it is told to.
	Forward []string
}

// ThisLaunch starts the running program on a home. The path is absolute,
// because desktop clients do not have the shell's PATH.
func ThisLaunch(home config.Home, cfg *config.Config) (Launch, error) {
	program, err := os.Executable()
	if err != nil {
		return Launch{}, fmt.Errorf("find toolcrib's own path: %w", err)
	}
	if strings.Contains(filepath.ToSlash(program), "/go-build") {
		return Launch{}, catalog.Errorf(catalog.Invalid, `this program is a temporary one from "go run", which a client could not start later`).
			WithHint(`Install it with "go install ./cmd/toolcrib", and run that one.`)
	}
	// A package manager's link on PATH outlasts upgrades, and its target does not.
	if link, err := exec.LookPath(EntryName); err == nil && len(existing([]string{link, program})) == 1 {
		program = link
	}
	launch := Launch{Command: program, Env: map[string]string{}}
	if home.Isolated {
		launch.Env["TOOLCRIB_HOME"] = home.Dir
	}
	if os.Getenv("TOOLCRIB_MODELS") != "" {
		launch.Env["TOOLCRIB_MODELS"] = home.Models
	}
	for _, name := range []string{"TOOLCRIB_KEY", "TOOLCRIB_DATABASE_URL"} { // secrets, so named and not copied
		if os.Getenv(name) != "" {
			launch.Forward = append(launch.Forward, name)
		}
	}
	for _, server := range cfg.Servers {
		launch.Forward = append(launch.Forward, server.Variables()...)
	}
	slices.Sort(launch.Forward)
	launch.Forward = slices.Compact(launch.Forward)
	return launch, nil
}

// Check reports whether a client's file has toolcrib. An error says that the
// file cannot be read, or that the program it names is gone.
func (c Client) Check(path string) (installed bool, err error) {
	change, err := c.open(path)
	if err != nil {
		return false, err
	}
	for _, entry := range change.ours() {
		server, _, err := entry.Server()
		if err == nil && server.URL == "" {
			_, err = exec.LookPath(server.Command)
		}
		if err != nil {
			return true, catalog.Errorf(catalog.Invalid, "it cannot start toolcrib: %w", err).WithHint("Run: toolcrib install %s", c.ID)
		}
		installed = true
	}
	return installed, nil
}
