package words

import (
	"path"
	"strings"
	"unicode"
)

// Generalize replaces a path, a URL or an email address with what it is:
// "/tmp/q3.xlsx" becomes "excel file". Such a value is an argument, and its
// own words would only mislead. Any other word comes back unchanged.
func Generalize(word string) string {
	value := strings.TrimLeft(word, "\"'`([<“‘")
	value = strings.TrimRight(value, "\"'`)]>”’.,;:?!")
	general := describeValue(strings.ToLower(strings.ReplaceAll(value, `\`, "/")))
	if general == "" || UnspacedShare(value) > 0 && !strings.Contains(value, "/") {
		return word
	}
	// What ends a sentence still does.
	return general + word[len(strings.TrimRight(word, ".,;:?!")):]
}

func describeValue(value string) string {
	if !strings.ContainsAny(value, "./") {
		return ""
	}
	format := formatOf(path.Ext(value))
	if scheme, rest, found := strings.Cut(value, "://"); found && strings.HasPrefix(scheme, "http") || strings.HasPrefix(value, "www.") {
		if !found {
			rest = value
		}
		host, _, _ := strings.Cut(rest, "/")
		return strings.Join(strings.Fields(siteName(host)+" "+format+" url"), " ")
	}
	if user, host, found := strings.Cut(value, "@"); found && user != "" && formatOf(path.Ext(host)) == "" &&
		len(path.Ext(host)) > 2 && unicode.IsLetter(rune(host[len(host)-1])) {
		return "email"
	}
	switch {
	case format != "" && len(value) > len(path.Ext(value)):
		return format + " file"
	case !isPath(value):
		return ""
	case path.Ext(value) != "":
		return "file"
	}
	return "path"
}

func isPath(value string) bool {
	for _, start := range [...]string{"~/", "./", "../"} {
		if strings.HasPrefix(value, start) {
			return true
		}
	}
	// One slash is a slash command.
	return value[0] == '/' && strings.Count(value, "/") > 1 || strings.Index(value, ":/") == 1
}

// siteName keeps the labels of a host that may name a service.
func siteName(host string) string {
	labels := strings.Split(strings.TrimPrefix(host, "www."), ".")
	return strings.Join(labels[:len(labels)-1], " ")
}

// formatOf names the format of a file extension. It leaves out extensions that
// also end the names of products, such as ".js" and ".net".
func formatOf(extension string) string {
	switch extension {
	case ".md", ".txt", ".log":
		return "text"
	case ".doc", ".docx":
		return "word document"
	case ".xls", ".xlsx":
		return "excel"
	case ".ppt", ".pptx":
		return "powerpoint presentation"
	case ".png", ".jpg", ".jpeg", ".gif", ".webp":
		return extension[1:] + " image"
	case ".mp3", ".wav", ".flac":
		return "audio"
	case ".mp4", ".mov":
		return "video"
	case ".pdf", ".csv", ".json", ".xml", ".yaml", ".yml", ".toml", ".html", ".svg", ".zip":
		return extension[1:]
	}
	return ""
}
