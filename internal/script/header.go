package script

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/folder"
	"toolcrib/internal/pysig"
)

// header is what a script says of itself in its first comments.
type header struct {
	description           string
	params                []pysig.Option
	readOnly, destructive bool
	timeout               time.Duration
	secrets, variables    []string
	keywords, requires    []string
	// tagged says that there is at least one of our tags.
	tagged bool
}

// read takes the description from the first block that has one, and tags from all.
func (h *header) read(blocks [][]line) error {
	for _, block := range blocks {
		var prose []string
		var param *line // the @param that an indented line would go on with
		for _, l := range block {
			l.text = strings.ReplaceAll(l.text, "\u00a0", " ") // as text copied from a web page has
			tag, isTag := strings.CutPrefix(l.text, "@")
			if param != nil && !isTag && l.indent > param.indent {
				last := &h.params[len(h.params)-1]
				last.Description = strings.TrimSpace(last.Description + " " + l.text)
				continue
			}
			declared := len(h.params)
			if param = nil; !isTag {
				if strings.Trim(l.text, "-=*#_~ ") == "" {
					l.text = "" // a rule
				}
				prose = append(prose, l.text)
			} else if err := h.readTag(cutWord(tag)); err != nil {
				return &folder.LineError{Line: l.number, Err: err}
			} else if len(h.params) > declared {
				param = &l
			}
		}
		text := strings.TrimSpace(strings.Join(prose, "\n"))
		if !hasAnyPrefix(strings.ToLower(text), "copyright ", "spdx-", "licensed ", "eslint-") {
			h.description = cmp.Or(h.description, text)
		}
	}
	return nil
}

func (h *header) readTag(tag, rest string) (err error) {
	switch tag = strings.ToLower(strings.TrimSuffix(tag, ":")); tag {
	case "param":
		err = h.addParam(rest)
	case "readonly", "read-only":
		h.readOnly, err = readSwitch(tag, rest)
	case "destructive":
		h.destructive, err = readSwitch(tag, rest)
	case "timeout":
		h.timeout, err = readTimeout(rest)
	case "secret", "secrets":
		h.secrets, err = appendVariables(h.secrets, tag, rest)
	case "env":
		h.variables, err = appendVariables(h.variables, tag, rest)
	case "requires":
		h.requires = append(h.requires, strings.Fields(strings.ReplaceAll(rest, ",", " "))...)
	case "keywords":
		for keyword := range strings.SplitSeq(rest, ",") {
			h.keywords = append(h.keywords, strings.TrimSpace(keyword))
		}
	case "description", "file", "fileoverview":
		h.description = cmp.Or(h.description, rest)
		return nil
	default:
		return checkSpelling(tag)
	}
	h.tagged = true
	return err
}

// checkSpelling lets other tools' tags, such as @author, pass, but not a slip in one of ours.
func checkSpelling(tag string) error {
	for _, known := range []string{"param", "readonly", "destructive", "timeout", "secret"} {
		if oneSlipApart(tag, known) {
			return catalog.Errorf(catalog.Invalid, "@%s is not a tag", tag).WithHint("Write @%s.", known)
		}
	}
	return nil
}

// oneSlipApart reports whether a letter added, dropped, changed or swapped turns a into b.
func oneSlipApart(a, b string) bool {
	for a != "" && b != "" && a[0] == b[0] {
		a, b = a[1:], b[1:]
	}
	for a != "" && b != "" && a[len(a)-1] == b[len(b)-1] {
		a, b = a[:len(a)-1], b[:len(b)-1]
	}
	return len(a) <= 1 && len(b) <= 1 || len(a) == 2 && len(b) == 2 && a[0] == b[1] && a[1] == b[0]
}

func readSwitch(tag, rest string) (bool, error) {
	switch word, _ := cutWord(strings.ToLower(rest)); word {
	case "", "#", "true", "yes":
		return true, nil
	case "false", "no":
		return false, nil
	}
	return false, catalog.Errorf(catalog.Invalid, "@%s takes no value, but has %q", tag, rest).WithHint("Put it alone on its line.")
}

func readTimeout(text string) (time.Duration, error) {
	text, _, _ = strings.Cut(text, "#")
	spelled := strings.ReplaceAll(text, " ", "")
	if _, err := strconv.ParseFloat(spelled, 64); err == nil {
		spelled += "s"
	}
	timeout, err := time.ParseDuration(spelled)
	if err != nil || timeout <= 0 {
		return 0, catalog.Errorf(catalog.Invalid, "@timeout has %q, which is not a length of time", text).
			WithHint(`Write it as "@timeout 30s" or "@timeout 5m".`)
	}
	return timeout, nil
}

// appendVariables reads names, up to a remark that follows two spaces or a "#".
func appendVariables(names []string, tag, text string) ([]string, error) {
	text, _, _ = strings.Cut(strings.ReplaceAll(text, "#", "  "), "  ")
	listed := strings.Fields(strings.ReplaceAll(text, ",", " "))
	if len(listed) == 0 || slices.ContainsFunc(listed, func(name string) bool { return strings.ContainsFunc(name, notInVariable) }) {
		return nil, catalog.Errorf(catalog.Invalid, "@%s needs the names of variables, but has %q", tag, text).
			WithHint(`Write it as "@%s API_KEY".`, tag)
	}
	return append(names, listed...), nil
}

func notInVariable(r rune) bool {
	return r != '_' && (r < '0' || r > '9') && (r < 'A' || r > 'Z') && (r < 'a' || r > 'z')
}

func cutWord(text string) (word, rest string) {
	end := strings.IndexAny(text+" ", " \t")
	return text[:end], strings.TrimSpace(text[end:])
}
