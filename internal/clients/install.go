package clients

import (
	"encoding/json"
	"maps"
	"slices"

	"toolcrib/internal/config"
	"toolcrib/internal/config/jsonc"
)

// EntryName is toolcrib's name in a client's config.
const EntryName = "toolcrib"

// entry gives toolcrib's entry in the client's shape.
func (c Client) entry(launch Launch) map[string]any {
	entry, envKey := map[string]any{"command": launch.Command, "args": []string{"serve"}}, "env"
	switch c.ID {
	case ClaudeCode, VSCode:
		entry["type"] = "stdio"
	case Opencode:
		entry, envKey = map[string]any{"type": "local", "command": []string{launch.Command, "serve"}}, "environment"
	case Codex:
		if len(launch.Forward) > 0 {
			entry["env_vars"] = launch.Forward
		}
	}
	if len(launch.Env) > 0 {
		entry[envKey] = launch.Env
	}
	return entry
}

// Install plans adding toolcrib to one of the client's files. Of an entry that
// is there already, only the program's path and launch's variables are renewed.
func (c Client) Install(path string, launch Launch) (*Change, error) {
	change, err := c.open(path)
	if err != nil {
		return nil, err
	}
	entry, err := json.Marshal(c.entry(launch))
	if err != nil {
		return nil, err
	}
	name := EntryName
	if ours := change.ours(); len(ours) > 0 {
		name = ours[0].Name
		if server, _, err := ours[0].Server(); err == nil && (server.URL != "" || launch.startsAs(server)) {
			return change, nil
		} else if err == nil {
			if entry, err = c.renew(ours[0].Node, server, launch); err != nil {
				return nil, err
			}
		}
	}
	shown, _ := json.Marshal(c.entry(launch)) // it was encoded above
	return change, change.set(name, entry, "set "+name+" to "+string(shown))
}

func (l Launch) startsAs(server config.Server) bool {
	for name, value := range l.Env {
		if server.Env[name] != value {
			return false
		}
	}
	return server.Command == l.Command
}

// renew keeps the arguments, variables and options that the person gave the entry.
func (c Client) renew(old *jsonc.Node, server config.Server, launch Launch) (json.RawMessage, error) {
	env := map[string]any{}
	entry := map[string]any{}
	for _, member := range old.Children {
		entry[member.Key] = member.JSON()
	}
	envKey := "env"
	if entry["command"], entry["args"] = launch.Command, server.Args; c.ID == Opencode {
		envKey, entry["command"] = "environment", append([]string{launch.Command}, server.Args...)
		delete(entry, "args")
	}
	for _, variable := range slices.Concat(old.Get("command", "env").Items(), old.Get(envKey).Items()) {
		env[variable.Key] = variable.JSON()
	}
	for name, value := range launch.Env {
		env[name] = value
	}
	if len(env) > 0 {
		entry[envKey] = env
	}
	return json.Marshal(entry)
}

// Uninstall plans taking toolcrib out of one of the client's files, and
// putting back the entries that an install replaced and kept in backups.
func (c Client) Uninstall(path, backups string) (*Change, error) {
	change, err := c.open(path)
	if err != nil {
		return nil, err
	}
	replaced, err := change.readRecord(backups)
	if err != nil {
		return nil, err
	}
	change.restores = len(replaced) > 0
	for _, entry := range change.ours() {
		if err := change.remove(entry.Name, "remove "+entry.Name); err != nil {
			return nil, err
		}
	}
	for _, name := range slices.Sorted(maps.Keys(replaced)) {
		if !change.has(name) {
			if err := change.set(name, replaced[name], "put back "+name); err != nil {
				return nil, err
			}
		}
	}
	return change, nil
}
