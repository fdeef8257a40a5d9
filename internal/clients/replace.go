package clients

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
)

// Served names the file's servers that toolcrib serves too.
func (c *Change) Served(servers map[string]config.Server) (names []string) {
	var listing Listing
	_ = listing.Read(Source{Path: c.Path, Client: c.client.ID, Data: c.after}) // a file without servers has none in common
	known := identities(servers)
	judged := map[string]bool{}
	for _, found := range listing.Servers {
		// The user's own entry comes before a project's of the same name.
		if judged[found.Name] || !c.has(found.Name) {
			continue
		}
		judged[found.Name] = true
		// The client has the values of Secrets, and toolcrib may not.
		if name, ok := known[identity(found.Server)]; ok && !servers[name].Disabled && len(found.Secrets) == 0 {
			names = append(names, found.Name)
		}
	}
	return names
}

// Replace adds to the plan the removal of servers, which Uninstall puts back.
func (c *Change) Replace(names []string) error {
	c.replaced = map[string]json.RawMessage{}
	for _, entry := range c.entries {
		if slices.Contains(names, entry.Name) {
			c.replaced[entry.Name] = entry.Node.JSON()
			if err := c.remove(entry.Name, "remove "+entry.Name+", which toolcrib serves"); err != nil {
				return err
			}
		}
	}
	return nil
}

// record is where the entries that were taken out of the file are kept.
func (c *Change) record(backups string) string {
	sum := sha256.Sum256([]byte(c.Path))
	return filepath.Join(backups, fmt.Sprintf("replaced-%s-%x.json", c.client.ID, sum[:4]))
}

func (c *Change) readRecord(backups string) (map[string]json.RawMessage, error) {
	entries := map[string]json.RawMessage{}
	data, err := readIfAny(c.record(backups))
	if len(data) > 0 && json.Unmarshal(data, &entries) != nil {
		err = catalog.Errorf(catalog.Invalid, "%s is damaged", c.record(backups)).
			WithHint("Delete it. The dated backups beside it hold the same entries.")
	}
	return entries, err
}

// keepReplaced adds to the record.
func (c *Change) keepReplaced(backups string) error {
	if len(c.replaced) == 0 {
		return nil
	}
	entries, err := c.readRecord(backups)
	if err != nil {
		return err
	}
	maps.Copy(entries, c.replaced)
	return config.WriteFile(c.record(backups), catalog.JSON(entries), 0o600)
}

func (c *Change) dropRecord(backups string) error {
	if !c.restores {
		return nil
	}
	return os.Remove(c.record(backups))
}
