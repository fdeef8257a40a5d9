package config

import (
	"cmp"
	"slices"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config/jsonc"
)

// Set gives the config with value at a path of keys, and creates the objects
// on the way. Comments, layout and encoding stay. A path through "mcpServers"
// finds a server wherever Parse finds it.
func Set(doc []byte, value any, path ...string) ([]byte, error) {
	if len(path) == 3 && path[0] == ServersKey && path[2] == "disabled" {
		var err error
		if doc, err = Delete(doc, ServersKey, path[1], "enabled"); err != nil {
			return nil, err
		}
	}
	return EditText(doc, func(text []byte) ([]byte, error) {
		parsed, err := parseForEdit(text)
		if err != nil {
			return nil, err
		}
		at, rest := locate(parsed.Root, path)
		text, err = parsed.Set(at, value, rest...)
		return text, editError(err)
	})
}

// Delete gives the config without the key at a path. A missing key is no error.
func Delete(doc []byte, path ...string) ([]byte, error) {
	paths := [][]string{path}
	if len(path) == 3 && path[0] == ServersKey && path[2] == "disabled" {
		paths = append(paths, []string{ServersKey, path[1], "enabled"})
	}
	return EditText(doc, func(text []byte) ([]byte, error) {
		// A key may stand twice, and the first would come back to life.
		for len(paths) > 0 {
			parsed, err := parseForEdit(text)
			if err != nil {
				return nil, err
			}
			if at, rest := locate(parsed.Root, paths[0]); len(rest) == 0 && at.Parent != nil {
				text = parsed.Remove(at)
			} else {
				paths = paths[1:]
			}
		}
		return text, nil
	})
}

// parseForEdit moves an entry that is the whole file to where it can have neighbours.
func parseForEdit(text []byte) (*jsonc.Document, error) {
	parsed, err := jsonc.Parse(text)
	if err == nil && isBareEntry(parsed.Root) {
		parsed, err = jsonc.Parse(parsed.Wrap(ServersKey, nameFor(parsed.Root)))
	}
	return parsed, editError(err)
}

func editError(err error) error {
	if err == nil {
		return nil
	}
	return catalog.Errorf(catalog.Invalid, "the config cannot be edited: %w", err).WithHint(`Correct the file; "toolcrib doctor" checks it.`)
}

// locate follows a path as far as it exists, and gives the keys that are left.
func locate(at *jsonc.Node, path []string) (*jsonc.Node, []string) {
	if len(path) >= 2 && path[0] == ServersKey {
		for _, entry := range slices.Backward(FindEntries(at)) {
			if entry.Name == path[1] {
				return locate(entry.Node, path[2:])
			}
		}
	}
	for ; len(path) > 0; path = path[1:] {
		next := at.Get(path[0])
		// Any spelling of our own keys counts, but "a-b" and "a_b" are two servers, or two variables.
		if !IsServerList(at) && !slices.Contains([]string{"env", "headers", "groups"}, at.Key) {
			next = cmp.Or(next, memberOf(at, path[0]))
		}
		if next == nil {
			break
		}
		at = next
	}
	return at, path
}
