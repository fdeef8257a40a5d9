package jq

import (
	"reflect"

	"github.com/itchyny/gojq"
)

// Use is one place where an expression reads a member of a variable.
type Use struct {
	Key string
	// Optional says that the expression allows for its absence, with "//" or "?".
	Optional bool
}

// Uses lists the members that the expression reads by name from a variable.
func (e *Expr) Uses(variable string) []Use {
	var uses []Use
	var search func(root *gojq.Query, optional bool)
	search = func(root *gojq.Query, optional bool) {
		inspect(root, func(node any) bool {
			switch node := node.(type) {
			case *gojq.Query:
				if node.Op == gojq.OpAlt {
					search(node.Left, true)
					search(node.Right, optional)
					return false
				}
			case *gojq.Term:
				var path Path
				if node.Func == nil || node.Func.Name != "$"+variable || len(node.SuffixList) == 0 || !path.add(node.SuffixList[0].Index) {
					break
				}
				if key, ok := path.Keys[0].(string); ok {
					uses = append(uses, Use{key, optional || node.SuffixList[len(node.SuffixList)-1].Optional})
				}
			}
			return true
		})
	}
	if e.path == nil {
		search(e.query, false)
	} else if e.path.Variable == variable && len(e.path.Keys) > 0 {
		if key, ok := e.path.Keys[0].(string); ok {
			uses = []Use{{Key: key}}
		}
	}
	return uses
}

// inspect visits the nodes of a syntax tree, and their children unless visit says no.
func inspect(query *gojq.Query, visit func(node any) bool) {
	var walk func(node reflect.Value)
	walk = func(node reflect.Value) {
		switch node.Kind() {
		case reflect.Pointer:
			if !node.IsNil() && node.CanInterface() && visit(node.Interface()) {
				walk(node.Elem())
			}
		case reflect.Struct:
			for i := range node.NumField() {
				walk(node.Field(i))
			}
		case reflect.Slice:
			for i := range node.Len() {
				walk(node.Index(i))
			}
		default:
		}
	}
	walk(reflect.ValueOf(query))
}

func iterates(query *gojq.Query) bool {
	if query.Term == nil {
		return query.Op == gojq.OpComma || query.Op == gojq.OpPipe && (iterates(query.Left) || iterates(query.Right))
	}
	for _, suffix := range query.Term.SuffixList {
		if suffix.Iter {
			return true
		}
	}
	if query.Term.Type == gojq.TermTypeFunc {
		return query.Term.Func.Name == "range" || query.Term.Func.Name == "limit"
	}
	return query.Term.Type == gojq.TermTypeQuery && iterates(query.Term.Query)
}

// Gives names the JSON type of every output, or is "" if the wording does not settle it.
func (e *Expr) Gives() string {
	query := e.query
	for query != nil && query.FuncDefs == nil && query.Op == gojq.OpPipe {
		query = query.Right
	}
	if query == nil || query.FuncDefs != nil || query.Term == nil || query.Term.SuffixList != nil {
		return ""
	}
	switch term := query.Term; term.Type {
	case gojq.TermTypeArray:
		return "array"
	case gojq.TermTypeObject:
		return "object"
	case gojq.TermTypeString, gojq.TermTypeFormat:
		return "string"
	case gojq.TermTypeNumber:
		return "number"
	case gojq.TermTypeTrue, gojq.TermTypeFalse:
		return "boolean"
	case gojq.TermTypeFunc:
		return map[string]string{
			"length": "number", "tonumber": "number", "tostring": "string", "tojson": "string", "join": "string",
			"keys": "array", "map": "array", "to_entries": "array", "from_entries": "object",
		}[term.Func.Name]
	default:
		return ""
	}
}
