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

func (c *Crib) findKey(ctx context.Context) (key secret.Key, err error) {
	if c.store.Shared() && os.Getenv(secret.KeyVariable) == "" {
		return key, catalog.Errorf(catalog.Invalid, "a shared database needs a shared encryption key, and %s is not set", secret.KeyVariable).
			WithHint("Give every replica the same 64 hex digits; \"openssl rand -hex 32\" makes them.")
	}
	wanted, err := c.store.KeyFingerprint(ctx)
	switch {
	case errors.Is(err, store.ErrNotFound):
		if key, err = secret.MakeKey(c.Home.Dir); err == nil {
			wanted, err = c.store.ClaimKey(ctx, key.Fingerprint())
		}
	case err == nil:
		key, err = secret.FindKey(c.Home.Dir)
	}
	const hint = "Set %s to the key that this database was set up with, unlock the OS keyring, or restore %s."
	switch {
	case errors.Is(err, secret.ErrNoKey):
		return key, catalog.Errorf(catalog.Invalid, "the database's encryption key cannot be found").WithHint(hint, secret.KeyVariable, c.Home.Path("key"))
	case err == nil && key.Fingerprint() != wanted:
		return key, catalog.Errorf(catalog.Invalid, "the encryption key is not the one that the database uses").WithHint(hint, secret.KeyVariable, c.Home.Path("key"))
	}
	return key, err
}
