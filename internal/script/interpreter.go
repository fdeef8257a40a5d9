package script

import (
	"errors"
	"path"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"toolcrib/internal/catalog"
	"toolcrib/internal/folder"
	"toolcrib/internal/proc"
)

// batch stands for Windows' own way to run .cmd and .bat files.
const batch = "cmd"

// interpreterOf reads the shebang, with the variables that its env sets, or else goes by the extension.
func interpreterOf(file, start string) (interpreter, assignments []string) {
	line, _, _ := strings.Cut(strings.TrimLeft(start, "\n "), "\n")
	if shebang, ok := strings.CutPrefix(line, "#!"); ok && !strings.HasPrefix(shebang, "[") {
		words := strings.Fields(shebang)
		if len(words) > 0 && path.Base(words[0]) == "env" {
			words = words[1:]
			for len(words) > 0 && (strings.HasPrefix(words[0], "-") || strings.Contains(words[0], "=")) {
				if !strings.HasPrefix(words[0], "-") {
					assignments = append(assignments, words[0])
				}
				words = words[1:]
			}
		}
		if len(words) > 0 {
			return words, assignments
		}
	}
	return usualInterpreter(file), assignments
}

func usualInterpreter(file string) []string {
	switch extension := strings.ToLower(filepath.Ext(file)); extension {
	case ".sh":
		return []string{"bash"}
	case ".bash", ".zsh", ".fish", ".php", ".lua":
		return []string{extension[1:]}
	case ".py":
		return []string{"python3"}
	case ".js", ".mjs", ".cjs", ".ts", ".mts":
		return []string{"node"}
	case ".rb":
		return []string{"ruby"}
	case ".pl":
		return []string{"perl"}
	case ".r":
		return []string{"Rscript"}
	case ".ps1":
		return []string{"pwsh", "-NoProfile", "-NonInteractive", "-File"}
	case ".cmd", ".bat":
		if runtime.GOOS == "windows" {
			return []string{batch}
		}
	}
	return nil
}

func (s *script) runsWith(programs ...string) bool {
	return len(s.interpreter) > 0 && slices.Contains(programs, path.Base(s.interpreter[0]))
}

func (s *script) isPython() bool {
	return s.runsWith("uv", "pypy3") || len(s.interpreter) > 0 && strings.HasPrefix(path.Base(s.interpreter[0]), "python")
}

// findInterpreter finds a program, or its usual stand-in on this machine. A
// path that is not there, such as /bin/sh on Windows, is looked up by its name.
func findInterpreter(program string) (string, error) {
	name := path.Base(program)
	standIn := map[string]string{"python3": "python", "python": "python3", "bash": "sh", "pwsh": "powershell"}[name]
	choices := []string{program, name, standIn}
	if runtime.GOOS == "windows" && name == "python3" {
		// There python3 is often only a link to the app store.
		choices = []string{"py", "python", name}
	}
	for _, choice := range choices {
		if choice == "" {
			continue
		}
		if strings.Contains(choice, "/") && !path.IsAbs(choice) {
			return choice, nil // relative to the script's folder
		}
		if found, err := proc.Find(choice); err == nil {
			return found, nil
		}
	}
	return proc.Find(name)
}

// inlineMetadata is a Python script's PEP 723 block.
type inlineMetadata struct {
	Python       string   `toml:"requires-python"`
	Dependencies []string `toml:"dependencies"`
}

const metadataStart, metadataEnd = "# /// script", "# ///"

func readInlineMetadata(source string) (*inlineMetadata, error) {
	before, rest, found := strings.Cut("\n"+source, "\n"+metadataStart+"\n")
	if !found {
		return nil, nil //nolint:nilnil // most scripts have none
	}
	line := strings.Count(before, "\n") + 1
	var body strings.Builder
	for text := range strings.Lines(rest) {
		if strings.TrimSpace(text) == metadataEnd {
			var metadata inlineMetadata
			err := toml.Unmarshal([]byte(body.String()), &metadata)
			if err == nil {
				return &metadata, nil
			}
			if at, ok := errors.AsType[*toml.DecodeError](err); ok {
				row, _ := at.Position()
				line += row
			}
			return nil, &folder.LineError{Line: line, Err: catalog.Errorf(catalog.Invalid, "the script's metadata is not valid: %v", err).
				WithHint(`Write it as: # dependencies = ["requests"]`)}
		}
		content, comment := strings.CutPrefix(text, "#")
		if !comment {
			break
		}
		body.WriteString(content)
	}
	return nil, &folder.LineError{Line: line, Err: catalog.Errorf(catalog.Invalid, "the script's metadata block has no end").
		WithHint("End it with a line %q.", metadataEnd)}
}
