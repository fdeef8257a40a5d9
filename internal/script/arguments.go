package script

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/pysig"
	"toolcrib/internal/wire"
)

const (
	// maxVariable and maxVariables stay below what every system lets a new process have.
	maxVariable  = 100_000
	maxVariables = 200_000
)

func variableOf(name string) string {
	return "ARG_" + strings.ToUpper(strings.ReplaceAll(name, "-", "_"))
}

func (s *script) withDefaults(arguments wire.Object) wire.Object {
	for _, p := range s.params {
		if arguments.Get(p.Name) == nil {
			arguments = arguments.With(p.Name, p.Default)
		}
	}
	return arguments
}

// withPlainIntegers writes 5 for the 5.0 that some clients send, which a
// schema takes for an integer and neither a shell nor argparse does.
func (s *script) withPlainIntegers(arguments wire.Object) wire.Object {
	for _, p := range s.params {
		whole, fraction, dotted := bytes.Cut(arguments.Get(p.Name), []byte("."))
		if p.Type.Name == "integer" && dotted && len(bytes.Trim(fraction, "0")) == 0 {
			arguments = arguments.With(p.Name, whole)
		}
	}
	return arguments
}

// asText gives a string's own text, and any other value's JSON.
func asText(value json.RawMessage) string {
	if pysig.TypeOf(value) == "string" {
		return gjson.ParseBytes(value).Str
	}
	return string(value)
}

// addArgumentVariables leaves out a value that no variable can hold, since
// stdin has it too, unless the script shows that it reads the variable.
func (s *script) addArgumentVariables(env map[string]string, arguments wire.Object) error {
	room := maxVariables
	for _, p := range s.params {
		name, value := variableOf(p.Name), arguments.Get(p.Name)
		switch text := asText(value); {
		case pysig.TypeOf(value) == "":
		case len(text) <= min(maxVariable, room) && !strings.Contains(text, "\x00"):
			env[name], room = text, room-len(text)
		case strings.Contains(s.source, name):
			return catalog.Errorf(catalog.Invalid, "%q does not fit in the variable %s, which holds at most %d bytes and no NUL", p.Name, name, min(maxVariable, room)).
				WithHint("Send less, or have the script read the JSON on its stdin.")
		}
	}
	return nil
}

// commandLine spells the arguments for a script that takes them that way.
func (s *script) commandLine(arguments wire.Object) ([]string, error) {
	if s.convention == argumentList {
		return itemsOf(arguments.Get("args")), nil
	}
	if s.convention != commandLine {
		return nil, nil
	}
	var options, positional []string
	skipped := ""
	for _, p := range s.params {
		value := arguments.Get(p.Name)
		if p.Flag != "" {
			words, err := spellOption(p, value)
			if err != nil {
				return nil, err
			}
			options = append(options, words...)
			continue
		}
		if value == nil {
			value = p.Default
		}
		if value == nil {
			skipped = p.Name
			continue
		}
		if skipped != "" && arguments.Get(p.Name) != nil && !p.Required {
			return nil, catalog.Errorf(catalog.Invalid, "%q can only be given together with %q", p.Name, skipped)
		}
		if skipped == "" || p.Required {
			positional = append(positional, itemsOf(value)...)
		}
	}
	if positional == nil {
		return options, nil
	}
	return append(append(options, "--"), positional...), nil
}

// checkCommandLine blames the caller for what no process could be started with.
func checkCommandLine(words []string) error {
	size := 0
	for _, word := range words {
		if size += len(word) + 1; len(word) > maxVariable || size > maxVariables || strings.Contains(word, "\x00") {
			return catalog.Errorf(catalog.Invalid, "the arguments do not fit on a command line, which holds %d bytes in one, %d in all, and no NUL", maxVariable, maxVariables).
				WithHint("Send less, or pass the path of a file.")
		}
	}
	return nil
}

func itemsOf(value json.RawMessage) []string {
	var items []string
	for _, item := range gjson.ParseBytes(value).Array() {
		items = append(items, asText(json.RawMessage(item.Raw)))
	}
	return items
}

// spellOption joins a value to its flag where it can, so that it stays a value whatever it starts with.
func spellOption(o pysig.Option, value json.RawMessage) ([]string, error) {
	const maxCount = 100
	var words []string
	switch items := itemsOf(value); {
	case len(items) == 0:
	case o.Style == pysig.Switch || o.Style == pysig.Negatable:
		if items[0] == "true" {
			words = []string{o.Flag}
		} else if o.Style == pysig.Negatable {
			words = []string{"--no-" + strings.TrimLeft(o.Flag, "-")}
		}
	case o.Style == pysig.Counted:
		for range min(gjson.ParseBytes(value).Int(), maxCount) {
			words = append(words, o.Flag)
		}
	case o.Style == pysig.Listed && len(items) > 1:
		for _, item := range items {
			if _, err := strconv.ParseFloat(item, 64); err != nil && strings.HasPrefix(item, "-") {
				return nil, catalog.Errorf(catalog.Invalid, "the script would take %q in %q for an option", item, o.Name).
					WithHint(`Items of this list cannot start with "-".`)
			}
		}
		words = append([]string{o.Flag}, items...)
	default:
		for _, item := range items {
			words = append(words, o.Flag+"="+item)
		}
	}
	return words, nil
}
