package store

import (
	"context"
	"database/sql"
	"slices"
	"strconv"
	"strings"
)

// Vector is a cached embedding, under the hash of the text that it was made from.
type Vector struct {
	Hash, Data []byte
}

// mostListed is the most hashes that one statement names.
const mostListed = 256

// Vectors visits a model's vectors with these hashes, and when there are many,
// its others too. A Vector's bytes last only for the visit.
func (s *Store) Vectors(ctx context.Context, model string, hashes [][]byte, visit func(Vector)) error {
	query, args := `SELECT hash, data FROM vectors WHERE model = $1`, []any{model}
	if len(hashes) <= mostListed {
		query, args = withHashes(query, model, hashes)
	}
	rows, err := s.reader.QueryContext(ctx, query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	var hash, data sql.RawBytes
	for rows.Next() {
		if err := rows.Scan(&hash, &data); err != nil {
			return err
		}
		visit(Vector{hash, data})
	}
	return rows.Err()
}

// withHashes narrows a statement whose $1 is the model to some hashes.
func withHashes(statement, model string, hashes [][]byte) (string, []any) {
	args, marks := []any{model}, []string{"NULL"}
	for _, hash := range hashes {
		args = append(args, hash)
		marks = append(marks, "$"+strconv.Itoa(len(args)))
	}
	return statement + " AND hash IN (" + strings.Join(marks, ", ") + ")", args
}

// SaveVectors adds or replaces vectors.
func (s *Store) SaveVectors(ctx context.Context, model string, vectors []Vector) error {
	// One order for all writers, so that two on PostgreSQL cannot deadlock.
	vectors = slices.SortedFunc(slices.Values(vectors), func(a, b Vector) int { return slices.Compare(a.Hash, b.Hash) })
	return s.write(ctx, quiet, func(tx *sql.Tx) error {
		for _, v := range vectors {
			if _, err := tx.ExecContext(ctx, `INSERT INTO vectors (model, hash, data) VALUES ($1, $2, $3)
				ON CONFLICT (model, hash) DO UPDATE SET data = excluded.data`, model, v.Hash, v.Data); err != nil {
				return err
			}
		}
		return nil
	})
}

// CountVectors counts the vectors of every model.
func (s *Store) CountVectors(ctx context.Context) (int, error) {
	return one(ctx, s.reader, scalar[int], `SELECT COUNT(*) FROM vectors`)
}

// KeepVectors deletes every vector but this model's with these hashes.
func (s *Store) KeepVectors(ctx context.Context, model string, hashes [][]byte) error {
	kept := make(map[string]bool, len(hashes))
	for _, hash := range hashes {
		kept[string(hash)] = true
	}
	stored, err := all(ctx, s.reader, scalar[[]byte], `SELECT hash FROM vectors WHERE model = $1`, model)
	if err != nil {
		return err
	}
	unused := slices.DeleteFunc(stored, func(hash []byte) bool { return kept[string(hash)] })
	return s.write(ctx, quiet, func(tx *sql.Tx) error {
		for some := range slices.Chunk(unused, mostListed) {
			statement, args := withHashes(`DELETE FROM vectors WHERE model = $1`, model, some)
			if _, err := tx.ExecContext(ctx, statement, args...); err != nil {
				return err
			}
		}
		_, err := tx.ExecContext(ctx, `DELETE FROM vectors WHERE model <> $1`, model)
		return err
	})
}
