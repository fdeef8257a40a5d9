package web

import (
	"slices"
	"strings"

	"toolcrib/internal/catalog"
)

// view is what every template gets.
type view struct {
	r *request
	// Data is the page's own. Outcome is what its action gave.
	Data, Outcome     any
	Notice            string
	Failure           *catalog.Fault
	LoggedIn, Limited bool
	Pending           int
}

func (r *request) view(data any) view {
	v := view{r: r, Data: data, Outcome: r.outcome, LoggedIn: r.loggedIn(), Limited: r.limited()}
	if r.instance.Load() != nil && !r.fromScript() {
		v.Notice = r.takeCookie(noticeCookie)
	}
	if r.failure != nil {
		v.Failure = &catalog.Fault{Cause: r.failure.Error(), Hint: catalog.HintOf(r.failure)}
	}
	if v.LoggedIn && !r.fromScript() {
		// A page that says the database is away must not itself fail of it.
		beat, _ := r.pulse()
		v.Pending = beat.Pending
	}
	return v
}

func (v view) FormToken() verbatim { return verbatim(v.r.formToken()) }

func (v view) Address() verbatim { return verbatim(v.r.URL.RequestURI()) }

func (v view) Query(name string) verbatim { return verbatim(v.r.query(name)) }

// Input gives what was posted in a field, so that a form comes back filled in.
func (v view) Input(name string) verbatim { return verbatim(v.r.posted(name)) }

// Ticked reports whether a checkbox was posted.
func (v view) Ticked(name string, value verbatim) bool {
	return slices.Contains(v.r.PostForm[name], string(value))
}

// link is an item of a navigation bar.
type link struct {
	Label   string
	Address verbatim
	Current bool
	Count   int
}

// Sections is the main navigation.
func (v view) Sections() []link {
	section, _, _ := strings.Cut(strings.TrimPrefix(v.r.URL.Path, "/"), "/")
	if parent, ok := map[string]string{"authored": "servers", "oauth": "servers", "runs": "chains"}[section]; ok {
		section = parent
	}
	links := []link{{Label: "Overview", Address: "/", Current: section == ""}}
	for _, label := range []string{"Approvals", "Catalog", "Graph", "Servers", "Chains", "Activity", "Settings"} {
		name := strings.ToLower(label)
		links = append(links, link{Label: label, Address: verbatim("/" + name), Current: name == section})
	}
	return links
}

// Tabs takes labels and paths in turn.
func (v view) Tabs(pairs ...string) (links []link) {
	for pair := range slices.Chunk(pairs, 2) {
		links = append(links, link{Label: pair[0], Address: verbatim(pair[1]), Current: pair[1] == v.r.URL.Path})
	}
	return links
}

// choice is an option of a select element.
type choice struct {
	Value    verbatim
	Label    string
	Selected bool
}

// choices takes values and labels in turn.
func choices(selected string, pairs ...string) (options []choice) {
	for pair := range slices.Chunk(pairs, 2) {
		options = append(options, choice{verbatim(pair[0]), pair[1], pair[0] == selected})
	}
	return options
}

// filterChoices offers each value under its own name, after the choice of all.
func filterChoices[T ~string](selected, all string, values []T) []choice {
	pairs := []string{"", all}
	for _, value := range values {
		pairs = append(pairs, string(value), string(value))
	}
	return choices(selected, pairs...)
}
