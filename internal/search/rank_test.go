package search_test

import (
	"context"
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"toolcrib/internal/catalog"
	"toolcrib/internal/search"
)

var workshop = []string{
	"fs list_directory: Get a listing of the files in a path.",
	"fs read_file: Read the contents of a file.",
	"fs read_file_lines: Read file lines. Like read file, but read a file by lines.",
	"mail sendMessage: Send an email to somebody.",
	"maps geocode: Turn an address into coordinates.",
	"shop login: Start a session.",
	"shop checkout: Pay for the basket.",
	"shop get_basket: Show what is chosen so far.",
	"misc do: Anything at all.",
	"draw mindmap: Lay out ideas as a tree.",
	"날씨 forecast: 도시의 날씨를 조회한다.",
}

func TestKeywordsFindWhatWasMeant(t *testing.T) {
	listing := listingOf(workshop...)
	listing.Entries[4].InputSchema = json.RawMessage(`{"properties":{"postCode":{"description":"The zip"},"unit":{"enum":["radians"]}}}`)
	listing.Entries[3].Keywords, listing.Entries[3].Notes = []string{"newsletter"}, "Ask Marguerite first."
	engine, snapshot := keywordEngine(t), catalog.NewSnapshot(listing)
	for query, want := range map[string]string{
		"sending messages":       "sendMessage",
		"folders":                "list_directory",
		"cooridnates":            "geocode",
		"post code":              "geocode",
		"zip":                    "geocode",
		"radians":                "geocode",
		"newsletter":             "sendMessage",
		"marguerite":             "sendMessage",
		"tell ana@example.com":   "sendMessage",
		"log me in":              "login",
		"mind map":               "mindmap",
		"서울 날씨는 어때":              "forecast",
		"read_file":              "read_file",
		"READ_FILE":              "read_file",
		"fs__read_file":          "read_file",
		"do":                     "do",
		"misc_do":                "do",
		"use read_file on lines": "read_file",
	} {
		wantStart(t, find(t, engine, snapshot, search.Query{Text: query}), want)
	}
	ranking := find(t, engine, snapshot, search.Query{Text: "juggle oranges"})
	if len(ranking.Hits) > 0 || !ranking.Weak || ranking.Semantic || !strings.HasPrefix(ranking.Notice, "Keyword search only") {
		t.Errorf("an unmatched query gave %+v", ranking)
	}
}

func TestEveryIntentIsCovered(t *testing.T) {
	engine, snapshot := keywordEngine(t), snapshotOf(workshop...)
	for _, q := range []search.Query{
		{Text: "Read the lines of the file, then email them to somebody", Limit: 2},
		{Steps: []string{"read file lines", "email"}, Limit: 2},
	} {
		if got := listed(find(t, engine, snapshot, q)); !strings.Contains(got, "read_file_lines") || !strings.Contains(got, "sendMessage") {
			t.Errorf("%+v found %q", q, got)
		}
	}
}

func TestPrerequisitesFollowTheirHit(t *testing.T) {
	listing := listingOf(workshop...)
	edge := func(from, relation, to string) catalog.Edge {
		return catalog.Edge{From: from, To: to, Relation: relation, Origin: catalog.Declared}
	}
	listing.Edges = []catalog.Edge{
		edge("checkout", catalog.Requires, "get_basket"), edge("get_basket", catalog.Requires, "login"),
		edge("login", catalog.Requires, "checkout"), edge("checkout", catalog.Requires, "gone"),
		edge("checkout", catalog.WorksWith, "mindmap"), edge("checkout", catalog.Requires, "do"),
		{From: "list_directory", To: "geocode", Relation: catalog.OutputsTo, Param: "id", Origin: catalog.Inferred},
	}
	listing.Entries[8].Unsearchable = true
	engine, snapshot := keywordEngine(t), catalog.NewSnapshot(listing)
	notBasket := func(e *catalog.Entry) bool { return e.Tool != "get_basket" }
	for _, c := range []struct {
		query search.Query
		want  string
	}{
		{search.Query{Text: "pay"}, "checkout get_basket<checkout login<get_basket"},
		{search.Query{Text: "pay", Limit: 2}, "checkout get_basket<checkout"},
		{search.Query{Text: "pay", Direct: true}, "checkout"},
		{search.Query{Text: "pay", Visible: notBasket}, "checkout"},
		{search.Query{Text: "pay", Wanted: notBasket}, "checkout get_basket<checkout login<get_basket"},
		{search.Query{Steps: []string{"checkout", "email"}, Limit: 3}, "checkout get_basket<checkout sendMessage"},
		{search.Query{Text: "coordinates"}, "geocode list_directory<geocode"},
		{search.Query{Text: "do"}, ""},
	} {
		if got := listed(find(t, engine, snapshot, c.query)); got != c.want {
			t.Errorf("%+v found %q, want %q", c.query, got, c.want)
		}
	}
}

