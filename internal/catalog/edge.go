package catalog

// The relations that toolcrib gives a meaning. Any other label is kept and shown.
const (
	Requires      = "REQUIRES" // To must run before From
	WorksWith     = "WORKS_WITH"
	ExecutableVia = "EXECUTABLE_VIA"
	OutputsTo     = "OUTPUTS_TO" // From's result feeds To
	BenefitsFrom  = "BENEFITS_FROM"
	Related       = "RELATED" // the label of an edge that came without one
)

// Origin says how an edge came to be known.
type Origin string

// The origins of an edge.
const (
	Declared Origin = "declared"
	Inferred Origin = "inferred"
	Learned  Origin = "learned"
)

// Edge joins two entries by name. Either end may be missing from the catalog.
type Edge struct {
	From     string `json:"from"`
	To       string `json:"to"`
	Relation string `json:"relation"`
	Origin   Origin `json:"origin"`
	// Field and Param, where known, are the output and the parameter it fills.
	Field string `json:"field,omitempty"`
	Param string `json:"param,omitempty"`
}
