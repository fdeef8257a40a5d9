package web

import (
	"bytes"
	"encoding/json"
	"fmt"
	"html/template"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/tidwall/pretty"

	"toolcrib/internal/catalog"
	"toolcrib/internal/web/code"
	"toolcrib/internal/web/draw"
)

// functions are the templates'. Those that cut text clean it first, or half of a secret would stay.
func (s *site) functions() template.FuncMap {
	return template.FuncMap{
		"shown": s.shown,
		"raw":   func(text any) verbatim { return verbatim(fmt.Sprint(text)) },
		"path":  func(section string, parts ...string) verbatim { return verbatim(pathTo(section, parts...)) },
		"clip":  func(limit int, text string) string { return catalog.Clip(s.clean(text), limit) },
		"fit":   func(text string) string { return draw.Fit(s.clean(text)) },
		"code":  func(language, text string) []code.Line { return code.Lines(s.clean(text), language) },
		"diff": func(language, before, after string) []code.Line {
			if language == "json" {
				before, after = spread(before), spread(after)
			}
			return code.Diff(s.clean(before), s.clean(after), language)
		},
		"json": func(doc json.RawMessage) []code.Line {
			return code.Lines(s.clean(string(pretty.Pretty(s.crib.RedactJSON(doc)))), "json")
		},
		"sentence":      func(text string) string { return sentence(s.clean(text)) },
		"words":         func(name any) string { return strings.ReplaceAll(s.clean(fmt.Sprint(name)), "_", " ") },
		"nameParts":     func(name string) []string { return strings.SplitAfterN(s.clean(name), catalog.Separator, 2) },
		"prose":         func(text string) string { return unindent(s.clean(strings.ReplaceAll(text, "\r\n", "\n"))) },
		"join":          strings.Join,
		"stamp":         func(t time.Time) verbatim { return verbatim(t.UTC().Format(time.RFC3339)) },
		"past":          func(t time.Time) bool { return !t.IsZero() && t.Before(time.Now()) },
		"percent":       func(share float64) string { return strconv.FormatFloat(math.Round(share*1000)/10, 'f', -1, 64) + "%" },
		"ago":           ago,
		"count":         count,
		"counted":       counted,
		"took":          took,
		"tone":          tone,
		"relationClass": draw.RelationClass,
	}
}

// spread gives each JSON value a line, so that a diff shows no change of mere layout.
func spread(doc string) string {
	var out bytes.Buffer
	if json.Indent(&out, []byte(doc), "", "  ") != nil {
		return doc
	}
	return out.String()
}

// escapeHidden writes a JSON text's hidden characters as escapes, which show and still mean the same.
func escapeHidden(doc string) string {
	var out strings.Builder
	for _, r := range doc {
		if catalog.Visible(string(r)) == string(r) {
			out.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&out, `\u%04x`, unit)
		}
	}
	return out.String()
}

// unindent takes away the margin that a description has from its server's source code.
func unindent(text string) string {
	lines := strings.Split(text, "\n")
	var margin string
	for _, line := range lines[1:] {
		if rest := strings.TrimLeft(line, " \t"); rest != "" {
			margin = strings.TrimSuffix(line, rest)
			break
		}
	}
	for i, line := range lines {
		lines[i] = strings.TrimPrefix(line, margin)
	}
	return strings.TrimSpace(strings.Join(lines, "\n"))
}

// sentence gives an error's text a full stop, and a capital unless it starts with a name.
func sentence(text string) string {
	if text == "" {
		return ""
	}
	if word, _, _ := strings.Cut(text, " "); !strings.ContainsAny(word, "_.:/-") && word != "toolcrib" {
		first, size := utf8.DecodeRuneInString(text)
		text = string(unicode.ToUpper(first)) + text[size:]
	}
	if last, _ := utf8.DecodeLastRuneInString(text); unicode.IsLetter(last) {
		text += "."
	}
	return text
}

func ago(t time.Time) string {
	switch age := time.Since(t); {
	case age < -time.Minute || age > 30*24*time.Hour:
		return t.Format("2 Jan 2006")
	case age < time.Minute:
		return "just now"
	case age < time.Hour:
		return fmt.Sprintf("%d min ago", age/time.Minute)
	case age < 48*time.Hour:
		return fmt.Sprintf("%d h ago", age/time.Hour)
	default:
		return fmt.Sprintf("%d days ago", age/(24*time.Hour))
	}
}

// count writes an integer with its thousands apart.
func count(number any) string {
	digits := fmt.Sprint(number)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}

func counted(number any, noun string) string {
	switch {
	case count(number) == "1":
	case strings.HasSuffix(noun, "y"):
		noun = strings.TrimSuffix(noun, "y") + "ies"
	case strings.HasSuffix(noun, "ch"):
		noun += "es"
	default:
		noun += "s"
	}
	return count(number) + " " + noun
}

// took words a time.Duration, or a number of milliseconds.
func took(length any) string {
	var ms float64
	switch length := length.(type) {
	case time.Duration:
		ms = length.Seconds() * 1000
	case float64:
		ms = length
	case int64:
		ms = float64(length)
	}
	switch {
	case ms <= 0:
		return "–"
	case ms < 10:
		return fmt.Sprintf("%.2g ms", max(ms, 0.01))
	case ms < 1000:
		return fmt.Sprintf("%.0f ms", ms)
	}
	return fmt.Sprintf("%.1f s", ms/1000)
}

// tone is the class that colours any state or outcome.
func tone(state any) string {
	is := func(states string) bool { return slices.Contains(strings.Fields(states), fmt.Sprint(state)) }
	switch {
	case is("ok approved running finished"):
		return "good"
	case is("pending held needs_login interrupted invalid"):
		return "warn"
	case is("failed error rejected denied unavailable timeout not_found"):
		return "bad"
	}
	return "plain"
}
