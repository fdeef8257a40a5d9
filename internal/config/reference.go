package config

import (
	"slices"
	"strings"
)

// reference is the inside of ${source:name} or ${name:-fallback}.
type reference struct {
	source, name, fallback string
	hasFallback            bool
}

// referenceAt reads the reference that text begins with. Its length is 0 for
// anything else, such as a shell's ${1} or ${name%.txt}.
func referenceAt(text string) (ref reference, length int) {
	const longest = 4096
	if !strings.HasPrefix(text, "${") {
		return ref, 0
	}
	depth := 0
	for i := 1; length == 0; i++ {
		switch {
		case i == min(len(text), longest):
			return ref, 0
		case text[i] == '{':
			depth++
		case text[i] == '}':
			if depth--; depth == 0 {
				length = i + 1
			}
		}
	}
	ref.name, ref.fallback, ref.hasFallback = strings.Cut(text[2:length-1], ":-")
	if source, name, ok := strings.Cut(ref.name, ":"); ok && name != "" && slices.Contains([]string{"env", "secret", "input", "file"}, source) {
		ref.source, ref.name = source, name
	} else if !IsVariableName(ref.name) && ref.name != "/" && ref.name != "$" {
		return ref, 0
	}
	return ref, length
}

// IsVariableName reports whether a name is letters, digits and underscores, with no digit first.
func IsVariableName(name string) bool {
	return name != "" && (name[0] < '0' || name[0] > '9') && !strings.ContainsFunc(name, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_'
	})
}

// HasReference reports whether Expand would look anything up.
func HasReference(text string) bool {
	found := false
	replaceReferences(text, func(reference) string {
		found = true
		return ""
	})
	return found
}

func replaceReferences(text string, value func(reference) string) string {
	var out strings.Builder
	for {
		at := strings.Index(text, "${")
		if at < 0 {
			return out.String() + text
		}
		ref, length := referenceAt(text[at:])
		switch {
		case at > 0 && text[at-1] == '$':
			out.WriteString(text[:at] + "{")
			length = len("${")
		case length == 0:
			out.WriteString(text[:at] + "${")
			length = len("${")
		default:
			out.WriteString(text[:at] + value(ref))
		}
		text = text[at+length:]
	}
}

// Variables names the environment variables that the server's texts refer to.
func (s Server) Variables() (names []string) {
	s.MapTexts(func(text string) string {
		if _, name, _ := cutBare(text); namesVariable(text) {
			names = append(names, name)
		}
		return replaceReferences(text, func(ref reference) string {
			if ref.source == "env" || ref.source == "" && ref.name == strings.ToUpper(ref.name) && IsVariableName(ref.name) {
				names = append(names, ref.name)
			}
			return ""
		})
	})
	return names
}

// Secrets names the stored secrets that the server cannot start without.
func (s Server) Secrets() (keys []string) {
	s.MapTexts(func(text string) string {
		return replaceReferences(text, func(ref reference) string {
			if (ref.source == "secret" || ref.source == "input") && !ref.hasFallback && !slices.Contains(keys, ref.name) {
				keys = append(keys, ref.name)
			}
			return ""
		})
	})
	return keys
}

// namesVariable tells "$TOKEN" from a password such as "$ecret".
func namesVariable(text string) bool {
	_, name, bare := cutBare(text)
	return bare && name == strings.ToUpper(name)
}

// MapLiterals changes the parts of a text that are not references without a default.
func MapLiterals(text string, change func(string) string) string {
	if namesVariable(text) {
		return text
	}
	var out strings.Builder
	done := 0
	for i := 0; i < len(text); i++ {
		if ref, length := referenceAt(text[i:]); length > 0 && ref.fallback == "" {
			out.WriteString(change(text[done:i]) + text[i:i+length])
			done = i + length
			i = done - 1
		}
	}
	return out.String() + change(text[done:])
}
