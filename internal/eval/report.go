package eval

import "toolcrib/internal/catalog"

// Report is what Run measured.
type Report struct {
	Set     string `json:"set"`
	Split   string `json:"split"`
	Model   string `json:"model"`
	Tools   int    `json:"tools"`
	Edges   int    `json:"edges"`
	Queries int    `json:"queries"`
	// Scores are from each query's text, and Steps from the steps of those that have them.
	Scores
	Steps *Scores `json:"steps,omitempty"`
	// Planning is from the queries that are labelled with a chain.
	Planning   *Planning `json:"planning,omitempty"`
	Learned    *Learned  `json:"learned,omitempty"`
	Confidence []Band    `json:"confidence,omitempty"`
	// Faults say why the model was not used, if it was not.
	Faults []catalog.Fault `json:"faults,omitempty"`
}

// Figure is one line of a report for people.
type Figure struct {
	Name  string
	Value float64
}

// Figures gives every measure, in the order to print them.
func (r *Report) Figures() []Figure {
	figures := r.figures("")
	if r.Steps != nil {
		figures = append(figures, r.Steps.figures(" from steps")...)
	}
	if r.Learned != nil {
		figures = append(figures, r.Learned.figures()...)
	}
	for _, band := range r.Confidence {
		figures = append(figures, band.figure())
	}
	if r.Planning != nil {
		figures = append(figures, Figure{"planning: tool F1", r.Planning.ToolF1}, Figure{"planning: link F1", r.Planning.LinkF1})
	}
	return figures
}
