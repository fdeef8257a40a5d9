package crib

import (
	"context"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"slices"
	"strings"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
)

// tokenPrefix lets people and secret scanners recognise an access token.
const tokenPrefix = "tcb_"

// CreateToken makes an access token for /mcp, and gives it for the only time.
// With no patterns it reaches every tool, and with no lifetime it does not expire.
func (c *Crib) CreateToken(ctx context.Context, who, name string, patterns []string, lifetime time.Duration) (token string, known store.AccessToken, err error) {
	known = store.AccessToken{ID: strings.ToLower(rand.Text()[:10]), Name: strings.TrimSpace(name), Patterns: []string{"*"}, Created: time.Now().UTC().Truncate(time.Second)}
	if known.Name == "" {
		known.Name = known.ID
	}
	if len(known.Name) > 64 || catalog.Visible(known.Name) != known.Name || strings.ContainsAny(known.Name, "\n\t") {
		return "", known, catalog.Errorf(catalog.Invalid, "a token's name is one line of at most 64 bytes")
	}
	if patterns != nil {
		if known.Patterns, err = cleanPatterns(patterns); err != nil {
			return "", known, err
		}
	}
	if lifetime > 0 {
		known.Expires = time.Now().UTC().Add(lifetime).Truncate(time.Millisecond)
	}
	token = tokenPrefix + rand.Text() + rand.Text()
	if err := c.store.AddAccessToken(ctx, known, hashToken(token)); errors.Is(err, store.ErrTokenNameTaken) {
		return "", known, catalog.Errorf(catalog.Invalid, "a token is named %q already", known.Name).WithHint("Choose another name, or revoke that token first.")
	} else if err != nil {
		return "", known, storeError(err)
	}
	return token, known, c.Audit(ctx, who, "create token", known.Name, strings.Join(known.Patterns, ", "))
}

// cleanPatterns refuses an empty list, which an unset shell variable would give,
// rather than take it for all or for nothing.
func cleanPatterns(patterns []string) ([]string, error) {
	var clean []string
	for _, pattern := range patterns {
		if pattern = strings.TrimSpace(pattern); pattern != "" {
			clean = append(clean, pattern)
		}
	}
	unknown := func(p string) bool { return strings.HasPrefix(p, "@") && p != "@readonly" && p != "@destructive" }
	if len(clean) == 0 || slices.ContainsFunc(clean, unknown) {
		return nil, catalog.Errorf(catalog.Invalid, "%q is not a list of tool patterns", strings.Join(patterns, ",")).
			WithHint("Give names, patterns such as 'github__*', or @readonly.")
	}
	return clean, nil
}

// A fast hash is enough, since a token is random and cannot be guessed.
func hashToken(token string) string {
	sum := sha256.Sum256([]byte(token))
	return hex.EncodeToString(sum[:])
}

// Tokens lists the access tokens.
func (c *Crib) Tokens(ctx context.Context) ([]store.AccessToken, error) {
	tokens, err := c.store.AccessTokens(ctx)
	return append([]store.AccessToken{}, tokens...), storeError(err)
}

// RevokeToken ends a token, which is given by its id, by its name, or whole.
func (c *Crib) RevokeToken(ctx context.Context, who, which string) error {
	if leaked, err := c.store.AccessTokenByHash(ctx, hashToken(which)); err == nil {
		which = leaked.Name
	}
	if err := c.store.DeleteAccessToken(ctx, which); errors.Is(err, store.ErrNotFound) {
		return catalog.Errorf(catalog.NotFound, "there is no such token").WithHint("toolcrib token list shows the ids and names.")
	} else if err != nil {
		return storeError(err)
	}
	return c.Audit(ctx, who, "revoke token", which, "")
}

// Authenticate gives the holder of an access token. It asks the database each
// time, so a revocation holds everywhere at once.
func (c *Crib) Authenticate(ctx context.Context, token string) (catalog.Caller, error) {
	known, err := c.store.AccessTokenByHash(ctx, hashToken(token))
	now := time.Now()
	switch {
	case errors.Is(err, store.ErrNotFound):
		return catalog.Caller{}, catalog.Errorf(catalog.Denied, "the token is not known, or was revoked").WithHint("Ask the server's owner for a new one.")
	case err != nil:
		return catalog.Caller{}, storeError(err)
	case !known.Expires.IsZero() && now.After(known.Expires):
		return catalog.Caller{}, catalog.Errorf(catalog.Denied, "the token has expired").WithHint("Ask the server's owner for a new one.")
	case now.Sub(known.LastUsed) > time.Minute:
		if err := c.store.TouchAccessToken(ctx, known.ID, now); err != nil {
			c.Log.Debug("cannot record a token's use", "error", err)
		}
	}
	// The id keeps a later token of the same name from inheriting this one's results.
	return catalog.Caller{ID: "token:" + known.Name + ":" + known.ID, Patterns: append([]string{}, known.Patterns...), Remote: true}, nil
}

// SessionKey gives the key with which every replica signs MCP session ids.
func (c *Crib) SessionKey(ctx context.Context) ([]byte, error) {
	key, err := c.store.SigningKey(ctx, "mcp-sessions")
	return key, storeError(err)
}
