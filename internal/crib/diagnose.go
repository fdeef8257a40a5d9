package crib

import (
	"context"
	"slices"

	"toolcrib/internal/catalog"
)

// Health is how a checked thing stands.
type Health string

// The outcomes of a check.
const (
	Healthy Health = "ok"
	Warning Health = "warning"
	Broken  Health = "fault"
)

// Finding is one line of a diagnosis. Cause also describes what is healthy.
type Finding struct {
	Health Health `json:"status"`
	catalog.Fault
}

func faultOf(subject string, err error) catalog.Fault {
	return catalog.Fault{Subject: subject, Cause: err.Error(), Hint: catalog.HintOf(err)}
}

// Faults gives what is known to be wrong with the config and the sources. It
// starts nothing.
func (c *Crib) Faults(ctx context.Context) []catalog.Fault {
	faults := slices.Clone(c.configFaults())
	if snapshot, err := c.Snapshot(ctx); err != nil {
		faults = append(faults, faultOf("catalog", err))
	} else {
		faults = append(faults, snapshot.Faults...)
	}
	for i := range faults {
		faults[i] = c.redactFault(faults[i])
	}
	return faults
}

// Diagnose checks every part, which may start servers and the sandbox, and adds Faults.
func (c *Crib) Diagnose(ctx context.Context) []Finding {
	var findings []Finding
	for _, check := range c.hooks.diagnose {
		for _, finding := range check(ctx) {
			findings = append(findings, Finding{finding.Health, c.redactFault(finding.Fault)})
		}
	}
	for _, fault := range c.Faults(ctx) {
		if !slices.ContainsFunc(findings, func(f Finding) bool { return f.Fault == fault }) {
			findings = append(findings, Finding{Broken, fault})
		}
	}
	return findings
}

func (c *Crib) redactFault(fault catalog.Fault) catalog.Fault {
	fault.Cause, fault.Hint = c.Redact(fault.Cause), c.Redact(fault.Hint)
	return fault
}
