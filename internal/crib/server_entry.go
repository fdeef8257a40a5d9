package crib

import (
	"cmp"
	"context"
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/tidwall/pretty"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/config/jsonc"
	"toolcrib/internal/secret"
)

// ErrEntryChanged refuses an edit of a server's entry that is no longer the one in the config.
var ErrEntryChanged = &catalog.Error{
	Code: catalog.Invalid, Message: "the entry has changed since it was shown", Hint: "Reload the page, and make your change again.",
}

// ServerEntry is an upstream's entry, for a person to edit.
type ServerEntry struct {
	// Text is JSON. A mark such as "[hidden 1]" stands for each value that may be a credential.
	Text string
	// Version stands for the entry with its hidden values, and gives nothing of them away.
	Version string

	hidden map[string]hiddenValue // by mark
}

// hiddenValue is a mark's text, and the entry's key under which it stands.
type hiddenValue struct{ text, under string }

var hiddenMark = regexp.MustCompile(`\[hidden \d+\]`)

// ServerEntry gives an upstream's entry as it is in the config.
func (c *Crib) ServerEntry(ctx context.Context, name string) (ServerEntry, error) {
	read, err := c.entryReader(ctx, name)
	if err != nil {
		return ServerEntry{}, err
	}
	doc, err := c.ConfigText(ctx)
	if err != nil {
		return ServerEntry{}, storeError(err)
	}
	return read(doc)
}

// EditServer replaces the entry of that version with an edit of its text.
func (c *Crib) EditServer(ctx context.Context, who, name, version, text string) error {
	read, err := c.entryReader(ctx, name)
	if err != nil {
		return err
	}
	return c.EditConfig(ctx, who, "edit server "+name, func(doc []byte) ([]byte, error) {
		entry, err := read(doc)
		if err != nil {
			return nil, err
		}
		if entry.Version != version {
			return nil, ErrEntryChanged
		}
		server, err := entry.edited(name, text)
		if err != nil {
			return nil, err
		}
		if doc, err = config.Set(doc, server, config.ServersKey, name); err != nil {
			return nil, err
		}
		after, err := config.Parse(c.Home.ConfigFile(), doc)
		if err != nil {
			return nil, err
		}
		if _, kept := after.Servers[name]; !kept {
			return nil, catalog.Errorf(catalog.Invalid, "with this entry, %s would be left out of the config", name).
				WithHint("Check that it does not start this toolcrib itself, or edit the config file.")
		}
		return doc, nil
	})
}

// entryReader asks the database beforehand, since what it gives may run inside a transaction.
func (c *Crib) entryReader(ctx context.Context, name string) (func(doc []byte) (ServerEntry, error), error) {
	key, err := c.store.SigningKey(ctx, "server entry")
	known := c.secrets().redactor
	return func(doc []byte) (ServerEntry, error) {
		server, err := c.writtenServer(doc, name)
		if err != nil {
			return ServerEntry{}, err
		}
		entry, err := hideCredentials(name, server, known)
		mac := hmac.New(sha256.New, key)
		mac.Write(catalog.JSON(server))
		entry.Version = hex.EncodeToString(mac.Sum(nil))
		return entry, err
	}, storeError(err)
}

// writtenServer differs from the config in force in that its relative paths are still relative.
func (c *Crib) writtenServer(doc []byte, name string) (config.Server, error) {
	parsed, err := config.ParseJSON(c.Home.ConfigFile(), doc)
	if err != nil {
		return config.Server{}, err
	}
	for _, entry := range slices.Backward(config.FindEntries(parsed.Root)) {
		if entry.Name == name {
			server, _, err := entry.Server()
			return server, err
		}
	}
	return config.Server{}, c.noSuchServer(name)
}

// hideCredentials hides every value of env and headers, since a password can
// have any name, and elsewhere what is known or looks to be a credential.
func hideCredentials(name string, server config.Server, known *secret.Redactor) (ServerEntry, error) {
	parsed, err := jsonc.Parse(catalog.JSON(server))
	if err != nil {
		return ServerEntry{}, err
	}
	entry := ServerEntry{hidden: map[string]hiddenValue{}}
	credentials, own := secret.InServer(server), secret.NewRedactor(secret.ToRedact(name, server))
	for _, member := range parsed.Root.Children {
		hide := func(text string) string {
			mark := fmt.Sprintf("[hidden %d]", len(entry.hidden)+1)
			entry.hidden[mark] = hiddenValue{text, member.Key}
			return mark
		}
		member.MapStrings(func(text string) string {
			whole := member.Key == "env" || member.Key == "headers" || slices.Contains(credentials, text) || hiddenMark.MatchString(text)
			return config.MapLiterals(text, func(part string) string {
				if whole && part != "" && part != "Bearer " {
					return hide(part)
				}
				redacted := own.Text(known.Text(part))
				if redacted == part {
					return part
				}
				start, rest := strings.Index(redacted, secret.Mark), redacted[strings.LastIndex(redacted, secret.Mark)+len(secret.Mark):]
				return part[:start] + hide(part[start:len(part)-len(rest)]) + rest
			})
		})
	}
	entry.Text = string(pretty.PrettyOptions(parsed.Root.JSON(), &pretty.Options{Indent: "  "}))
	return entry, nil
}

// edited reads an edit of the entry's text, and puts back what its marks stand for.
func (e ServerEntry) edited(name, text string) (config.Server, error) {
	parsed, err := jsonc.Parse([]byte(text))
	if syntax, ok := errors.AsType[*jsonc.SyntaxError](err); ok {
		err = catalog.Errorf(catalog.Invalid, "line %d: %s", syntax.Line, syntax.Cause).WithHint("Correct that line. The entry is JSON.")
	}
	if err != nil {
		return config.Server{}, err
	}
	node := parsed.Root
	if pasted := config.FindEntries(node); len(pasted) == 1 {
		node = pasted[0].Node // a README's whole snippet
	}
	for _, member := range node.Children {
		member.MapStrings(func(text string) string {
			return hiddenMark.ReplaceAllStringFunc(text, func(mark string) string {
				// Moved from env to args, for example, a value would be shown from then on.
				if e.hidden[mark].under != member.Key {
					err = cmp.Or(err, error(catalog.Errorf(catalog.Invalid, "%s does not stand for a value of %q", mark, member.Key).
						WithHint("Leave each mark under its key, or write a value in its place.")))
				}
				return e.hidden[mark].text
			})
		})
	}
	if err != nil {
		return config.Server{}, err
	}
	server, passedOver, err := config.Entry{Name: name, Under: config.ServersKey, Node: node}.Server()
	if err != nil {
		passedOver = []string{err.Error()}
	}
	if len(passedOver) > 0 {
		return server, catalog.Errorf(catalog.Invalid, "%s", passedOver[0]).
			WithHint("Correct the entry; docs/configuration.md describes its keys.")
	}
	return server, nil
}
