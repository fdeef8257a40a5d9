package store

import (
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"time"
)

// ErrTokenNameTaken says that another access token has the name.
var ErrTokenNameTaken = errors.New("the name is taken")

// AccessToken is what is known of a bearer token. The token itself is not kept.
type AccessToken struct {
	ID       string    `json:"id"`
	Name     string    `json:"name"`
	Patterns []string  `json:"tools"`
	Created  time.Time `json:"created"`
	Expires  time.Time `json:"expires,omitzero"`
	LastUsed time.Time `json:"last_used,omitzero"`
}

const selectAccessTokens = `SELECT id, name, patterns, created_at, expires_at, last_used_at FROM access_tokens`

func accessTokenColumns(t *AccessToken) []any {
	return []any{&t.ID, &t.Name, patternsColumn{&t.Patterns}, timeColumn{&t.Created}, timeColumn{&t.Expires}, timeColumn{&t.LastUsed}}
}

type patternsColumn struct{ into *[]string }

func (c patternsColumn) Scan(value any) error {
	stored, _ := value.(string)
	return json.Unmarshal([]byte(stored), c.into)
}

// AddAccessToken stores a token under its hash.
func (s *Store) AddAccessToken(ctx context.Context, token AccessToken, hash string) error {
	patterns, err := json.Marshal(token.Patterns)
	if err != nil {
		return err
	}
	err = s.execFound(ctx, quiet, `INSERT INTO access_tokens (id, name, hash, patterns, created_at, expires_at, last_used_at)
		VALUES ($1, $2, $3, $4, $5, $6, 0) ON CONFLICT (name) DO NOTHING`,
		token.ID, token.Name, hash, string(patterns), millis(token.Created), millis(token.Expires))
	if errors.Is(err, ErrNotFound) {
		return ErrTokenNameTaken
	}
	return err
}

// AccessTokens lists the tokens, oldest first.
func (s *Store) AccessTokens(ctx context.Context) ([]AccessToken, error) {
	return all(ctx, s.reader, accessTokenColumns, selectAccessTokens+` ORDER BY created_at, id`)
}

// AccessTokenByHash gives a token, or ErrNotFound.
func (s *Store) AccessTokenByHash(ctx context.Context, hash string) (AccessToken, error) {
	return one(ctx, s.reader, accessTokenColumns, selectAccessTokens+` WHERE hash = $1`, hash)
}

// TouchAccessToken records that a token was used.
func (s *Store) TouchAccessToken(ctx context.Context, id string, at time.Time) error {
	return s.exec(ctx, quiet, `UPDATE access_tokens SET last_used_at = $1 WHERE id = $2`, millis(at), id)
}

// DeleteAccessToken removes the token with this id or name, or gives ErrNotFound.
func (s *Store) DeleteAccessToken(ctx context.Context, idOrName string) error {
	return s.execFound(ctx, quiet, `DELETE FROM access_tokens WHERE id = $1 OR name = $1`, idOrName)
}

// SigningKey gives the random key that all processes use for a purpose, and
// makes it the first time.
func (s *Store) SigningKey(ctx context.Context, purpose string) ([]byte, error) {
	if err := s.exec(ctx, quiet, `INSERT INTO signing_keys (purpose, material) VALUES ($1, $2) ON CONFLICT (purpose) DO NOTHING`,
		purpose, []byte(rand.Text()+rand.Text())); err != nil {
		return nil, err
	}
	return one(ctx, s.reader, scalar[[]byte], `SELECT material FROM signing_keys WHERE purpose = $1`, purpose)
}
