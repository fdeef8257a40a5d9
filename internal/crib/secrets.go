package crib

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"toolcrib/internal/catalog"
	"toolcrib/internal/store"
)

// MaxSecretLength is the most characters that a secret may have.
const MaxSecretLength = 10_000

// SecretInfo is all that can be read back of a secret.
type SecretInfo struct {
	Server      string    `json:"server"`
	Key         string    `json:"key"`
	Description string    `json:"description"`
	HasValue    bool      `json:"has_value"`
	UpdatedAt   time.Time `json:"updated_at"`
}

// Secrets lists a server's secrets, or all of them for "".
func (c *Crib) Secrets(ctx context.Context, server string) ([]SecretInfo, error) {
	stored, err := c.store.AllSecrets(ctx)
	infos := []SecretInfo{}
	for _, s := range stored {
		if server == "" || s.Server == server {
			infos = append(infos, SecretInfo{s.Server, s.Key, s.Description, s.Sealed != nil, s.UpdatedAt})
		}
	}
	return infos, storeError(err)
}

// DeclareSecret names a secret that a person is to set.
func (c *Crib) DeclareSecret(ctx context.Context, server, key, description string) error {
	if err := checkSecretName(server, key); err != nil {
		return err
	}
	err := c.store.DeclareSecret(ctx, server, key, description)
	if errors.Is(err, store.ErrExists) {
		return catalog.Errorf(catalog.Invalid, "%s already has a secret %s", server, key).WithHint("Use that one, or choose another key.")
	}
	return storeError(err)
}

// SetSecret encrypts and stores a value. Only a person's fronts may call it.
func (c *Crib) SetSecret(ctx context.Context, who, server, key, value string) error {
	if err := checkSecretName(server, key); err != nil {
		return err
	}
	if length := utf8.RuneCountInString(value); length == 0 || length > MaxSecretLength {
		return catalog.Errorf(catalog.Invalid, "the value has %d characters", length).WithHint("A secret has 1 to %d.", MaxSecretLength)
	}
	master, err := c.Key(ctx)
	if err != nil {
		return err
	}
	if err := c.store.SetSecret(ctx, server, key, master.Seal(secretLabel(server, key), []byte(value))); err != nil {
		return storeError(err)
	}
	c.refresh(ctx)
	return c.Audit(ctx, who, "set secret", server+" "+key, "")
}

// DeleteSecret removes a secret.
func (c *Crib) DeleteSecret(ctx context.Context, who, server, key string) error {
	err := c.store.DeleteSecret(ctx, server, key)
	if errors.Is(err, store.ErrNotFound) {
		return catalog.Errorf(catalog.NotFound, "%s has no secret %s", server, key).WithHint("\"toolcrib secret list\" shows what there is.")
	} else if err != nil {
		return storeError(err)
	}
	c.refresh(ctx)
	return c.Audit(ctx, who, "delete secret", server+" "+key, "")
}

// secretsOf gives one server's values, for its runner alone. The map must not be changed.
func (c *Crib) secretsOf(server string) (map[string]string, error) {
	known := c.secrets()
	return known.byServer[server], known.err
}

func (c *Crib) decryptSecrets(ctx context.Context) (map[string]map[string]string, error) {
	stored, err := c.store.AllSecrets(ctx)
	if err != nil {
		return nil, storeError(err)
	}
	byServer := map[string]map[string]string{}
	var damaged error
	for _, s := range stored {
		if s.Sealed == nil {
			continue
		}
		master, err := c.Key(ctx)
		if err != nil {
			return nil, err
		}
		value, err := master.Open(secretLabel(s.Server, s.Key), s.Sealed)
		if err != nil {
			damaged = catalog.Errorf(catalog.Invalid, "secret %s of %s: %w", s.Key, s.Server, err).WithHint("Set it again.")
			continue
		}
		if byServer[s.Server] == nil {
			byServer[s.Server] = map[string]string{}
		}
		byServer[s.Server][s.Key] = string(value)
	}
	return byServer, damaged
}

func secretLabel(server, key string) string { return fmt.Sprintf("secret %q %q", server, key) }

func checkSecretName(server, key string) error {
	if server == "" || !utf8.ValidString(server) || strings.ContainsFunc(server, unicode.IsControl) {
		return catalog.Errorf(catalog.Invalid, "%q is not a server's name", server).WithHint("Name the server that the secret is for, or \"scripts\".")
	}
	notInVariable := func(r rune) bool {
		return r > unicode.MaxASCII || !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_'
	}
	if key == "" || len(key) > 255 || unicode.IsDigit(rune(key[0])) || strings.ContainsFunc(key, notInVariable) {
		return catalog.Errorf(catalog.Invalid, "%q is not a secret's key", catalog.Clip(key, 80)).WithHint("Use letters, digits and underscores, as in API_KEY.")
	}
	return nil
}
