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
			if text != value && (len(value) < secret.MinLength || !strings.Contains(text, value)) {
				return text
			}
			if replacement == "" {
				replacement = reference(base)
			}
			return strings.ReplaceAll(text, value, replacement)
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

func mapLiterals(server config.Server, change func(string) string) config.Server {
	return server.MapTexts(func(text string) string { return config.MapLiterals(text, change) })
}

func secretKeyFor(server config.Server, value string) string {
	for _, table := range []map[string]string{server.Env, server.Headers} {
		for _, name := range slices.Sorted(maps.Keys(table)) {
			if strings.Contains(table[name], value) {
				return clients.SecretKey(name)
			}
		}
	}
	return "KEY"
}
