package catalog

import "time"

// ApprovalKind says what a person is asked to approve.
type ApprovalKind string

// The things that wait for a person.
const (
	ApproveCall       ApprovalKind = "call"       // one call that policy holds
	ApproveDefinition ApprovalKind = "definition" // an upstream tool that changed
	ApproveTool       ApprovalKind = "tool"       // an authored tool
	ApproveModule     ApprovalKind = "module"
	ApproveHost       ApprovalKind = "host"
	ApproveSecretUse  ApprovalKind = "secret_use" // a secret sent to an external source
)

// ApprovalStatus is where a request stands.
type ApprovalStatus string

// The states of a request.
const (
	Draft    ApprovalStatus = "draft" // not submitted yet
	Pending  ApprovalStatus = "pending"
	Approved ApprovalStatus = "approved"
	Rejected ApprovalStatus = "rejected"
	Spent    ApprovalStatus = "spent" // an approved call that has run
)

// Approval is a request as a reviewer sees it, whatever its kind. All its text
// comes from agents or servers: pass it through Visible before showing it.
type Approval struct {
	ID      string         `json:"id"`
	Kind    ApprovalKind   `json:"kind"`
	Status  ApprovalStatus `json:"status"`
	Subject string         `json:"subject"`
	// Version stands for exactly what is shown. A decision that carries an
	// older one is refused, so it cannot cover an edit made meanwhile.
	Version string `json:"version"`
	// Body is the code, the arguments or the new definition, in Language.
	// Previous is the body that was last approved, if there is one.
	Body     string `json:"body,omitempty"`
	Previous string `json:"previous,omitempty"`
	Language string `json:"language,omitempty"`
	// Notes is what the requester said.
	Notes string `json:"notes,omitempty"`
	// Reach lists, in words, what approving gives access to.
	Reach []string `json:"reach,omitempty"`

	RequestedBy string    `json:"requested_by,omitempty"`
	RequestedAt time.Time `json:"requested_at,omitzero"`
	DecidedBy   string    `json:"decided_by,omitempty"`
	DecidedAt   time.Time `json:"decided_at,omitzero"`
	Reason      string    `json:"reason,omitempty"`
}

// Verdict is a person's answer to a request.
type Verdict string

// The answers that a person can give.
const (
	Approve Verdict = "approve"
	Reject  Verdict = "reject"
	Revoke  Verdict = "revoke"
)

// Decision is a verdict on the version of a request that a person saw.
type Decision struct {
	ID      string
	Version string
	Verdict Verdict
	Reason  string
	By      string
}
