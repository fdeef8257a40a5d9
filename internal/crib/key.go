package crib

import (
	"context"
	"errors"
	"os"

	"toolcrib/internal/catalog"
	"toolcrib/internal/secret"
	"toolcrib/internal/store"
)

// Key gives the encryption key. A home gets one when it first needs one, so
// that nobody is asked for their keyring without cause.
func (c *Crib) Key(ctx context.Context) (secret.Key, error) {
	c.vault.findingKey.Lock()
	defer c.vault.findingKey.Unlock()
	if c.vault.key == nil {
		key, err := c.findKey(ctx)
		if err != nil {
			return secret.Key{}, err
		}
		c.vault.key = &key
	}
	return *c.vault.key, nil
}

func (c *Crib) forgetKey() {
	c.vault.findingKey.Lock()
	defer c.vault.findingKey.Unlock()
	c.vault.key = nil
}

func (c *Crib) findKey(ctx context.Context) (secret.Key, error) {
	if c.store.Shared() && os.Getenv(secret.KeyVariable) == "" {
		return secret.Key{}, errNoSharedKey()
	}
	wrapped, err := c.store.WrappedKey(ctx)
	if errors.Is(err, store.ErrNotFound) {
		var usersKey secret.Key
		if usersKey, err = secret.MakeKey(c.Home.Dir); err != nil {
			return secret.Key{}, err
		}
		wrapped, err = c.store.ClaimKey(ctx, usersKey.Wrap(secret.NewKey()))
	}
	if err != nil {
		return secret.Key{}, storeError(err)
	}
	return c.unwrapKey(wrapped)
}

func errNoSharedKey() error {
	return catalog.Errorf(catalog.Invalid, "a shared database needs a shared encryption key, and %s is not set", secret.KeyVariable).
		WithHint("Give every replica the same 64 hex digits; \"openssl rand -hex 32\" makes them.")
}

// unwrapKey tries a home's own key as well as the variable's, which may already
// be set for the team database that the home is about to move to.
func (c *Crib) unwrapKey(wrapped []byte) (secret.Key, error) {
	finders := []func(string) (secret.Key, error){secret.FindKey}
	if !c.store.Shared() && os.Getenv(secret.KeyVariable) != "" {
		finders = append(finders, secret.StoredKey)
	}
	cause := "the database's encryption key cannot be found"
	for _, find := range finders {
		usersKey, err := find(c.Home.Dir)
		if errors.Is(err, secret.ErrNoKey) {
			continue
		} else if err != nil {
			return secret.Key{}, err
		}
		if key, ok := usersKey.Unwrap(wrapped); ok {
			return key, nil
		}
		cause = "the encryption key is not the one that the database uses"
	}
	failure := catalog.Errorf(catalog.Invalid, "%s", cause)
	if c.store.Shared() {
		return secret.Key{}, failure.WithHint("Set %s to the key that the other replicas have.", secret.KeyVariable)
	}
	return secret.Key{}, failure.WithHint("Set %s to the right key, unlock the OS keyring, or restore %s. If the key is lost, \"toolcrib secret reset\" starts afresh.",
		secret.KeyVariable, c.Home.Path("key"))
}

// ResetKey is the way out when the key is lost: it drops every value that was
// sealed under it, and keeps the secrets' names.
func (c *Crib) ResetKey(ctx context.Context, who string) error {
	if c.store.Shared() {
		return catalog.Errorf(catalog.Invalid, "a team's config is sealed under the key too, so it cannot be reset").
			WithHint("Delete single secrets with \"toolcrib secret delete\".")
	}
	if err := c.store.DropKey(ctx); err != nil {
		return storeError(err)
	}
	c.refresh(ctx)
	return c.Audit(ctx, who, "reset key", "all secrets", "")
}
