package secret

import (
	"net/url"
	"slices"
	"strings"
	"unicode"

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
	flag := ""
	for _, arg := range server.Args {
		found = append(found, inArgument(flag, arg)...)
		if flag = ""; strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") {
			flag = arg
		}
	}
	if server.OAuth != nil && server.OAuth.ClientSecret != "" {
		found = append(found, server.OAuth.ClientSecret)
	}
	return found
}

func inArgument(flag, arg string) []string {
	if strings.HasPrefix(arg, "-") {
		flag = ""
	}
	found := inValue(flag, arg)
	// --token=X, TOKEN=X after docker's -e, "Authorization: X" after --header.
	if cut := strings.IndexAny(arg, "=:"); cut > 0 && !strings.ContainsAny(arg[:cut], "/ ") && !strings.HasPrefix(arg[cut:], "://") {
		found = append(found, inArgument(arg[:cut], strings.TrimSpace(arg[cut+1:]))...)
	}
	return found
}

func inValue(name, value string) []string {
	if scheme, credential, ok := strings.Cut(value, " "); ok && slices.Contains([]string{"bearer", "basic", "token"}, strings.ToLower(scheme)) {
		return []string{credential}
	}
	switch {
	case strings.Contains(value, "://"):
		return InURL(value)
	case SensitiveName(name) && !looksLikeSetting(value), looksRandom(value):
		return []string{value}
	}
	return nil
}

// InURL picks out the credentials in a URL's user part, path and query.
func InURL(address string) []string {
	parsed, err := url.Parse(address)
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
		if parsed.Host != "" && looksRandom(segment) {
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
	words := strings.FieldsFunc(strings.ToLower(name), func(r rune) bool { return !unicode.IsLetter(r) })
	if len(words) == 0 {
		return false
	}
	// AUTH_MODE and TOKEN_FILE are about a credential, and are not one.
	about := []string{"mode", "type", "method", "file", "path", "dir", "name", "user", "username", "header", "provider", "scheme"}
	if slices.Contains(about, words[len(words)-1]) {
		return false
	}
	return slices.ContainsFunc(words, func(word string) bool {
		for _, ending := range []string{"key", "token", "secret", "password", "passwd", "passphrase", "credential", "credentials", "cookie", "auth", "authorization"} {
			if strings.HasSuffix(word, ending) {
				return true
			}
		}
		return slices.Contains([]string{"pat", "pass", "pwd", "sig", "signature", "bearer", "jwt"}, word)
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
