package wire

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"golang.org/x/net/http/httpguts"
)

// The headers of Streamable HTTP.
const (
	HeaderVersion     = "Mcp-Protocol-Version"
	HeaderSession     = "Mcp-Session-Id"
	HeaderMethod      = "Mcp-Method"
	HeaderName        = "Mcp-Name"
	HeaderParamPrefix = "Mcp-Param-"
)

const wrapOpen, wrapClose = "=?base64?", "?="

// NameOf gives what a request's Mcp-Name header must say, if its method has one.
func NameOf(method string, params Object) (name string, named bool) {
	switch method {
	case MethodCallTool, MethodGetPrompt:
		return params.Text("name"), true
	case MethodReadResource:
		return params.Text("uri"), true
	}
	return "", false
}

// EncodeHeader wraps in Base64 a text that a header could not carry as it is.
func EncodeHeader(text string) string {
	if _, wrapped := unwrap(text); wrapped || strings.TrimSpace(text) != text || strings.ContainsFunc(text, unprintable) {
		return wrapOpen + base64.StdEncoding.EncodeToString([]byte(text)) + wrapClose
	}
	return text
}

// DecodeHeader undoes EncodeHeader.
func DecodeHeader(value string) (text string, ok bool) {
	inner, wrapped := unwrap(value)
	if !wrapped {
		return value, !strings.ContainsFunc(value, func(r rune) bool { return r != '\t' && unprintable(r) })
	}
	decoded, err := base64.StdEncoding.DecodeString(inner)
	return string(decoded), err == nil
}

func unwrap(value string) (inner string, wrapped bool) {
	inner, opened := strings.CutPrefix(value, wrapOpen)
	inner, closed := strings.CutSuffix(inner, wrapClose)
	return inner, opened && closed
}

func unprintable(r rune) bool { return r < ' ' || r > '~' }

// ParamHeader is an argument that a tool's schema, with x-mcp-header, asks to
// have repeated in a header.
type ParamHeader struct {
	// Header is the whole name, with its prefix.
	Header string
	Path   []string
}

// ParamHeaders reads a tool's input schema. An error means that the marks
// break the rules, and that a modern HTTP client must not use the tool.
func ParamHeaders(schema json.RawMessage) ([]ParamHeader, error) {
	if !strings.Contains(string(schema), `"x-mcp-header"`) {
		return nil, nil
	}
	var found paramHeaders
	if err := found.collect(schema, nil, true); err != nil {
		return nil, err
	}
	return found, nil
}

type paramHeaders []ParamHeader

// collect walks a schema or a list of them. It is direct while only "properties" led to it.
func (p *paramHeaders) collect(schema json.RawMessage, path []string, direct bool) error {
	node := AsObject(schema)
	if node == nil {
		list, _ := Elements(schema)
		for _, item := range list {
			if err := p.collect(item, path, false); err != nil {
				return err
			}
		}
	}
	for _, field := range node {
		var err error
		switch field.Key {
		case "x-mcp-header":
			err = p.add(node, path, direct)
		case "const", "default", "enum", "examples": // data, not schemas
		case "properties", "patternProperties", "dependentSchemas", "dependencies", "$defs", "definitions":
			for _, named := range AsObject(field.Value) {
				if err == nil {
					err = p.collect(named.Value, append(slices.Clip(path), named.Key), direct && field.Key == "properties")
				}
			}
		default:
			err = p.collect(field.Value, path, false)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (p *paramHeaders) add(property Object, path []string, direct bool) error {
	name := property.Text("x-mcp-header")
	header := HeaderParamPrefix + name
	switch {
	case !direct || len(path) == 0:
		return fmt.Errorf("x-mcp-header %q is not on a plain property", name)
	case !httpguts.ValidHeaderFieldName(name):
		return fmt.Errorf("x-mcp-header %q is not a header name", name)
	case !slices.Contains([]string{"string", "integer", "boolean"}, property.Text("type")):
		return fmt.Errorf("x-mcp-header %q is not on a string, an integer or a boolean", name)
	case slices.ContainsFunc(*p, func(other ParamHeader) bool { return strings.EqualFold(other.Header, header) }):
		return fmt.Errorf("x-mcp-header %q is used twice", name)
	}
	*p = append(*p, ParamHeader{header, path})
	return nil
}

// Value gives the text that the header carries, before EncodeHeader. There is
// none for an argument that is absent, null, or of a type that no header holds.
func (h ParamHeader) Value(arguments json.RawMessage) (text string, present bool) {
	value := arguments
	for _, key := range h.Path {
		value = AsObject(value).Get(key)
	}
	switch text := string(value); {
	case strings.HasPrefix(text, `"`):
		return Text(value), true
	case text == "true" || text == "false":
		return text, true
	}
	number, err := strconv.ParseFloat(string(value), 64)
	if err != nil || number != math.Trunc(number) || math.Abs(number) >= 1<<53 {
		return "", false
	}
	return strconv.FormatInt(int64(number), 10), true
}
