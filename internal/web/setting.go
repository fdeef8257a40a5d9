package web

import (
	"encoding/json"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/gjson"

	"toolcrib/internal/authored"
	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
)

const (
	modulesKey  = "sandbox.modules"
	onlyHereKey = "ui.approvalsOnlyHere"
)

// setting is one key of the config, as a choice, a list of lines or else a number.
type setting struct {
	Key         verbatim
	Label, Help string
	List        bool
	// options are values and labels in turn.
	options []string

	// Was is the value that the page was first shown with. Only what differs from it
	// is saved, so that an old page does not undo what was changed elsewhere.
	Value, Was verbatim
	Choices    []choice
}

func (r *request) filledIn(settings []setting) []setting {
	current := gjson.ParseBytes(catalog.JSON(r.crib.Config()))
	settings = slices.Clone(settings)
	for i := range settings {
		s, key := &settings[i], string(settings[i].Key)
		var lines []string
		for _, item := range current.Get(key).Array() {
			lines = append(lines, item.String())
		}
		if key == modulesKey && !current.Get(key).IsArray() {
			lines = authored.DefaultModules()
		}
		s.Value = verbatim(strings.Join(lines, "\n"))
		if s.Was = s.Value; r.PostForm.Has(key) {
			s.Value, s.Was = verbatim(r.posted(key)), verbatim(r.posted("was."+key))
		}
		s.Choices = choices(string(s.Value), s.options...)
	}
	return settings
}

func (s setting) parse() (any, error) {
	text := strings.TrimSpace(string(s.Value))
	switch {
	case s.List:
		return splitList(text), nil
	case s.options == nil:
		number, err := strconv.Atoi(text)
		if err != nil {
			return nil, catalog.Errorf(catalog.Invalid, "%s must be a whole number, not %q", s.Label, text)
		}
		return number, nil
	case text == "true", text == "false":
		return json.RawMessage(text), nil
	}
	return text, nil
}

// splitList takes items on lines of their own, or between commas.
func splitList(text string) []string {
	items := []string{}
	for item := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\n' || r == ',' }) {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}

func saveSettings(r *request, settings []setting) (reply, error) {
	changed := slices.DeleteFunc(r.filledIn(settings), func(s setting) bool { return s.Value == s.Was })
	if len(changed) == 0 {
		return reply{notice: "Nothing was changed."}, nil
	}
	values, said := make([]any, len(changed)), make([]string, len(changed))
	for i, s := range changed {
		if s.Key == onlyHereKey && !r.session.WithPassword {
			return reply{}, catalog.Errorf(catalog.Invalid, "this setting would lock you out of approving").WithHint("Set a password first, or log in with it.")
		}
		var err error
		if values[i], err = s.parse(); err != nil {
			return reply{}, err
		}
		said[i] = string(s.Key) + " = " + string(catalog.JSON(values[i]))
	}
	err := r.crib.EditConfig(r.ctx, r.who(), strings.Join(said, ", "), func(doc []byte) (_ []byte, err error) {
		for i, s := range changed {
			if doc, err = config.Set(doc, values[i], strings.Split(string(s.Key), ".")...); err != nil {
				return nil, err
			}
		}
		return doc, nil
	})
	return reply{notice: "Saved."}, byLabel(err, changed)
}

// byLabel names the field that a mistake is in. The config names a line of a file that was never written.
func byLabel(err error, settings []setting) error {
	if err == nil {
		return nil
	}
	for _, s := range settings {
		if _, cause, found := strings.Cut(err.Error(), ": "+string(s.Key)+": "); found {
			return catalog.Errorf(catalog.Invalid, "%s: %s", s.Label, cause).WithHint("Nothing was saved. Correct it, and save again.")
		}
	}
	return err
}
