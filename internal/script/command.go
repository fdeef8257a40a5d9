package script

import (
	_ "embed" // for the launcher
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"toolcrib/internal/catalog"
	"toolcrib/internal/proc"
)

//go:embed launcher.py
var launcher string

// program gives the words that start the script, which is saved as file.
func (s *script) program(file string) ([]string, error) {
	if s.interpreter == nil || s.runsWith(batch) {
		return []string{file}, nil
	}
	target := []string{file}
	if s.convention == typedMain {
		resultIs := "output"
		if s.main.ReturnsStatus {
			resultIs = "status"
		}
		target = []string{"-c", launcher, file, resultIs}
	}
	interpreter := s.interpreter
	if s.packages != nil || s.runsWith("uv") {
		uv, err := proc.Find("uv")
		if err == nil {
			return s.throughUV(uv, file, target), nil
		}
		if s.packages == nil || len(s.packages.Dependencies) > 0 {
			return nil, catalog.Errorf(catalog.Unavailable, "%s needs uv for its Python packages, and uv was not found", filepath.Base(s.path)).
				WithHint("%s", catalog.HintOf(err))
		}
		if s.runsWith("uv") {
			interpreter = []string{"python3"}
		}
	}
	found, err := findInterpreter(interpreter[0])
	return slices.Concat([]string{found}, interpreter[1:], target), err
}

func (s *script) throughUV(uv, file string, target []string) []string {
	words := []string{uv, "run", "--quiet", "--no-project"}
	if s.runsWith("uv") {
		// Keep the shebang's own options, such as --with.
		words = append(words, slices.DeleteFunc(slices.Clone(s.interpreter[1:]), func(word string) bool {
			return slices.Contains([]string{"run", "--script", "-s", "--quiet", "-q", "--no-project"}, word)
		})...)
	}
	if s.convention != typedMain {
		return append(words, "--script", file)
	}
	if s.packages != nil && s.packages.Python != "" {
		words = append(words, "--python", s.packages.Python)
	}
	if s.packages != nil {
		words = append(words, "--with-requirements", file)
	}
	return append(append(words, "python"), target...)
}

// runnableCopy writes the script as its interpreter needs it: UTF-8 with plain
// line ends, or with the run bit. The copy is a hidden file beside the
// original, so that a script still finds its neighbours by its own path.
func (s *script) runnableCopy() (path string, err error) {
	data := []byte(s.source)
	if s.interpreter == nil {
		if data, err = os.ReadFile(s.path); err != nil {
			return "", err
		}
	}
	pattern := ".toolcrib-*-" + filepath.Base(s.path)
	file, err := os.CreateTemp(filepath.Dir(s.path), pattern)
	if err != nil {
		file, err = os.CreateTemp("", pattern)
	}
	if err != nil {
		return "", fmt.Errorf("copy %s to run it: %w", s.path, err)
	}
	if err := writeProgram(file, data); err != nil {
		_ = os.Remove(file.Name())
		return "", fmt.Errorf("copy %s to run it: %w", s.path, err)
	}
	return file.Name(), nil
}

func writeProgram(file *os.File, data []byte) error {
	_, err := file.Write(data)
	return errors.Join(err, file.Close(), os.Chmod(file.Name(), 0o700)) //nolint:gosec // it is to be run
}
