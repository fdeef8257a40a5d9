package crib

import (
	"context"
	"errors"
	"time"
	"unicode/utf8"

	"toolcrib/internal/catalog"
	"toolcrib/internal/secret"
	"toolcrib/internal/store"
)

// ShortestPassword is the fewest characters that the admin password may have.
const ShortestPassword = 10

// Wrong passwords are limited for each address, and for all together.
const (
	attemptWindow    = 5 * time.Minute
	attemptsEach     = 5
	attemptsTogether = 30
	everyAddress     = "*"
)

// ErrThrottled refuses an attempt at the password without looking at it.
var ErrThrottled = errors.New("too many wrong passwords")

// HasPassword reports whether the admin UI has a password.
func (c *Crib) HasPassword(ctx context.Context) (bool, error) {
	_, err := c.store.PasswordHash(ctx)
	if errors.Is(err, store.ErrNotFound) {
		return false, nil
	}
	return err == nil, storeError(err)
}

// SetPassword sets the admin password and logs everyone out. Its caller decides whether the old one is needed.
func (c *Crib) SetPassword(ctx context.Context, who, password string) error {
	if length := utf8.RuneCountInString(password); length < ShortestPassword {
		return catalog.Errorf(catalog.Invalid, "the password has %d characters", length).WithHint("Choose one of at least %d.", ShortestPassword)
	}
	if err := c.store.SetPasswordHash(ctx, secret.HashPassword(password)); err != nil {
		return storeError(err)
	}
	return c.Audit(ctx, who, "set password", "admin UI", "")
}

// CheckPassword gives nil for the right password. An attempt is counted before
// it is checked, so that sending many at once, or to many replicas, gains nothing.
func (c *Crib) CheckPassword(ctx context.Context, password, address string) error {
	hash, err := c.store.PasswordHash(ctx)
	if errors.Is(err, store.ErrNotFound) {
		return catalog.Errorf(catalog.Denied, "no password is set").WithHint(`Run "toolcrib ui" for a one-time link, or "toolcrib ui password" to set one.`)
	} else if err != nil {
		return storeError(err)
	}
	if err := c.countAttempt(ctx, address, attemptsEach); err != nil {
		return err
	}
	if err := c.countAttempt(ctx, everyAddress, attemptsTogether); err != nil {
		return err
	}
	if !secret.PasswordMatches(hash, password) {
		c.Log.Warn("a wrong password was given for the admin UI", "from", address)
		return catalog.Errorf(catalog.Denied, "the password is wrong")
	}
	return storeError(errors.Join(c.store.UncountAttempt(ctx, address), c.store.UncountAttempt(ctx, everyAddress)))
}

func (c *Crib) countAttempt(ctx context.Context, source string, most int) error {
	attempts, err := c.store.CountAttempt(ctx, source, time.Now(), attemptWindow)
	if err != nil || attempts.Count <= most {
		return storeError(err)
	}
	return catalog.Errorf(catalog.Denied, "%w", ErrThrottled).WithHint("Try again in %s.", time.Until(attempts.ResetAt).Round(time.Second))
}
