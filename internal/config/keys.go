package config

import (
	"reflect"
	"slices"
	"strings"

	"toolcrib/internal/config/jsonc"
)

// keysOf gives a struct's JSON keys by field index; "" stands for a field that has none.
func keysOf(t reflect.Type) []string {
	keys := make([]string, t.NumField())
	for i := range keys {
		if key, _, _ := strings.Cut(t.Field(i).Tag.Get("json"), ","); key != "-" {
			keys[i] = key
		}
	}
	return keys
}

// fold makes startupTimeout, startup_timeout and startup-timeout one key.
func fold(key string) string {
	return strings.Map(func(r rune) rune {
		if r == '_' || r == '-' || r == ' ' {
			return -1
		}
		return r
	}, strings.ToLower(key))
}

func indexOfKey(keys []string, key string) int {
	key = fold(key)
	return slices.IndexFunc(keys, func(known string) bool { return known != "" && fold(known) == key })
}

// isRemark knows the keys that stand in for comments in plain JSON.
func isRemark(key string) bool {
	return key == "$schema" || strings.HasPrefix(key, "//") || strings.HasPrefix(strings.TrimLeft(key, "_$"), "comment")
}

const topLevel = "at the top level"

func guards(key string) bool { return guardHome(key) != "" }

// guardHome says where a key belongs whose loss would allow more than its
// author meant to. For any other key it gives "".
func guardHome(key string) string {
	switch fold(key) {
	case "policy", "holdchangedtools", "settings", "sandbox", "http", "ui":
		return topLevel
	case "deny", "ask":
		return `inside "policy"`
	case "toolapprovalmode", "moduleapprovalmode", "networkaccesspolicy", "remotetoolediting", "mcpratelimitrpm":
		return `inside "settings"`
	case "modules":
		return `inside "sandbox"`
	case "oidc", "maxbodybytes":
		return `inside "http"`
	case "audience":
		return `inside "http"."oidc"`
	case "approvalsonlyhere":
		return `inside "ui"`
	case "disabled", "enabled", "includetools", "excludetools", "enabledtools", "disabledtools", "allowedtools", "blockedtools":
		return "inside a server's entry"
	}
	return ""
}

// nearestKey gives the known key that a typing slip would explain, or "".
func nearestKey(keys []string, key string) string {
	key = strings.Replace(fold(key), "ies", "y", 1)
	best, least := "", 1+min(3, (len(key)+1)/3)
	for _, known := range keys {
		if folded := fold(known); known != "" && len(key) < len(folded)+least {
			if edits := editDistance(folded, key); edits < least {
				best, least = known, edits
			}
		}
	}
	return best
}

// editDistance counts a swap of neighbours as one edit.
func editDistance(a, b string) int {
	rows := make([][]int, len(a)+1)
	for i := range rows {
		rows[i] = make([]int, len(b)+1)
		for j := range rows[i] {
			switch {
			case i == 0 || j == 0:
				rows[i][j] = i + j
			case a[i-1] == b[j-1]:
				rows[i][j] = rows[i-1][j-1]
			case i > 1 && j > 1 && a[i-1] == b[j-2] && a[i-2] == b[j-1]:
				rows[i][j] = 1 + min(rows[i-2][j-2], rows[i-1][j], rows[i][j-1])
			default:
				rows[i][j] = 1 + min(rows[i-1][j-1], rows[i-1][j], rows[i][j-1])
			}
		}
	}
	return rows[len(a)][len(b)]
}

// OwnKeys gives a config's top-level values other than its servers, under their usual spelling.
func OwnKeys(root *jsonc.Node) map[string]*jsonc.Node {
	_, rest := findEntries(root)
	values := map[string]*jsonc.Node{}
	for _, key := range keysOf(reflect.TypeFor[Config]()) {
		if value := memberOf(rest, key); value != nil && key != "" && key != ServersKey {
			values[key] = value
		}
	}
	return values
}