func TestWhatOtherHitsNeedComesFirst(t *testing.T) {
	listing := listingOf("shop pay_card: Pay by card.", "shop pay_cash: Pay the courier in cash on delivery.", "shop authorize: Ask the bank.", "shop basket: What was chosen.")
	for _, ends := range [][2]string{{"pay_card", "authorize"}, {"pay_card", "basket"}, {"pay_cash", "basket"}} {
		listing.Edges = append(listing.Edges, catalog.Edge{From: ends[0], To: ends[1], Relation: catalog.Requires, Origin: catalog.Declared})
	}
	wantStart(t, find(t, keywordEngine(t), catalog.NewSnapshot(listing), search.Query{Text: "pay"}), "pay_card basket<pay_card authorize<pay_card pay_cash")
}

func TestAKeyPhraseCountsOnlyWhole(t *testing.T) {
	listing := listingOf("a chart: Draw a report as a picture.", "b digest: Sum up the numbers of the last seven days, for the team's Monday meeting.")
	listing.Entries[1].Keywords = []string{"make a report"}
	engine, snapshot := keywordEngine(t), catalog.NewSnapshot(listing)
	for query, want := range map[string]bool{"please create the report": true, "print the report": false} {
		hits := find(t, engine, snapshot, search.Query{Text: query, Explain: true}).Hits
		digest := hits[slices.IndexFunc(hits, func(h search.Hit) bool { return h.Entry.Tool == "digest" })]
		if got := len(digest.Why.Adjustments) > 0; got != want {
			t.Errorf("%q: adjustments are %v", query, digest.Why.Adjustments)
		}
	}
}

func TestManagementToolsWaitToBeAskedFor(t *testing.T) {
	listing := listingOf("b export_rows: Save a report of rows.", "a export_catalog: Save a report of rows.")
	listing.Entries[1].Kind = catalog.KindManagement
	engine, snapshot := keywordEngine(t), catalog.NewSnapshot(listing)
	wantStart(t, find(t, engine, snapshot, search.Query{Text: "save a report"}), "export_rows")
	wantStart(t, find(t, engine, snapshot, search.Query{Text: "export the catalog"}), "export_catalog")
}

func TestAnAdjusterMovesAndExplains(t *testing.T) {
	engine, snapshot := keywordEngine(t), snapshotOf(workshop...)
	engine.Adjust = func(_ context.Context, s *search.Scoring) {
		s.Add("draw__mindmap", 0.9, "it worked before")
		s.Add("shop__login", 5, "hidden from this caller")
	}
	q := search.Query{Text: "read a file", Explain: true, Visible: func(e *catalog.Entry) bool { return e.Server != "shop" }}
	ranking := find(t, engine, snapshot, q)
	wantStart(t, ranking, "mindmap")
	for _, hit := range ranking.Hits {
		sum := hit.Why.Meaning + hit.Why.Keywords
		for _, adjustment := range hit.Why.Adjustments {
			sum += adjustment.Amount
		}
		if math.Abs(float64(sum-hit.Score)) > 1e-5 {
			t.Errorf("%s scores %v, but its explanation adds up to %v", hit.Entry.Name, hit.Score, sum)
		}
	}
	q.Text = "geocode"
	wantStart(t, find(t, engine, snapshot, q), "geocode mindmap")
}

func TestSummary(t *testing.T) {
	for description, want := range map[string]string{
		"Short. Then a second sentence, e.g. this one here. A third.": "Short. Then a second sentence, e.g. this one here.",
		"\n  Read a note by its\n  title\r\n\r\nArgs: title":          "Read a note by its title",
		"Hides \u202etext":       "Hides <U+202E>text",
		strings.Repeat("가", 100): strings.Repeat("가", 45) + "…",
	} {
		if got := search.Summary(&catalog.Entry{Description: description}); got != want {
			t.Errorf("Summary(%q) = %q, want %q", description, got, want)
		}
	}
}
