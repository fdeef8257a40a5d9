package demo

import (
	"crypto/rand"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"time"
)

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description"`
	InputSchema json.RawMessage `json:"inputSchema"`
	Annotations map[string]bool `json:"annotations"`

	run func(arguments) (string, error)
}

type arguments struct {
	Path, Text, From, To string
	Celsius              float64
}

func tools() []tool {
	readOnly := func(name, description, properties string, required []string, run func(arguments) (string, error)) tool {
		names, _ := json.Marshal(append([]string{}, required...)) // strings always encode
		schema := `{"type":"object","properties":{` + properties + `},"required":` + string(names) + `}`
		return tool{name, description, json.RawMessage(schema), map[string]bool{"readOnlyHint": true}, run}
	}
	const text = `"text":{"type":"string"}`
	return []tool{
		readOnly("list_directory", "List the files and subdirectories of a directory.",
			`"path":{"type":"string","default":"."}`, nil, listDirectory),
		readOnly("current_time", "Get the local date and time.", "", nil,
			func(arguments) (string, error) { return time.Now().Format(time.RFC1123), nil }),
		readOnly("days_between", "Count the days from one calendar date to another.",
			`"from":{"type":"string","description":"YYYY-MM-DD"},"to":{"type":"string","description":"YYYY-MM-DD"}`, []string{"from", "to"}, daysBetween),
		readOnly("celsius_to_fahrenheit", "Convert a temperature from degrees Celsius to Fahrenheit.", `"celsius":{"type":"number"}`, []string{"celsius"},
			func(a arguments) (string, error) { return fmt.Sprintf("%g", a.Celsius*9/5+32), nil }),
		readOnly("count_words", "Count the words in a text.", text, []string{"text"},
			func(a arguments) (string, error) { return fmt.Sprint(len(strings.Fields(a.Text))), nil }),
		readOnly("sha256", "Compute the SHA-256 checksum of a text.", text, []string{"text"},
			func(a arguments) (string, error) { return fmt.Sprintf("%x", sha256.Sum256([]byte(a.Text))), nil }),
		readOnly("generate_password", "Generate a strong random password.", "", nil,
			func(arguments) (string, error) { return rand.Text(), nil }),
	}
}

func listDirectory(a arguments) (string, error) {
	if a.Path == "" {
		a.Path = "."
	}
	entries, err := os.ReadDir(a.Path)
	if err == nil && len(entries) == 0 {
		return "(empty)", nil
	}
	names := make([]string, len(entries))
	for i, entry := range entries {
		if names[i] = entry.Name(); entry.IsDir() {
			names[i] += "/"
		}
	}
	return strings.Join(names, "\n"), err
}

func daysBetween(a arguments) (string, error) {
	from, err := time.Parse(time.DateOnly, a.From)
	if err != nil {
		return "", err
	}
	to, err := time.Parse(time.DateOnly, a.To)
	return fmt.Sprint((to.Unix() - from.Unix()) / (24 * 60 * 60)), err
}
