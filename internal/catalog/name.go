package catalog

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
)

// Separator joins a server's name to a tool's.
const Separator = "__"

// MaxNameLength leaves room for a client's own prefix ("mcp__toolcrib__")
// within the 64 characters that model providers accept.
const MaxNameLength = 49

// Name gives the catalog name of a server's tool. It depends on nothing but
// its arguments, so a name never changes when other entries come or go. A
// spelling that a client would refuse, or that another pair could join to as
// well, is cut down and given a hash of the original.
func Name(server, tool string) string {
	joined := joinNames(server, tool)
	splitsOneWay := !strings.Contains(server, Separator) && !strings.HasSuffix(server, "_")
	if splitsOneWay && tool != "" && len(joined) <= MaxNameLength && !strings.ContainsFunc(joined, unsafeInName) {
		return joined
	}
	return hashedName(server, tool, "")
}

func joinNames(server, tool string) string {
	if server == "" {
		return tool
	}
	return server + Separator + tool
}

func hashedName(server, tool, salt string) string {
	sum := sha256.Sum256([]byte(server + "\x00" + tool + "\x00" + salt))
	suffix := "_" + hex.EncodeToString(sum[:4])
	room := MaxNameLength - len(suffix)
	server, tool = safeText(server), safeText(tool)
	// The tool's name says more than the server's, so the server's is cut first.
	const leastOfServer = 12
	server = server[:min(len(server), max(leastOfServer, room-len(Separator)-len(tool)))]
	joined := joinNames(server, tool)
	return joined[:min(len(joined), room)] + suffix
}

func safeText(s string) string {
	return strings.Join(strings.FieldsFunc(s, unsafeInName), "_")
}

func unsafeInName(r rune) bool {
	return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
}

// Spelled is the entry's name before any rewriting.
func (e *Entry) Spelled() string { return joinNames(e.Server, e.Tool) }

// Matches reports whether a pattern covers the entry. "*" stands for any run
// of characters; "@destructive" and "@readonly" stand for entries so marked.
func (e *Entry) Matches(pattern string) bool {
	switch pattern {
	case "@destructive":
		return e.Destructive
	case "@readonly":
		return e.ReadOnly
	}
	return Glob(pattern, e.Name) || Glob(pattern, e.Spelled())
}

// Glob reports whether text fits a pattern in which only "*" is special.
func Glob(pattern, text string) bool {
	head, rest, starred := strings.Cut(pattern, "*")
	if !starred {
		return pattern == text
	}
	text, ok := strings.CutPrefix(text, head)
	for ok {
		var part string
		if part, rest, starred = strings.Cut(rest, "*"); !starred {
			return strings.HasSuffix(text, part)
		}
		_, text, ok = strings.Cut(text, part)
	}
	return false
}
