package jsonpath

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/theory/jsonpath/spec"
	"github.com/tidwall/gjson"

	"toolcrib/internal/catalog"
)

func newSelection(root string) *selection {
	return &selection{root: root, decoded: sync.OnceValue(func() any { return decode(root) })}
}

func decode(raw string) (value any) {
	decoder := json.NewDecoder(strings.NewReader(raw))
	decoder.UseNumber()
	_ = decoder.Decode(&value) // the JSON is valid
	return value
}

func filtered(filter *spec.FilterSelector, needsRoot bool) selector {
	return func(s *selection, parent gjson.Result) []string {
		var root any
		if needsRoot {
			root = s.decoded()
		}
		return slices.DeleteFunc(children(s, parent), func(child string) bool { return !filter.Eval(decode(child), root) })
	}
}

const stringLiteral = `'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"`

// filterToken matches a string, a comparison, or a reference (1) with the
// argument of a method call (2), which may be a regular expression (3) with flags (4).
var filterToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(stringLiteral + `|[=!]==|` +
		`([@$](?:\.[\pL\pN_]+|\[(?:` + stringLiteral + `|-?\d+)\])*)(?:\((` + stringLiteral + `|/((?:[^/\\]|\\.)*)/(i?))\))?`)
})

// standardFilter rewrites the JavaScript that filters usually hold in the terms
// of RFC 9535. Nothing is evaluated as code; what is left over fails to parse.
func standardFilter(filter string) string {
	var out strings.Builder
	done := 0
	for _, at := range filterToken().FindAllStringIndex(filter, -1) {
		token := filterToken().FindStringSubmatch(filter[at[0]:at[1]])
		before, after := strings.TrimSpace(filter[:at[0]]), strings.TrimSpace(filter[at[1]:])
		text, reference := token[0], token[1]
		owner, isLength := strings.CutSuffix(reference, ".length")
		compared := strings.IndexAny(after, "=!<>,") == 0 || strings.ContainsAny(before[len(before)-1:], "=<>,")
		switch {
		case text == "===" || text == "!==":
			text = text[:2]
		case reference == "":
		case token[2] != "":
			text = method(reference, token[2], token[3], token[4] != "")
		case isLength && compared:
			text = "length(" + owner + ")"
		case isLength:
			text = "(length(" + owner + ") > 0)"
		case !compared:
			// In the standard a bare reference asks only whether it exists.
			text = strings.ReplaceAll(`(# && # != false && # != null && # != 0 && # != '')`, "#", reference)
		}
		out.WriteString(filter[done:at[0]] + text)
		done = at[1]
	}
	return out.String() + filter[done:]
}

func method(reference, argument, pattern string, ignoreCase bool) string {
	dot := max(0, strings.LastIndexByte(reference, '.'))
	owner, name := reference[:dot], reference[dot:]
	if argument[0] != '/' {
		pattern = strings.NewReplacer(`\'`, `'`, `\"`, `"`, `\\`, `\`).Replace(argument[1 : len(argument)-1])
	}
	if name != ".match" {
		pattern = regexp.QuoteMeta(pattern)
	} else if ignoreCase {
		pattern = "(?i)" + pattern
	}
	search := func(pattern string) string { return "search(" + owner + ", " + string(catalog.JSON(pattern)) + ")" }
	switch name {
	case ".match":
		return search(pattern)
	case ".startsWith":
		return search("^" + pattern)
	case ".endsWith":
		return search(pattern + "$")
	case ".includes":
		return "(" + search(pattern) + " || " + owner + "[?@ == " + argument + "])"
	}
	return reference + "(" + argument + ")"
}
