package search_test

import (
	"slices"
	"testing"

	"toolcrib/internal/catalog"
	"toolcrib/internal/embed"
	"toolcrib/internal/search"
	"toolcrib/internal/testkit"
)

var errands = []string{
	"sky forecast: Get the weather for a city.",
	"bank convert: Exchange an amount between two currencies.",
	"kitchen recipes: Look up how to cook a dish.",
}

func TestMeaningInATinyCatalog(t *testing.T) {
	engine, snapshot := newEngine(t, newStore(t), embed.Options{Dir: testkit.Models(t)}), snapshotOf(errands...)
	for query, want := range map[string]string{
		"will it rain tomorrow":       "forecast",
		"how many yen is fifty euros": "convert",
		"something tasty for dinner":  "recipes",
	} {
		wantStart(t, find(t, engine, snapshot, search.Query{Text: query}), want)
	}
	for query, weak := range map[string]bool{"will it rain tomorrow": false, "restart the kubernetes pod": true, "get the git log": true} {
		if ranking := find(t, engine, snapshot, search.Query{Text: query}); ranking.Weak != weak {
			t.Errorf("%q: weak is %v at %v", query, ranking.Weak, ranking.Hits[0].Score)
		}
	}
	ranking := find(t, engine, snapshot, search.Query{Text: "Is it sunny in Rome? Then find me a pasta to make."})
	if len(ranking.Parts) != 2 || ranking.Parts[0].Matches[0].Entry.Tool != "forecast" || ranking.Parts[1].Matches[0].Entry.Tool != "recipes" {
		t.Errorf("two clauses gave %q from %d parts", listed(ranking), len(ranking.Parts))
	}
}

func TestKoreanWithTheEnglishModel(t *testing.T) {
	engine := newEngine(t, newStore(t), embed.Options{Dir: testkit.Models(t)})
	snapshot := snapshotOf(slices.Concat(errands, []string{
		"a n8n-builder: Build and run workflows.",
		"b macro: 반복 작업을 자동화한다.",
		"c alarm: 지정한 시간에 알람을 추가한다.",
	})...)
	wantStart(t, find(t, engine, snapshot, search.Query{Text: "내일 아침 알람 맞춰줘"}), "alarm")
	wantStart(t, find(t, engine, snapshot, search.Query{Text: "n8n 워크플로우 자동화"}), "n8n-builder")
	testkit.Contains(t, find(t, engine, snapshot, search.Query{Text: "환율 계산"}).Notice, "multilingual")
}

func TestKoreanBorrowsMeaningFromItsKeywordMatches(t *testing.T) {
	engine := newEngine(t, newStore(t), embed.Options{Dir: testkit.Models(t)})
	snapshot := snapshotOf(append(slices.Clone(errands), "x get_weather: 날씨 정보", "y currency_rate: 환율 정보")...)
	wantStart(t, find(t, engine, snapshot, search.Query{Text: "내일 날씨"}), "get_weather forecast")
	wantStart(t, find(t, engine, snapshot, search.Query{Text: "오늘 환율"}), "currency_rate convert")

	// An entry that the caller may not see lends nothing, or the order would tell of it.
	hidden := find(t, engine, snapshot, search.Query{Text: "내일 날씨", Visible: func(e *catalog.Entry) bool { return e.Server != "x" }})
	for _, hit := range hidden.Hits {
		if hit.Score != 0 {
			t.Errorf("%s scores %v with no keyword match", hit.Entry.Name, hit.Score)
		}
	}
}

func TestKoreanFindsEnglishWithTheMultilingualModel(t *testing.T) {
	engine := newEngine(t, newStore(t), embed.Options{Model: "multilingual", Dir: testkit.Models(t, "multilingual")})
	for query, want := range map[string]string{"내일 날씨 어때": "forecast", "달러를 원화로 환전": "convert"} {
		ranking := find(t, engine, snapshotOf(errands...), search.Query{Text: query})
		if wantStart(t, ranking, want); ranking.Weak {
			t.Errorf("%q is weak at %v", query, ranking.Hits[0].Score)
		}
	}
}
