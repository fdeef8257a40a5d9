package search

import (
	"encoding/json"
	"reflect"
	"testing"

	"toolcrib/internal/catalog"
)

func TestKeywordsSurvivePacking(t *testing.T) {
	built := newKeywords([]*catalog.Entry{
		{Name: "fs__read_file", Server: "fs", Tool: "read_file", Description: "Reads files, and reading is safe."},
		{Name: "날씨", Description: "서울의 날씨", InputSchema: json.RawMessage(`{"properties":{"cityName":{"enum":["Seoul"]}}}`)},
	})
	if unpacked := unpackKeywords(built.pack()); !reflect.DeepEqual(unpacked, built) {
		t.Errorf("got %+v\nwant %+v", unpacked, built)
	}
}
