package clients

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"toolcrib/internal/config"
	"toolcrib/internal/config/jsonc"
)

// ErrNoServerList says that a text is readable, but is not a client's config.
var ErrNoServerList = errors.New("it lists no MCP servers")

// Found is a server in toolcrib's own form, and where it came from.
type Found struct {
	Name   string
	Server config.Server
	// Client is an ID, or "" where the file does not show whose it is.
	Client string
	// Notes tell what did not carry over, and what is left to do.
	Notes []string
	// Secrets are the keys whose values the client keeps outside its file.
	Secrets []string
}

// Listing is what one or more files hold.
type Listing struct {
	Servers []Found
	// Notes name each entry that was left out, and why.
	Notes []string
}

// Source is a client's config, or a piece of one.
type Source struct {
	// Path is absolute, or "" for pasted text.
	Path string
	// Client is an ID; "" finds it from the path and the content.
	Client string
	Data   []byte
}

// Read adds a source's servers to the listing. One bad entry harms no other.
func (l *Listing) Read(source Source) error {
	root, err := parse(source)
	if err != nil {
		return err
	}
	hasList := slices.ContainsFunc(root.Children, config.IsServerList)
	// Any file may have a "command" or a "url" somewhere. Outside a list, they
	// make a server only in a text that holds nothing else.
	entries := slices.DeleteFunc(config.FindEntries(root), func(entry config.Entry) bool {
		return entry.Under == "" && (hasList || source.Client != "" || !config.OnlyServers(root))
	})
	projects := slices.DeleteFunc(slices.Clone(root.Get("projects").Items()), func(project *jsonc.Node) bool { return project.Get("mcpServers") == nil })
	if len(entries) == 0 && len(projects) == 0 && !hasList {
		return ErrNoServerList
	}
	if root.Get("policy").Is(jsonc.Object) {
		l.Notes = append(l.Notes, `Left out "policy": copy it into the config, or import a "toolcrib export", which has it.`)
	}
	r := reader{listing: l, source: source, root: root, project: projectOf(source.Path)}
	r.add(entries, disabledIn(root))
	for _, project := range projects { // Claude Code's default scope
		r.project = project.Key
		r.add(config.EntriesUnder(project.Get("mcpServers")), disabledIn(project))
	}
	return nil
}

// ReadFile is Read for one of several files: what goes wrong becomes a note,
// and a file that is missing or lists no servers is passed over.
func (l *Listing) ReadFile(path, client string) {
	data, err := readIfAny(path)
	if err == nil {
		err = l.Read(Source{Path: path, Client: client, Data: data})
	}
	if err != nil && !errors.Is(err, ErrNoServerList) {
		l.Notes = append(l.Notes, fmt.Sprintf("Left out a file: %v.", err))
	}
}

func parse(source Source) (*jsonc.Node, error) {
	name, data := source.Path, source.Data
	if name == "" {
		name = "the pasted text"
	}
	if text := config.DecodeText(data); isTOML(source, text) {
		var err error
		if data, err = tomlAsJSON(name, text); err != nil {
			return nil, err
		}
	}
	doc, err := config.ParseJSON(name, data)
	if err != nil {
		return nil, err
	}
	if doc.Root.Kind != jsonc.Object {
		return nil, ErrNoServerList
	}
	return doc.Root, nil
}

// isTOML goes by the content, so that a renamed copy is read too.
func isTOML(source Source, text []byte) bool {
	text = bytes.TrimSpace(text)
	if len(text) == 0 || bytes.ContainsAny(text[:1], `{/"`) {
		return false
	}
	return source.Client == Codex || filepath.Ext(source.Path) == ".toml" || bytes.Contains(text, []byte("mcp_servers"))
}

type reader struct {
	listing *Listing
	source  Source
	root    *jsonc.Node
	// project is the folder that the client starts these servers in, or "".
	project string
}

func (r *reader) add(entries []config.Entry, disabled func(name string) bool) {
	for _, entry := range entries {
		found, err := r.read(entry)
		if err != nil {
			r.listing.Notes = append(r.listing.Notes, fmt.Sprintf("Left out %s: %v.", entry.Name, err))
			continue
		}
		found.Server.Disabled = found.Server.Disabled || disabled(entry.Name)
		r.listing.Servers = append(r.listing.Servers, found)
	}
}

func (r *reader) read(entry config.Entry) (Found, error) {
	found := Found{Name: entry.Name, Client: r.clientOf(entry)}
	if entry.Under == "context_servers" && entry.Node.Get("settings") != nil && entry.Node.Get("command") == nil && entry.Node.Get("url") == nil {
		return found, errors.New("a Zed extension starts it, so the file does not hold its command")
	}
	if slices.Contains([]string{"tool-hub", "tool-chainer", "mcp_tool_chainer"}, entry.Name) {
		return found, errors.New("toolcrib has its tools built in (serve --toolset toolhub,chainer)")
	}
	entry.Node.MapStrings(func(text string) string { return r.translate(&found, text) })
	var err error
	if found.Server, found.Notes, err = entry.Server(); err != nil {
		return found, err
	}
	if isOurs(entry.Name, found.Server) {
		return found, errors.New("it is toolcrib itself")
	}
	found.Server = r.anchor(found.Server)
	return found, nil
}

func isOurs(name string, server config.Server) bool {
	self, _ := os.Executable() // without it the name still tells
	return name == EntryName || server.RunsToolcrib() || server.Command == self && slices.Contains(server.Args, "serve")
}

// anchor keeps relative paths working from wherever toolcrib is started.
func (r *reader) anchor(server config.Server) config.Server {
	if r.source.Path == "" {
		return server
	}
	dir := filepath.Dir(r.source.Path)
	server = server.MapTexts(func(text string) string {
		return strings.NewReplacer("${file:./", "${file:"+dir+"/", "${file:../", "${file:"+dir+"/../").Replace(text)
	})
	if r.project != "" {
		dir = r.project
	}
	if server.Cwd == "" && server.Command != "" && slices.ContainsFunc(append([]string{server.Command}, server.Args...), func(word string) bool {
		_, err := os.Stat(filepath.Join(dir, word))
		return !filepath.IsAbs(word) && strings.ContainsAny(word, `./\`) && (err == nil || r.project != "" && strings.HasPrefix(word, "./"))
	}) {
		server.Cwd = dir
	}
	return server.Anchored(dir)
}

// projectOf gives the project that a file belongs to, or "" for a user's own file.
func projectOf(path string) string {
	home, _ := os.UserHomeDir() // without one, no file is taken for the user's own
	for _, client := range (Machine{Home: home, Getenv: os.Getenv}).Clients() {
		for _, file := range client.projectFiles {
			if dir, ok := strings.CutSuffix(path, filepath.FromSlash("/"+file)); ok && !slices.Contains(client.Files, path) {
				return dir
			}
		}
	}
	return ""
}

// disabledIn reads the lists with which Claude Code and Gemini CLI turn servers off.
func disabledIn(scope *jsonc.Node) func(name string) bool {
	return func(name string) bool {
		lists := func(path ...string) bool {
			return slices.ContainsFunc(scope.Get(path...).Items(), func(item *jsonc.Node) bool { return item.Text == name })
		}
		return lists("disabledMcpServers") || lists("mcp", "excluded") || scope.Get("mcp", "allowed").Is(jsonc.Array) && !lists("mcp", "allowed")
	}
}
