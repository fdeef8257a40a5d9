package proc

import (
	"strings"

	"toolcrib/internal/catalog"
)

// batchCommandLine gives the command line on which cmd.exe runs a batch file
// and takes nothing in its arguments for an operator or a variable.
func batchCommandLine(path string, args []string) (string, error) {
	words := []string{batchQuote(path)}
	for _, arg := range args {
		if strings.ContainsAny(arg, "\r\n\x00") {
			return "", catalog.Errorf(catalog.Invalid, "%s is a batch file, which cannot take an argument with a line break", path).
				WithHint("Pass the text in a file or a variable.")
		}
		words = append(words, batchQuote(arg))
	}
	return `cmd.exe /d /e:on /v:off /s /c "` + strings.Join(words, " ") + `"`, nil
}

func batchQuote(word string) string {
	if word != "" && !strings.ContainsAny(word, " \t\"&|<>^()%!,;=") {
		return word
	}
	var out strings.Builder
	out.WriteByte('"')
	backslashes := 0
	for _, r := range word {
		switch r {
		case '"':
			out.WriteString(strings.Repeat(`\`, backslashes) + `""`)
		case '%':
			// There is no escape for %. An empty slice of %cd% after it stops it from opening a name.
			out.WriteString("%%cd:~,%")
		default:
			out.WriteRune(r)
		}
		if backslashes++; r != '\\' {
			backslashes = 0
		}
	}
	return out.String() + strings.Repeat(`\`, backslashes) + `"`
}
