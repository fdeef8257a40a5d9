package graph

import (
	"toolcrib/internal/catalog"
	"toolcrib/internal/flat"
	"toolcrib/internal/memo"
)

// Recall is Infer, unless an earlier process saved its edges.
func Recall(folder *memo.Folder, s *catalog.Snapshot) []catalog.Edge {
	const fieldsEach = 5
	fields := flat.TakeStrings(flat.NewReader(folder.Recall("edges", s, func() []byte {
		var fields []string
		for _, edge := range Infer(s) {
			fields = append(fields, edge.From, edge.To, edge.Relation, edge.Field, edge.Param)
		}
		return flat.AppendStrings(nil, fields)
	})))
	edges := make([]catalog.Edge, len(fields)/fieldsEach)
	for i := range edges {
		f := fields[i*fieldsEach:]
		edges[i] = catalog.Edge{From: f[0], To: f[1], Relation: f[2], Field: f[3], Param: f[4], Origin: catalog.Inferred}
	}
	return edges
}
