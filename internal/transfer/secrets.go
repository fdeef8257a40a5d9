package transfer

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"toolcrib/internal/clients"
	"toolcrib/internal/config"
	"toolcrib/internal/crib"
	"toolcrib/internal/secret"
)

// withoutSecrets puts a reference to a stored secret in place of each
// credential that is written into a server's entry, and gives their keys.
func withoutSecrets(c *crib.Crib, server config.Server) (_ config.Server, keys []string) {
	inUse := server.Secrets()
	reference := func(base string) string {
		key := base
		for n := 2; slices.Contains(keys, key) || slices.Contains(inUse, key); n++ {
			key = fmt.Sprintf("%s_%d", base, n)
		}
		keys = append(keys, key)
		return "${secret:" + key + "}"
	}
	var values []string
	for _, credential := range secret.InServer(server) {
		// Of one that is partly a reference, the written parts are hidden.
		config.MapLiterals(credential, func(part string) string {
			if part != "" && part == credential || len(part) >= secret.MinLength {
				values = append(values, part)
			}
			return part
		})
	}
	// The longest first, because one may be part of another.
	slices.SortFunc(values, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	for _, value := range slices.Compact(values) {
		base, replacement := secretKeyFor(server, value), ""
		server = mapLiterals(server, func(text string) string {
			parts := splitAround(text, value)
			if len(parts) == 1 {
				return text
			}
			if replacement == "" {
				replacement = reference(base)
			}
			return strings.Join(parts, replacement)
		})
	}
	// The redactor also knows escaped forms, and the secrets of other servers.
	server = mapLiterals(server, func(text string) string {
		for text = c.Redact(text); strings.Contains(text, secret.Mark); {
			text = strings.Replace(text, secret.Mark, reference("KEY"), 1)
		}
		return text
	})
	return server, keys
}

// splitAround cuts a text where a value stands as a credential. A short one may
// also be a scheme, a user or part of a word, as in postgres://postgres:postgres@db.
func splitAround(text, value string) []string {
	const unmistakableLength = 12
	if text == value || len(value) >= unmistakableLength {
		return strings.Split(text, value)
	}
	var parts []string
	done := 0
	for at := 1; at+len(value) <= len(text); at++ {
		rest, found := strings.CutPrefix(text[at:], value)
		assigned := strings.ContainsAny(text[at-1:at], `=:"' `) && (rest == "" || strings.ContainsAny(rest[:1], `@&;,"' `))
		if found && assigned && at > done {
			parts, done = append(parts, text[done:at]), at+len(value)
		}
	}
	return append(parts, text[done:])
}

func mapLiterals(server config.Server, change func(string) string) config.Server {
	return server.MapTexts(func(text string) string { return config.MapLiterals(text, change) })
}

func secretKeyFor(server config.Server, value string) string {
	for _, table := range []map[string]string{server.Env, server.Headers} {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			if len(splitAround(table[name], value)) > 1 {
				return clients.SecretKey(name)
			}
		}
	}
	return "KEY"
}
