package schema

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"github.com/santhosh-tekuri/jsonschema/v6/kind"
	"golang.org/x/text/language"
	"golang.org/x/text/message"

	"toolcrib/internal/catalog"
	"toolcrib/internal/wire"
)

// Problem is one way in which a value misses its schema.
type Problem struct {
	// Field is the path to the value, such as "rows.0.id"; "" is the whole.
	Field string
	// Missing says that Field is required and absent.
	Missing bool
	Cause   string
}

func (p Problem) String() string {
	if p.Field == "" {
		return p.Cause
	}
	return fmt.Sprintf("%q %s", p.Field, p.Cause)
}

// Check gives the ways in which a valid JSON value misses a schema. A schema
// that does not compile objects to nothing, and neither does "format": the tool
// has the last word, and a gateway must not refuse what it would accept.
func Check(schema, value json.RawMessage) []Problem {
	compiled := compile(schema)
	if value = bytes.TrimSpace(value); compiled == nil || len(value) == 0 {
		return nil
	}
	failure, failed := errors.AsType[*jsonschema.ValidationError](compiled.Validate(decode(value)))
	if !failed {
		return nil
	}
	found := problems(Root(schema), failure)
	slices.SortStableFunc(found, func(a, b Problem) int { return strings.Compare(a.Field, b.Field) })
	return found
}

// CheckArguments is Check as one error that a model can act on.
func CheckArguments(name string, schema, arguments json.RawMessage) error {
	const most = 6
	found := Check(schema, arguments)
	if len(found) == 0 {
		return nil
	}
	var causes []string
	for _, problem := range found[:min(len(found), most)] {
		causes = append(causes, catalog.Clip(problem.String(), 400))
	}
	if len(found) > most {
		causes = append(causes, fmt.Sprintf("and %d more", len(found)-most))
	}
	return catalog.Errorf(catalog.Invalid, "invalid arguments for %s: %s", name, strings.Join(causes, "; ")).
		WithHint("Call it as %s", Signature(name, schema))
}

func problems(root Param, failure *jsonschema.ValidationError) []Problem {
	at := failure.InstanceLocation
	field := func(more ...string) string { return strings.Join(slices.Concat(at, more), ".") }
	var found []Problem
	switch cause := failure.ErrorKind.(type) {
	case *kind.Format, *kind.RefCycle:
	case *kind.Required:
		for _, name := range cause.Missing {
			expected := root.at(slices.Concat(at, []string{name})).TypeText()
			found = append(found, Problem{field(name), true, "is required (expected " + expected + ")"})
		}
	case *kind.AdditionalProperties:
		for _, name := range cause.Properties {
			found = append(found, Problem{Field: field(name), Cause: "is not a known field"})
		}
	case *kind.Type:
		found = []Problem{{Field: field(), Cause: "must be " + strings.Join(cause.Want, " or ") + ", not " + cause.Got}}
	case *kind.AnyOf, *kind.OneOf:
		found = choiceProblems(root, failure, field())
	default:
		for _, inner := range failure.Causes {
			found = append(found, problems(root, inner)...)
		}
		if len(failure.Causes) == 0 {
			found = []Problem{{Field: field(), Cause: "fails the check: " + cause.LocalizedString(message.NewPrinter(language.English))}}
		}
	}
	return found
}

func choiceProblems(root Param, failure *jsonschema.ValidationError, field string) []Problem {
	var branches []string
	for _, inner := range failure.Causes {
		found := problems(root, inner)
		if len(found) == 0 {
			return nil
		}
		branches = append(branches, found[0].String())
	}
	if len(branches) == 0 {
		return nil // it fits several branches of a oneOf, which is the schema's looseness
	}
	return []Problem{{Field: field, Cause: "fits none of the allowed forms (" + strings.Join(branches, "; or ") + ")"}}
}

func (p Param) at(path []string) Param {
	for _, name := range path {
		fields := p.Fields()
		if i := slices.IndexFunc(fields, func(f Param) bool { return f.Name == name }); i >= 0 {
			p = fields[i]
		} else {
			p = p.Item()
		}
	}
	return p
}

// decode keeps numbers as written, and copies only the strings that have escapes.
func decode(value []byte) any {
	switch value[0] {
	case '{':
		object := map[string]any{}
		for _, member := range wire.AsObject(value) {
			object[member.Key] = decode(member.Value)
		}
		return object
	case '[':
		elements, _ := wire.Elements(value) // the value is valid
		array := make([]any, len(elements))
		for i, element := range elements {
			array[i] = decode(element)
		}
		return array
	case '"':
		return wire.Borrow(value)
	case 't', 'f':
		return value[0] == 't'
	case 'n':
		return nil
	default:
		text := string(value)
		// The checker works in exact fractions, which 1e9999999 would overwhelm.
		if digits, exponent, ok := strings.Cut(strings.ToLower(text), "e"); ok && len(strings.TrimLeft(exponent, "+-0")) > 3 {
			text = digits + "e" + strings.TrimRight(exponent, "0123456789") + "999"
		}
		return json.Number(text)
	}
}

var compiledSchemas struct {
	sync.Mutex
	byText map[string]*jsonschema.Schema
}

// compile gives nil for a schema that does not compile.
func compile(schema json.RawMessage) *jsonschema.Schema {
	const mostKept = 1024
	compiledSchemas.Lock()
	defer compiledSchemas.Unlock()
	compiled, known := compiledSchemas.byText[string(schema)]
	if known {
		return compiled
	}
	if doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(schema)); err == nil {
		compiler := jsonschema.NewCompiler()
		compiler.UseLoader(jsonschema.SchemeURLLoader{}) // no $ref may read a file or a URL
		const location = "urn:toolcrib:schema"
		if compiler.AddResource(location, doc) == nil {
			compiled, _ = compiler.Compile(location)
		}
	}
	if compiledSchemas.byText == nil || len(compiledSchemas.byText) >= mostKept {
		compiledSchemas.byText = map[string]*jsonschema.Schema{}
	}
	compiledSchemas.byText[string(schema)] = compiled
	return compiled
}
