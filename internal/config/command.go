package config

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"toolcrib/internal/config/jsonc"
)

// command reads a string, opencode's list, or Zed's object, and then "args".
func (d *decoder) command(entry *jsonc.Node, s *Server) error {
	command, args := memberOf(entry, "command"), memberOf(entry, "args")
	if command.Is(jsonc.Object) {
		if env := command.Get("env"); env != nil {
			if err := d.decode(env, &s.Env); err != nil {
				return err
			}
		}
		command, args = command.Get("path"), cmp.Or(command.Get("args"), args)
	}
	program, err := d.words(command, splitCommand)
	if err != nil {
		return err
	}
	arguments, err := d.words(args, splitUnlessPath)
	if err != nil || len(program) == 0 {
		return err
	}
	s.Command = program[0]
	s.Args = slices.Concat(program[1:], arguments)
	return nil
}

func (d *decoder) words(n *jsonc.Node, split func(string) ([]string, error)) (words []string, err error) {
	switch {
	case n == nil:
	case n.Kind != jsonc.String:
		err = d.decode(n, &words)
	default:
		if words, err = split(strings.TrimSpace(n.Text)); err != nil {
			return nil, mistakeAt(n, "%v", err)
		}
	}
	return words, err
}

// splitCommand tells "npx -y a" from "C:\Program Files\a.exe".
func splitCommand(line string) ([]string, error) {
	first, _, _ := strings.Cut(line, " ")
	if strings.ContainsAny(first, `/\`) && !strings.ContainsAny(first[:1], `"'`) {
		if info, err := os.Stat(expandTilde(first)); err != nil || info.IsDir() {
			return []string{line}, nil
		}
	}
	return splitUnlessPath(line)
}

func splitUnlessPath(line string) ([]string, error) {
	if path := expandTilde(line); strings.ContainsAny(line, `/\`) {
		if _, err := os.Stat(path); err == nil {
			return []string{line}, nil
		}
	}
	return SplitWords(line)
}
