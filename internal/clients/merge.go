package clients

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"

	"toolcrib/internal/config"
)

// Merged is the outcome of adding a listing to toolcrib's config.
type Merged struct {
	Doc []byte
	// Added are the new servers, under the names that they got.
	Added []Found
	Notes []string
}

// Merge adds the servers that the config called name lacks. It changes no
// server that is there, so merging twice is the same as merging once.
func Merge(name string, doc []byte, listing Listing) (Merged, error) {
	current, err := config.Parse(name, doc)
	if err != nil {
		return Merged{}, err
	}
	m := Merged{Doc: doc, Notes: slices.Clone(listing.Notes)}
	taken := func(name string) bool {
		return current.Names(name) || slices.ContainsFunc(m.Added, func(added Found) bool { return added.Name == name })
	}
	known := identities(current.Servers)
	for _, found := range listing.Servers {
		same := identity(found.Server)
		if there, ok := known[same]; ok {
			if i := slices.IndexFunc(m.Added, func(added Found) bool { return added.Name == there }); i >= 0 {
				m.Added[i].Server = combine(m.Added[i].Server, found.Server)
				m.note("%s is the same server as %s; the two are merged.", label(found), there)
			} else {
				m.noteKnown(found, there, current.Servers[there])
			}
			continue
		}
		if wanted := found.Name; taken(wanted) {
			found.Name = wanted + "-" + cmp.Or(found.Client, "2")
			for n := 2; taken(found.Name); n++ {
				found.Name = fmt.Sprintf("%s-%d", wanted, n)
			}
			m.note("Another server is named %s, so this one is %s.", wanted, found.Name)
		}
		known[same] = found.Name
		m.Added = append(m.Added, found)
	}
	for _, added := range m.Added {
		if err := m.Add(added); err != nil {
			return Merged{}, err
		}
	}
	return m, nil
}

// Add writes one server into Doc, and notes what is left to do for it.
func (m *Merged) Add(found Found) (err error) {
	for _, note := range found.Notes {
		m.note("%s: %s.", found.Name, note)
	}
	for _, key := range found.Secrets {
		m.note("%s needs a value that was not in the file. Store it with: toolcrib secret set %s %s", found.Name, found.Name, key)
	}
	server := found.Server
	if server.Type == "stdio" {
		server.Type = "" // the command says so
	}
	m.Doc, err = config.Set(m.Doc, server, config.ServersKey, found.Name)
	return err
}

func (m *Merged) note(format string, args ...any) {
	m.Notes = append(m.Notes, fmt.Sprintf(format, args...))
}

func (m *Merged) noteKnown(found Found, name string, there config.Server) {
	as := ""
	if name != found.Name {
		as = ", as " + name
	}
	if with := combine(there, found.Server); !slices.Equal(with.ExcludeTools, there.ExcludeTools) || !slices.Equal(with.IncludeTools, there.IncludeTools) {
		as += "; its tool filter was not copied"
	}
	m.note("%s is already here%s.", label(found), as)
}

func label(found Found) string {
	if found.Client == "" {
		return found.Name
	}
	return found.Name + " (" + found.Client + ")"
}

// combine joins two entries for one server. A tool that either hides stays hidden.
func combine(a, b config.Server) config.Server {
	a.Disabled = a.Disabled && b.Disabled
	a.Type, a.OAuth = cmp.Or(a.Type, b.Type), cmp.Or(a.OAuth, b.OAuth)
	a.Timeout, a.StartupTimeout = longer(a.Timeout, b.Timeout), longer(a.StartupTimeout, b.StartupTimeout)
	hidden := b.ExcludeTools
	if len(a.IncludeTools) == 0 {
		a.IncludeTools = b.IncludeTools
	} else if len(b.IncludeTools) > 0 {
		hidden = slices.Concat(hidden, slices.DeleteFunc(slices.Clone(a.IncludeTools), func(tool string) bool { return slices.Contains(b.IncludeTools, tool) }))
	}
	for _, tool := range hidden {
		if !slices.Contains(a.ExcludeTools, tool) {
			a.ExcludeTools = append(slices.Clip(a.ExcludeTools), tool)
		}
	}
	return a
}

func longer(a, b config.Duration) config.Duration {
	if a == config.Never || b == config.Never {
		return config.Never
	}
	return max(a, b)
}

// identities maps each identity to the first name that has it.
func identities(servers map[string]config.Server) map[string]string {
	names := map[string]string{}
	for _, name := range slices.Backward(slices.Sorted(maps.Keys(servers))) {
		names[identity(servers[name])] = name
	}
	return names
}

// identity is equal for entries that reach one server as one user.
func identity(s config.Server) string {
	s = s.MapTexts(strings.NewReplacer("${env:", "${", ":-}", "}").Replace)
	if s.Command == "npx" {
		s.Args = slices.DeleteFunc(s.Args, func(arg string) bool { return arg == "-y" || arg == "--yes" })
	}
	for i, arg := range s.Args {
		s.Args[i] = strings.TrimSuffix(arg, "@latest")
	}
	text, _ := json.Marshal(config.Server{ // strings always encode
		Command: s.Command, Args: s.Args, Env: s.Env, EnvFile: s.EnvFile, Cwd: s.Cwd,
		URL: strings.TrimSuffix(s.URL, "/"), Headers: s.Headers,
	})
	return string(text)
}

// Describe says what a server is, without the parts that may hold a key.
func Describe(s config.Server) string {
	text := "runs " + s.Command
	if s.Command == "" {
		text = "remote"
		if address, err := url.Parse(s.URL); err == nil && address.Host != "" {
			text = "at " + address.Host
		}
	}
	if s.Disabled {
		text += ", disabled"
	}
	return text
}
