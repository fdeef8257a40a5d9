package chain

import (
	"encoding/json"
	"slices"

	"toolcrib/internal/catalog"
	"toolcrib/internal/schema"
	"toolcrib/internal/wire"
)

// inputUse is a place where a chain reads one of its inputs.
type inputUse struct {
	name     string
	required bool
	step     *step
	template *template
	hole     hole
}

func (c *chain) inputUses() []inputUse {
	var uses []inputUse
	for _, s := range c.steps {
		for t, h := range s.expressions {
			for _, use := range h.expr.Uses(inputsVariable) {
				// An absent input is false, which is a fair answer to a condition.
				uses = append(uses, inputUse{use.Key, !use.Optional && t != s.condition, s, t, h})
			}
		}
	}
	return uses
}

// missingInputs gives the first use of each input that is needed and not given.
// A step that a condition on the same input guards does not need it.
func (c *chain) missingInputs() []inputUse {
	var missing []inputUse
	uses := c.inputUses()
	for _, use := range uses {
		same := func(other inputUse) bool { return other.name == use.name }
		if needs(uses, use) && c.inputs.Get(use.name) == nil && !slices.ContainsFunc(missing, same) {
			missing = append(missing, use)
		}
	}
	return missing
}

func needs(uses []inputUse, use inputUse) bool {
	return use.required && !slices.ContainsFunc(uses, func(other inputUse) bool {
		return other.name == use.name && other.template == use.step.condition
	})
}

// inputSchema describes the inputs by the parameters that they fill, or else by
// the types of the values that were given. It holds none of those values.
func (c *chain) inputSchema() json.RawMessage {
	type property struct {
		Type        any               `json:"type,omitempty"`
		Description string            `json:"description,omitempty"`
		Enum        []json.RawMessage `json:"enum,omitempty"`
		Items       *property         `json:"items,omitempty"`
	}
	typed := func(p schema.Param) *property {
		if len(p.Types) == 1 {
			return &property{Type: p.Types[0]}
		} else if len(p.Types) > 1 {
			return &property{Type: p.Types}
		}
		return &property{}
	}
	properties, required := wire.Object{}, []string{}
	declared := map[string]bool{}
	uses := c.inputUses()
	for _, use := range uses {
		if needs(uses, use) && !slices.Contains(required, use.name) {
			required = append(required, use.name)
		}
		if declared[use.name] {
			continue
		}
		p := &property{}
		if path := use.hole.expr.Path(); path != nil && len(path.Keys) == 1 && use.template == use.step.arguments {
			param, _ := descend(schema.Root(use.step.entry.InputSchema), use.hole.at)
			p = typed(param)
			if p.Description = param.Description; len(param.Types) == 1 {
				p.Enum = param.Enum
			}
			if param.Is("array") {
				p.Items = typed(param.Item())
			}
		} else if path != nil && len(path.Keys) == 1 && use.template == use.step.forEach && use.template.whole() != nil {
			p.Type, p.Items = "array", &property{}
		}
		if given := c.inputs.Get(use.name); p.Type != nil {
			declared[use.name] = true
		} else if !absent(given) {
			if p.Type = typeOf(given); p.Type == "integer" {
				p.Type = "number"
			} else if p.Type == "array" {
				p.Items = &property{}
			}
		}
		properties = properties.With(use.name, catalog.JSON(p))
	}
	return wire.Object{}.With("type", wire.Quote("object")).With("properties", properties.JSON()).With("required", catalog.JSON(required)).JSON()
}
