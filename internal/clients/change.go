package clients

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/config/jsonc"
)

// Change is a planned edit of a client's file. Nothing is written before Apply.
type Change struct {
	Path string
	// Steps are the preview. Unlike a diff, they show no other server's keys.
	Steps []string

	client        Client
	before, after []byte
	// entries are the servers in after.
	entries []config.Entry
	// replaced are the entries that the change takes out; restores says that it puts them back.
	replaced map[string]json.RawMessage
	restores bool
}

// format edits the servers in a file's text.
type format interface {
	set(text []byte, name string, entry json.RawMessage) ([]byte, error)
	remove(text []byte, name string) ([]byte, error)
}

func (c Client) format() format {
	if c.ID == Codex {
		return tomlFormat{}
	}
	return jsonFormat{c.Key}
}

func (c Client) open(path string) (*Change, error) {
	data, err := readIfAny(path)
	if err != nil {
		return nil, err
	}
	change := &Change{Path: path, client: c, before: data}
	return change, change.accept(data)
}

func readIfAny(path string) ([]byte, error) {
	data, err := config.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	}
	return data, err
}

// accept takes data as the file's next content, if it parses.
func (c *Change) accept(data []byte) error {
	root, err := parse(Source{Path: c.Path, Client: c.client.ID, Data: data})
	if errors.Is(err, ErrNoServerList) {
		return catalog.Errorf(catalog.Invalid, "%s does not hold a JSON object", c.Path).WithHint("Correct or remove the file, and try again.")
	} else if err != nil {
		return err
	}
	c.after, c.entries = data, nil
	for _, member := range (jsonFormat{c.client.Key}).list(root).Items() {
		c.entries = append(c.entries, config.Entry{Name: member.Key, Under: c.client.Key, Node: member})
	}
	return nil
}

func (c *Change) has(name string) bool {
	return slices.ContainsFunc(c.entries, func(entry config.Entry) bool { return entry.Name == name })
}

func (c *Change) ours() []config.Entry {
	return slices.DeleteFunc(slices.Clone(c.entries), func(entry config.Entry) bool {
		server, _, _ := entry.Server() // a broken entry is ours if its name is
		return !isOurs(entry.Name, server)
	})
}

func (c *Change) set(name string, entry json.RawMessage, step string) error {
	return c.edit(name, true, step, func(text []byte) ([]byte, error) { return c.client.format().set(text, name, entry) })
}

func (c *Change) remove(name, step string) error {
	return c.edit(name, false, step, func(text []byte) ([]byte, error) { return c.client.format().remove(text, name) })
}

// edit reads its own result back, so that a layout that it cannot handle is never written.
func (c *Change) edit(name string, wanted bool, step string, edit func([]byte) ([]byte, error)) error {
	data, err := config.EditText(c.after, edit)
	if err != nil || c.accept(data) != nil || c.has(name) != wanted {
		return catalog.Errorf(catalog.Invalid, "%s lists its servers in a form that toolcrib cannot edit", c.Path).
			WithHint("Make the change by hand, under %q: %s", c.client.Key, step)
	}
	c.Steps = append(c.Steps, step)
	return nil
}

// Apply writes the change, after it has copied the file into the folder
// backups. It gives the copy's path, or "" if there was nothing to copy.
func (c *Change) Apply(backups string) (backup string, err error) {
	now, err := readIfAny(c.Path)
	if err != nil {
		return "", err
	}
	if !bytes.Equal(now, c.before) {
		return "", catalog.Errorf(catalog.Failed, "%s changed after the preview, so nothing was written", c.Path).WithHint("Run the command again.")
	}
	mode := fs.FileMode(0o600)
	if info, err := os.Stat(c.Path); err == nil {
		if mode = info.Mode().Perm(); mode&0o200 == 0 {
			return "", catalog.Errorf(catalog.Denied, "%s is read-only", c.Path).WithHint("Make it writable, or make the change where the file is generated.")
		}
	}
	if backup, err = Backup(backups, c.client.ID+"-"+filepath.Base(c.Path), c.before); err != nil {
		return "", err
	}
	if err := os.MkdirAll(filepath.Dir(c.Path), 0o700); err != nil {
		return "", err
	}
	if err := c.keepReplaced(backups); err != nil {
		return "", err
	}
	if err := config.WriteFile(c.Path, c.after, mode); err != nil {
		return "", err
	}
	return backup, c.dropRecord(backups)
}

// Backup keeps data in a new file, named for the time, that only its owner
// can read. It gives the path, or "" for no data.
func Backup(dir, name string, data []byte) (string, error) {
	if len(data) == 0 {
		return "", nil
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", fmt.Errorf("make a backup: %w", err)
	}
	path := filepath.Join(dir, time.Now().Format("20060102-150405.000000-")+name)
	return path, config.WriteFile(path, data, 0o600)
}

type jsonFormat struct{ key string }

// path is where the servers are listed: opencode 2 has them one level down.
func (f jsonFormat) path(root *jsonc.Node) []string {
	if nested := root.Get(f.key, "servers"); f.key == "mcp" && nested != nil && config.IsServerList(nested) {
		return []string{f.key, "servers"}
	}
	return []string{f.key}
}

func (f jsonFormat) list(root *jsonc.Node) *jsonc.Node { return root.Get(f.path(root)...) }

func (f jsonFormat) set(text []byte, name string, entry json.RawMessage) ([]byte, error) {
	doc, err := jsonc.Parse(text)
	if err != nil {
		return nil, err
	}
	return doc.Set(doc.Root, entry, append(f.path(doc.Root), name)...)
}

func (f jsonFormat) remove(text []byte, name string) ([]byte, error) {
	for {
		doc, err := jsonc.Parse(text)
		if err != nil {
			return nil, err
		}
		entry := f.list(doc.Root).Get(name)
		if entry == nil {
			return text, nil
		}
		text = doc.Remove(entry)
	}
}
