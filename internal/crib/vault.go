package crib

import (
	"context"
	"io"
	"log/slog"
	"maps"
	"os"
	"slices"
	"sync"
	"sync/atomic"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/secret"
	"toolcrib/internal/store"
)

// vault holds the decrypted secrets, and the redactor that knows them all.
type vault struct {
	findingKey sync.Mutex
	key        *secret.Key

	loading sync.Mutex
	fresh   atomic.Bool
	current atomic.Pointer[knownSecrets]
	// seen outlives a secret's deletion, since a running server may still print it.
	seen map[string]bool
}

type knownSecrets struct {
	byServer map[string]map[string]string
	redactor *secret.Redactor
	// err is why the stored secrets are missing from byServer.
	err error
}

func (c *Crib) openVault(ctx context.Context) error {
	c.vault.seen = map[string]bool{}
	c.onTopic(store.Secrets, func() {
		c.forgetKey() // a restore or a reset replaces it
		c.vault.fresh.Store(false)
	})
	c.hooks.config = append(c.hooks.config, func(_, _ *config.Config) { c.vault.fresh.Store(false) })
	c.hooks.diagnose = append(c.hooks.diagnose, func(context.Context) []Finding {
		if err := c.secrets().err; err != nil {
			return []Finding{{Broken, faultOf("secrets", err)}}
		}
		return nil
	})
	if c.store.Shared() {
		_, err := c.Key(ctx)
		return err
	}
	return nil
}

func (c *Crib) secrets() *knownSecrets {
	v := &c.vault
	v.loading.Lock()
	defer v.loading.Unlock()
	if v.fresh.Swap(true) {
		return v.current.Load()
	}
	known := &knownSecrets{}
	known.byServer, known.err = c.decryptSecrets(context.WithoutCancel(c.life))
	if catalog.CodeOf(known.err) == catalog.Unavailable {
		v.fresh.Store(false)
	}
	for _, value := range c.secretValues(known.byServer) {
		v.seen[value] = true
	}
	known.redactor = secret.NewRedactor(slices.Collect(maps.Keys(v.seen)))
	v.current.Store(known)
	return known
}

func (c *Crib) secretValues(stored map[string]map[string]string) []string {
	values := append(secret.ToRedact("toolcrib", config.Server{URL: c.Database}), os.Getenv(secret.KeyVariable))
	for _, byKey := range stored {
		values = slices.AppendSeq(values, maps.Values(byKey))
	}
	for name, server := range c.Config().Servers {
		expanded, err := server.Expand(lookUpIn(stored[name]))
		if err != nil { // it cannot start, but what does expand may still show in errors
			expanded = server.MapTexts(func(text string) string {
				value, _ := config.Expand(text, lookUpIn(stored[name]))
				return value
			})
		}
		values = append(values, secret.ToRedact(name, expanded)...)
		// Where a reference fills a bare argument, only the variable's name says what it is.
		for _, variable := range server.Variables() {
			values = append(values, secret.ToRedact(name, config.Server{Env: map[string]string{variable: os.Getenv(variable)}})...)
		}
	}
	if endpoint := c.Config().Embeddings; endpoint != nil {
		apiKey, _ := config.Expand(endpoint.APIKey, lookUpIn(nil))
		values = append(append(values, apiKey), secret.InURL(endpoint.URL)...)
	}
	return values
}

func lookUpIn(values map[string]string) func(string) (string, bool) {
	return func(key string) (string, bool) {
		value, ok := values[key]
		return value, ok
	}
}

// protect adds values that are kept elsewhere, such as OAuth tokens, to what is redacted.
func (c *Crib) protect(values ...string) {
	c.vault.loading.Lock()
	defer c.vault.loading.Unlock()
	for _, value := range values {
		if !c.vault.seen[value] {
			c.vault.seen[value] = true
			c.vault.fresh.Store(false)
		}
	}
}

// Redact replaces every known secret in a text.
func (c *Crib) Redact(text string) string { return c.secrets().redactor.Text(text) }

// RedactJSON replaces every known secret in a JSON document, which stays valid.
func (c *Crib) RedactJSON(doc []byte) []byte { return c.secrets().redactor.JSON(doc) }

func (c *Crib) newLogger() *slog.Logger {
	options := &slog.HandlerOptions{Level: c.LogLevel}
	switch {
	case c.LogOutput == nil:
		return slog.New(slog.DiscardHandler)
	case c.LogJSON:
		return slog.New(slog.NewJSONHandler(redactedLog{c}, options))
	}
	return slog.New(slog.NewTextHandler(redactedLog{c}, options))
}

// redactedLog relies on slog writing each record whole.
type redactedLog struct{ crib *Crib }

func (l redactedLog) Write(record []byte) (int, error) {
	line := string(record)
	switch c := l.crib; {
	case c.Config() == nil: // still opening: nothing has been read that could leak
	case c.LogJSON:
		line = string(c.RedactJSON(record))
	default:
		line = c.Redact(line)
	}
	_, err := io.WriteString(l.crib.LogOutput, line)
	return len(record), err
}
