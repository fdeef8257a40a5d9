package crib

import (
	"slices"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
)

// Rule is what the policy says of an entry.
type Rule string

// The rules, as the config spells them.
const (
	Allow Rule = "allow"
	Ask   Rule = "ask"
	Deny  Rule = "deny"
)

// Rule gives the rule for a caller and an entry.
func (c *Crib) Rule(caller catalog.Caller, entry *catalog.Entry) Rule {
	return ruleFor(&c.Config().Policy, caller, entry)
}

// Visible gives the test for what a caller may find: all that is not denied to it.
func (c *Crib) Visible(caller catalog.Caller) func(*catalog.Entry) bool {
	policy := &c.Config().Policy
	return func(entry *catalog.Entry) bool { return ruleFor(policy, caller, entry) != Deny }
}

func ruleFor(policy *config.Policy, caller catalog.Caller, entry *catalog.Entry) Rule {
	covers := func(patterns []string) bool {
		return slices.ContainsFunc(patterns, func(pattern string) bool {
			blanket := pattern == "*" || pattern == "@readonly" || pattern == "@destructive"
			return (!entry.Conduit || !blanket) && entry.Matches(pattern)
		})
	}
	switch {
	case covers(policy.Deny), caller.Patterns != nil && !entry.Conduit && !covers(caller.Patterns):
		return Deny
	case covers(policy.Ask):
		return Ask
	case entry.Conduit, covers(policy.Allow):
		return Allow
	}
	return Rule(policy.Default)
}

func (c *Crib) refuseDenied(caller catalog.Caller, entry *catalog.Entry) error {
	if c.Rule(caller, entry) != Deny {
		return nil
	}
	return catalog.Errorf(catalog.Denied, "%s is denied by policy", entry.Name).
		WithHint("Do not try another way to reach it. If the task needs it, tell the person.")
}
