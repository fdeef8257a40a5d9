package secret

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
)

// InServer picks out the credentials in a server's env, headers, URL and
// arguments. Other values are left alone: hiding a folder's name or a log
// level would damage the server's results.
func InServer(server config.Server) []string {
	found := InURL(server.URL)
	for _, pairs := range []map[string]string{server.Env, server.Headers} {
		for name, value := range pairs {
			found = append(found, inValue(name, value)...)
		}
	}
	found = append(found, inArguments(server.Args)...)
	if server.OAuth != nil && server.OAuth.ClientSecret != "" {
		found = append(found, server.OAuth.ClientSecret)
	}
	return found
}

// ToRedact is InServer for the redactor. A password that is a stock word, or that
// also names the user or the server, is hidden only where it stands as a
// password: hiding "postgres" everywhere would damage every result and name.
func ToRedact(name string, server config.Server) (values []string) {
	stock := []string{"postgres", "password", "root", "admin", "secret", "test", "example", "mysql", "redis", "guest", "user", "local", "neo4j", "changeme"}
	entry := string(catalog.JSON(server))
	for _, value := range InServer(server) {
		if slices.Contains(stock, strings.ToLower(value)) || strings.Contains(name, value) || strings.Contains(entry, "/"+value+":"+value+"@") {
			values = append(values, ":"+value+"@", "="+value)
		} else {
			values = append(values, value)
		}
	}
	return values
}

func inValue(name, value string) []string {
	if scheme, credential, ok := strings.Cut(value, " "); ok && slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) {
		return []string{credential}
	}
	switch {
	case strings.HasPrefix(value, "{") && gjson.Valid(value):
		return inJSON(name, gjson.Parse(value))
	case strings.Contains(value, "://"):
		return append(InURL(value), inPairs(value)...)
	case SensitiveName(name) && !looksLikeSetting(value), hasKeyPrefix(value), looksRandom(value) && !namesIdentifier(name):
		return []string{value}
	}
	if user, _, isDSN := strings.Cut(value, "@tcp("); isDSN { // Go's MySQL driver
		return InURL("dsn://" + user + "@host")
	}
	return inPairs(value)
}

func inJSON(name string, value gjson.Result) (found []string) {
	if value.Type != gjson.JSON {
		return inValue(name, value.Str)
	}
	value.ForEach(func(key, member gjson.Result) bool {
		found = append(found, inJSON(key.Str, member)...)
		return true
	})
	return found
}

// inPairs reads connection strings: "Server=db;Password=x" and "host=db password=x".
func inPairs(text string) (found []string) {
	separator := " "
	if strings.Contains(text, ";") {
		separator = ";"
	}
	for pair := range strings.SplitSeq(text, separator) {
		name, value, _ := strings.Cut(pair, "=")
		if value = strings.Trim(value, `"' `); pair != text && !strings.Contains(name, "/") && SensitiveName(name) && !looksLikeSetting(value) {
			found = append(found, value)
		}
	}
	return found
}

func hasKeyPrefix(value string) bool {
	return len(value) >= 16 && !strings.ContainsAny(value, " /") && slices.ContainsFunc(
		[]string{"sk-", "sk_", "rk_", "ghp_", "gho_", "ghs_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "xapp-", "AKIA", "AIza", "ntn_", "secret_", "hf_", "sbp_", "eyJ"},
		func(prefix string) bool { return strings.HasPrefix(value, prefix) })
}

// namesIdentifier spots TENANT_ID and its like, which look random and belong in results.
func namesIdentifier(name string) bool {
	words := wordsOf(name)
	return len(words) > 0 && slices.Contains([]string{"id", "ids", "ref", "uuid", "guid", "sha", "commit"}, words[len(words)-1])
}

func wordsOf(name string) []string {
	var spaced strings.Builder
	for i, r := range name {
		if i > 0 && unicode.IsUpper(r) && unicode.IsLower(rune(name[i-1])) {
			spaced.WriteByte(' ')
		}
		spaced.WriteRune(unicode.ToLower(r))
	}
	return strings.FieldsFunc(spaced.String(), func(r rune) bool { return !unicode.IsLetter(r) })
}

// InURL picks out the credentials in a URL's user part, path and query.
func InURL(address string) []string {
	parsed, err := url.Parse(address)
	if err != nil || parsed.User == nil && parsed.Fragment != "" { // a password with "#" or "/" that nobody escaped
		_, rest, _ := strings.Cut(address, "://")
		if _, password, ok := strings.Cut(rest[:max(0, strings.LastIndex(rest, "@"))], ":"); ok {
			return []string{password}
		}
	}
	if err != nil || parsed.Scheme == "file" {
		return nil
	}
	var found []string
	if password, ok := parsed.User.Password(); ok {
		found = append(found, password)
	} else if user := parsed.User.Username(); looksRandom(user) {
		found = append(found, user)
	}
	for segment := range strings.SplitSeq(parsed.Path, "/") {
		if parsed.Host != "" && (looksRandom(segment) || hasKeyPrefix(segment)) {
			found = append(found, segment)
		}
	}
	for name, values := range parsed.Query() {
		for _, value := range values {
			found = append(found, inValue(name, value)...)
		}
	}
	return found
}

// SensitiveName reports whether a variable, header, flag or argument of this
// name is likely to hold a credential.
func SensitiveName(name string) bool {
	words := wordsOf(name)
	if len(words) == 0 {
		return false
	}
	// AUTH_MODE and TOKEN_FILE are about a credential, and are not one.
	about := []string{"mode", "type", "method", "file", "path", "dir", "name", "user", "username", "header", "provider", "scheme"}
	// And a project's key is its name.
	labels := []string{"project", "space", "partition", "sort", "primary", "cache", "issue", "team", "public"}
	if last := len(words) - 1; slices.Contains(about, words[last]) || last > 0 && words[last] == "key" && slices.Contains(labels, words[last-1]) {
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		for _, ending := range []string{"key", "token", "secret", "password", "passwd", "passphrase", "credential", "credentials", "cookie", "auth", "authorization"} {
			if strings.HasSuffix(word, ending) {
				return true
			}
		}
		return slices.Contains([]string{"pat", "pass", "pw", "pwd", "psk", "sig", "signature", "bearer", "jwt"}, word)
	})
}

func looksLikeSetting(value string) bool {
	isPath := strings.HasPrefix(value, "./") || strings.HasPrefix(value, "~/") || strings.Contains(value, `:\`) ||
		strings.HasPrefix(value, "/") && !looksRandom(strings.ReplaceAll(value, "/", ""))
	return value == "" || isPath ||
		slices.Contains([]string{"true", "false", "none", "null", "auto", "default", "enabled", "disabled"}, strings.ToLower(value))
}

// looksRandom spots a generated key by how often it switches between digits,
// lower case and upper case, which names and words seldom do.
func looksRandom(value string) bool {
	const shortest, leastSwitches = 20, 8
	if len(value) < shortest || !strings.ContainsAny(value, "0123456789") {
		return false
	}
	switches := 0
	var previous *unicode.RangeTable
	for _, r := range value {
		var class *unicode.RangeTable
		switch {
		case r >= '0' && r <= '9':
			class = unicode.Digit
		case r >= 'a' && r <= 'z':
			class = unicode.Lower
		case r >= 'A' && r <= 'Z':
			class = unicode.Upper
		case !strings.ContainsRune("-_+=.", r):
			return false
		}
		if class != nil && previous != nil && class != previous {
			switches++
		}
		previous = class
	}
	return switches >= leastSwitches
}
