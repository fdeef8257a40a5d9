package secret

import (
	"regexp"
	"slices"
	"strings"
	"sync"
)

// inArguments picks out the credentials on a command line.
func inArguments(args []string) (found []string) {
	flag := ""
	for i, arg := range args {
		found = append(found, inArgument(flag, arg)...)
		joined, isJoined := strings.CutPrefix(arg, "-p")
		switch _, password, isPair := strings.Cut(arg, ":"); {
		case (flag == "-p" || flag == "-P") && mayBePassword(arg, namesUser(args, i-3) || namesUser(args, i+1)):
			found = append(found, arg)
		case isJoined && !strings.Contains(arg, "=") && mayBePassword(joined, false): // MySQL's -pX
			found = append(found, joined)
		case isUserFlag(flag) && isPair && !looksLikeSetting(arg) && mayBePassword(password, false): // curl's -u user:X
			found = append(found, password)
		case slices.Contains([]string{"-c", "-lc", "/c", "-Command"}, flag) && strings.Contains(arg, " "):
			found = append(found, inArguments(shellWords(arg))...)
		}
		if flag = ""; strings.HasPrefix(arg, "-") && !strings.Contains(arg, "=") || arg == "/c" {
			flag = arg
		}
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

func isUserFlag(arg string) bool {
	return slices.Contains([]string{"-u", "-U", "--user", "--username"}, arg)
}

// namesUser tells "-u ann" from a URL and from Python's "-u server.py".
func namesUser(args []string, at int) bool {
	return at >= 0 && at+1 < len(args) && isUserFlag(args[at]) && !strings.ContainsAny(args[at+1], `/\`) && !strings.HasSuffix(args[at+1], ".py")
}

var (
	// portOrPath also covers docker's mappings, versions and packages: 127.0.0.1:80:80/tcp, 3.12, python3.12, @scope/name, name@1.2.
	portOrPath = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([\d.:-]+(/tcp|/udp)?|c?python[\d.]*|@?[a-z][\w.-]*(/[\w.@-]+)+|[a-z][\w.-]*(\[\w+\])?(@latest|(@|[=>~]=)\d+\.[\w.-]+))$`)
	})
	// plainName is words, or a name with separators such as my-project-2.
	plainName = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^([A-Za-z]+|[a-z\d]+([-_.,=][a-z\d]+)+)$`) })
	shellWord = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?:[^\s"';]|"[^"]*"|'[^']*')+`) })
)

// mayBePassword judges the value of -p, which also stands for port, package,
// path, profile and project. Beside a user's name, even a plain word is a password.
func mayBePassword(value string, besideUser bool) bool {
	return !strings.HasPrefix(value, "-") && !looksLikeSetting(value) && !portOrPath().MatchString(value) &&
		(besideUser || !strings.Contains(value, " ") && !plainName().MatchString(value))
}

// shellWords leaves out variables, whose values are not on the line.
func shellWords(line string) []string {
	words := shellWord().FindAllString(line, -1)
	for i, word := range words {
		if words[i] = replaceEach(word, `"`, "", "'", ""); strings.HasPrefix(strings.TrimPrefix(word, `"`), "$") {
			words[i] = ""
		}
	}
	return words
}
