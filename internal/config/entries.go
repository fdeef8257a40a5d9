package config

import (
	"net/url"
	"path"
	"reflect"
	"slices"
	"strings"

	"toolcrib/internal/config/jsonc"
)

// ServersKey is the key under which toolcrib writes servers.
const ServersKey = "mcpServers"

// Entry is a server's entry as it stands in a file of ours or of a client's.
type Entry struct {
	Name string
	// Under is the key of the object that lists it, which tells the clients
	// apart. It is "" for an entry that was pasted without one.
	Under string
	Node  *jsonc.Node
}

// FindEntries gives the servers that an object lists, under any client's key or under none.
func FindEntries(object *jsonc.Node) []Entry {
	entries, _ := findEntries(object)
	return entries
}

// OnlyServers reports whether an object holds servers and nothing else.
func OnlyServers(object *jsonc.Node) bool {
	_, rest := findEntries(object)
	return len(rest.Children) == 0
}

// findEntries also gives the object without them.
func findEntries(object *jsonc.Node) (entries []Entry, rest *jsonc.Node) {
	rest = new(*object)
	rest.Children = nil
	if isBareEntry(object) {
		return []Entry{{Name: nameFor(object), Node: object}}, rest
	}
	ownKeys := keysOf(reflect.TypeFor[Config]())
	for _, member := range object.Children {
		switch {
		case IsServerList(member):
			entries = append(entries, EntriesUnder(member)...)
		case isEntry(member) && indexOfKey(ownKeys, member.Key) < 0 && nearestKey([]string{"embeddings"}, member.Key) == "":
			entries = append(entries, Entry{Name: member.Key, Node: member})
		case member.Key != "inputs": // VS Code's prompts, which come with its servers
			rest.Children = append(rest.Children, member)
		}
	}
	return entries, rest
}

// isBareEntry reports whether a whole file is one entry, and nothing besides.
func isBareEntry(root *jsonc.Node) bool {
	return isEntry(root) && !slices.ContainsFunc(root.Children, func(member *jsonc.Node) bool {
		return IsServerList(member) || guardHome(member.Key) == topLevel
	})
}

// IsServerList reports whether a member is one under which a client lists its servers.
func IsServerList(n *jsonc.Node) bool {
	return indexOfKey([]string{ServersKey, "servers", "context_servers", "mcp"}, n.Key) >= 0 &&
		(n.Kind == jsonc.Object && !isEntry(n) || n.Kind == jsonc.Array && (n.Key == ServersKey || slices.ContainsFunc(n.Children, isEntry)))
}

// EntriesUnder gives the servers in one list.
func EntriesUnder(list *jsonc.Node) (entries []Entry) {
	for _, member := range list.Children {
		switch {
		case IsServerList(member): // VS Code's mcp.servers, or a whole snippet pasted inside mcpServers
			entries = append(entries, EntriesUnder(member)...)
		case list.Kind == jsonc.Array:
			entries = append(entries, Entry{Name: nameFor(member), Under: list.Key, Node: member})
		case isRemark(member.Key) && !isEntry(member), member.Key == "inputs" && member.Kind == jsonc.Array:
		case list.Key == "mcp" && member.Kind != jsonc.Object: // Gemini CLI keeps options under this key
		default:
			entries = append(entries, Entry{Name: member.Key, Under: list.Key, Node: member})
		}
	}
	return entries
}

// isEntry reports whether an object says how to reach a server.
func isEntry(n *jsonc.Node) bool {
	return n.Kind == jsonc.Object && slices.ContainsFunc(n.Children, func(member *jsonc.Node) bool {
		switch fold(member.Key) {
		case "command":
			return member.Kind != jsonc.Object || member.Get("path").Is(jsonc.String)
		case "url", "serverurl", "httpurl":
			return member.Kind == jsonc.String
		}
		return false
	})
}

// nameFor names an entry that was given without a key.
func nameFor(n *jsonc.Node) string {
	if name := n.Get("name"); name.Is(jsonc.String) && name.Text != "" {
		return name.Text
	}
	server, _, _ := Entry{Name: "server", Node: n}.decode() // a faulty entry is reported under the fallback name
	return server.SuggestName()
}

// SuggestName makes a name from the server's package, program or host.
func (s Server) SuggestName() string {
	source := s.program()
	if address, err := url.Parse(s.URL); err == nil && address.Hostname() != "" {
		labels := strings.Split(address.Hostname(), ".")
		source = labels[max(0, len(labels)-2)]
	}
	// A scope names the server where the package does not: @playwright/mcp.
	for _, part := range slices.Backward(strings.FieldsFunc(source, func(r rune) bool { return r == '/' || r == '\\' })) {
		part, _, _ = strings.Cut(strings.TrimPrefix(part, "@"), "@")
		words := strings.FieldsFunc(strings.ToLower(strings.TrimSuffix(part, path.Ext(part))), func(r rune) bool {
			return (r < 'a' || r > 'z') && (r < '0' || r > '9')
		})
		words = slices.DeleteFunc(words, func(word string) bool {
			return slices.Contains([]string{"mcp", "server", "index", "main", "dist", "build", "src", "bin", "latest", "0"}, word)
		})
		if len(words) > 0 {
			return strings.Join(words, "-")
		}
	}
	return "server"
}

// program gives what a launcher such as npx runs, or else the command itself.
func (s Server) program() string {
	words := append([]string{s.Command}, s.Args...)
	for i, word := range words {
		if i > 0 && slices.Contains([]string{"-e", "--env", "-v", "--mount", "--from", "--with", "--directory"}, words[i-1]) {
			continue
		}
		switch strings.TrimSuffix(path.Base(word), path.Ext(word)) {
		case "npx", "bunx", "uvx", "uv", "pipx", "node", "deno", "python", "python3", "docker", "podman", "cmd", "c", "run":
		default:
			if !strings.HasPrefix(word, "-") {
				return word
			}
		}
	}
	return s.Command
}
