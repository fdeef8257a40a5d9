package skill

import (
	"errors"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v4"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/folder"
)

// maxDocument is the most of a Markdown file that is read.
const maxDocument = 1 << 20

// document is a Markdown file with its front matter.
type document struct {
	fields map[string]*yaml.Node
	body   string
}

func readDocument(path string) (document, error) {
	data, err := folder.ReadStart(path, maxDocument+1)
	if err != nil {
		return document{}, err
	}
	if len(data) > maxDocument {
		return document{}, catalog.Errorf(catalog.Invalid, "the file is larger than %d MB", maxDocument>>20).WithHint("Split it.")
	}
	return parseDocument(string(config.DecodeText(data)))
}

func parseDocument(text string) (document, error) {
	lines := strings.Split(text, "\n")
	start := 0
	for start < len(lines)-1 && strings.TrimSpace(lines[start]) == "" {
		start++
	}
	if strings.TrimSpace(lines[start]) != "---" {
		return document{body: strings.TrimSpace(text)}, nil
	}
	for end := start + 1; end < len(lines); end++ {
		if fence := strings.TrimRight(lines[end], " \t"); fence == "---" || fence == "..." {
			fields, err := parseFrontMatter(lines[start+1:end], start+1)
			return document{fields, strings.TrimSpace(strings.Join(lines[end+1:], "\n"))}, err
		}
	}
	return document{}, &folder.LineError{Line: start + 1, Err: catalog.Errorf(catalog.Invalid, "the front matter has no end").
		WithHint(`Close it with a line "---".`)}
}

// parseFrontMatter reads YAML lines that follow line number offset of their file.
func parseFrontMatter(lines []string, offset int) (map[string]*yaml.Node, error) {
	var root yaml.Node
	err := yaml.Unmarshal([]byte(strings.Join(lines, "\n")), &root)
	if err != nil && yaml.Unmarshal([]byte(quoteProse(lines)), &root) != nil {
		line, cause := 1, err.Error()
		if at, ok := errors.AsType[*yaml.LoadError](err); ok {
			line, cause = at.Mark.Line, at.Message
			if at.ContextMark.Line > 0 && (line > len(lines) || strings.Contains(at.ContextMsg, "flow") || strings.Contains(at.ContextMsg, "quoted")) {
				line = at.ContextMark.Line // where what was never closed began
			}
		}
		return nil, &folder.LineError{Line: offset + line, Err: catalog.Errorf(catalog.Invalid, "the front matter is not valid YAML: %s", cause).
			WithHint(`Write each field as "key: value", and close every quote and bracket.`)}
	}
	fields := map[string]*yaml.Node{}
	if len(root.Content) > 0 && root.Content[0].Kind == yaml.MappingNode {
		for pair := root.Content[0].Content; len(pair) >= 2; pair = pair[2:] {
			fields[strings.ToLower(pair[0].Value)] = pair[1]
		}
	}
	return fields, nil
}

// quoteProse mends what clients accept and YAML does not: values with a colon
// in them, hints such as "[file] [line]", and tabs.
func quoteProse(lines []string) string {
	var mended []string
	for i := 0; i < len(lines); i++ {
		line := strings.NewReplacer("\t", "  ", "\u00a0", " ").Replace(lines[i])
		key, value, keyed := strings.Cut(line, ":")
		value = strings.TrimSpace(value)
		if keyed && value != "" && !strings.ContainsAny(key, " #") && (key == "argument-hint" || strings.IndexAny(value, `"'[{|>`) != 0) {
			for i+1 < len(lines) && strings.IndexAny(lines[i+1], " \t") == 0 {
				i++
				value += " " + strings.TrimSpace(lines[i])
			}
			line = key + ": " + strconv.Quote(value)
		}
		mended = append(mended, line)
	}
	return strings.Join(mended, "\n")
}

// field gives a field's text, with a list's items joined by commas.
func (d document) field(key string) string {
	node := d.fields[key]
	if node == nil || node.ShortTag() == "!!null" {
		return ""
	}
	if node.Kind == yaml.AliasNode {
		node = node.Alias
	}
	items := []string{node.Value}
	if node.Kind == yaml.SequenceNode {
		items = nil
		for _, item := range node.Content {
			items = append(items, item.Value)
		}
	}
	return strings.TrimSpace(strings.Join(items, ", "))
}

// list gives the items of a field that is a list, or text with commas.
func (d document) list(key string) []string {
	var items []string
	for item := range strings.SplitSeq(d.field(key), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

// opening gives the start of the body as prose, for a file that has no description.
func (d document) opening() string {
	const most = 1000
	var lines []string
	for line := range strings.Lines(catalog.Clip(d.body, most)) {
		text := strings.TrimSpace(strings.TrimLeft(line, "#"))
		if text != "" && strings.HasPrefix(line, "#") && !strings.ContainsAny(text[len(text)-1:], ".:?!") {
			text += ":"
		}
		if text != "" {
			lines = append(lines, text)
		}
	}
	return strings.Join(lines, " ")
}
