package pysig

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// Parser is a file's use of argparse.
type Parser struct {
	Description string
	Options     []Option
	// Partial says that Options is not the whole truth: there are
	// subcommands, or arguments that are built at run time.
	Partial bool
}

// Option is a parameter together with its spelling on the command line.
type Option struct {
	Param
	// Flag is "" for a positional argument.
	Flag  string
	Style Style
}

// Style says how an option's value is written on the command line.
type Style int

// The ways to write a value.
const (
	Single    Style = iota // --flag=value
	Switch                 // --flag, if true
	Negatable              // --flag or --no-flag
	Counted                // --flag, that many times
	Repeated               // --flag=a --flag=b
	Listed                 // --flag a b
)

func (m *module) parser() *Parser {
	var p Parser
	used := false
	for _, s := range m.statements {
		for i, t := range s.tokens {
			if !t.is("ArgumentParser") && !t.is("add_argument") && !t.is("add_subparsers") {
				continue
			}
			c, called := expr(s.tokens[i+1:]).arguments()
			switch {
			case !called:
				continue
			case t.is("ArgumentParser"):
				used, p.Description = true, cmp.Or(p.Description, m.text(c.keywords["description"]))
			case t.is("add_argument"):
				m.addOption(&p, c)
			default:
				p.Partial = true
			}
			break
		}
	}
	if !used {
		return nil
	}
	return &p
}

func (m *module) addOption(p *Parser, c call) {
	var o Option
	for _, spelling := range c.positional {
		if text := m.text(spelling); !strings.HasPrefix(text, "-") {
			o.Name = text
		} else if !strings.HasPrefix(o.Flag, "--") {
			o.Flag, o.Name = text, strings.TrimLeft(text, "-")
		}
	}
	o.Name = strings.ReplaceAll(o.Name, "-", "_")
	action, _ := c.keywords["action"].head()
	if action = cmp.Or(m.text(c.keywords["action"]), action); action == "help" || action == "version" {
		return
	}
	if o.Name == "" || c.starred || slices.ContainsFunc(p.Options, func(other Option) bool { return other.Name == o.Name }) {
		p.Partial = true
		return
	}
	if o.Default = m.literal(c.keywords["default"]); string(o.Default) == "null" {
		o.Default = nil
	}
	count := m.text(c.keywords["nargs"])
	remainder, _ := c.keywords["nargs"].head()
	o.Required = string(m.literal(c.keywords["required"])) == "true" ||
		o.Flag == "" && count != "?" && count != "*" && remainder != "REMAINDER"
	o.Description = strings.NewReplacer("%(default)s", strings.Trim(string(o.Default), `"`), "%%", "%").Replace(m.text(c.keywords["help"]))
	value := m.valueType(c, o.Default)
	switch {
	case action == "store_true" || action == "store_false" || action == "store_const" || action == "append_const":
		o.Style, o.Type, o.Default = Switch, Type{Name: "boolean"}, nil
	case action == "BooleanOptionalAction":
		o.Style, o.Type = Negatable, Type{Name: "boolean"}
	case action == "count":
		o.Style, o.Type = Counted, Type{Name: "integer"}
	case c.keywords["nargs"] != nil && count != "?":
		o.Style, o.Type = Listed, Type{Name: "array", Items: &value}
	case action == "append" || action == "extend":
		o.Style, o.Type = Repeated, Type{Name: "array", Items: &value}
	default:
		o.Type = value
	}
	p.Options = append(p.Options, o)
}

func (m *module) valueType(c call, initial json.RawMessage) Type {
	var choices []json.RawMessage
	if json.Unmarshal(m.literal(c.keywords["choices"]), &choices) == nil && len(choices) > 0 {
		return enumOf(choices)
	}
	converter, _ := c.keywords["type"].head()
	if converter == "int" || converter == "float" {
		return namedType(converter)
	}
	// A converter of the file's own, such as positive_int, shows its type in its default.
	if name := TypeOf(initial); converter != "" && (name == "integer" || name == "number") {
		return Type{Name: name}
	}
	return Type{Name: "string"}
}
