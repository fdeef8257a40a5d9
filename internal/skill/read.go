package skill

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/folder"
	"toolcrib/internal/wire"
)

const (
	maxBundledFile = 8 << 20
	maxListedFiles = 100
)

// Text gives an entry's text as it is saved now. A skill's ends with the names of its files.
func Text(e *catalog.Entry) (string, error) {
	doc, err := readDocument(e.Ref)
	if err != nil {
		return "", catalog.Errorf(catalog.Unavailable, "%s cannot be read: %w", e.Ref, err).WithHint("%s", catalog.HintOf(err))
	}
	if e.Kind != catalog.KindSkill {
		return doc.body, nil
	}
	dir := filepath.Dir(e.Ref)
	text := strings.ReplaceAll(doc.body, "${CLAUDE_SKILL_DIR}", dir)
	if files := bundledFiles(e); len(files) > 0 {
		text += fmt.Sprintf("\n\nThis skill's files are in %s. To read one, call %s with {\"file\": NAME}:\n- %s", dir, e.Name, strings.Join(files, "\n- "))
	}
	return text, nil
}

// Call gives an entry's text, a command's with its arguments filled in, or one of a skill's files.
func Call(e *catalog.Entry, arguments json.RawMessage) (catalog.Result, error) {
	given := wire.AsObject(arguments)
	if file := given.Text("file"); file != "" && e.Kind == catalog.KindSkill {
		return readBundled(e, file)
	}
	text, err := Text(e)
	if err != nil {
		return nil, err
	}
	if e.Kind == catalog.KindCommand {
		text = fillArguments(text, given.Text("arguments"))
	}
	return catalog.TextResult(text), nil
}

// fillArguments fills $ARGUMENTS and $1 to $9 in one pass, or else appends the arguments.
func fillArguments(text, arguments string) string {
	pairs := []string{"$ARGUMENTS", arguments}
	for i, word := range strings.Fields(arguments) {
		if i < 9 {
			pairs = append(pairs, "$"+strconv.Itoa(i+1), word)
		}
	}
	filled := strings.NewReplacer(pairs...).Replace(text)
	if filled == text && arguments != "" {
		return text + "\n\nARGUMENTS: " + arguments
	}
	return filled
}

func bundledFiles(e *catalog.Entry) []string {
	var files []string
	dir := filepath.Dir(e.Ref)
	_ = fs.WalkDir(os.DirFS(dir), ".", func(name string, item fs.DirEntry, err error) error {
		switch {
		case err != nil || name == "." || name == filepath.Base(e.Ref):
		case folder.Ignored(item.Name()) && item.IsDir():
			return fs.SkipDir
		case len(files) == maxListedFiles:
			files = append(files, "(and more)")
			return fs.SkipAll
		case !item.IsDir() && bundledPath(dir, name) != "":
			files = append(files, name)
		}
		return nil
	})
	return files
}

// bundledPath gives the path below dir that a name leads to, or "" unless that
// is inside dir and not hidden, as a .env file is.
func bundledPath(dir, name string) string {
	path := filepath.FromSlash(name)
	if !filepath.IsAbs(path) {
		path = filepath.Join(dir, path)
	}
	relative := resolveWithin(dir, path)
	if slices.ContainsFunc(strings.Split(relative, string(filepath.Separator)), folder.Ignored) {
		return ""
	}
	return relative
}

func readBundled(e *catalog.Entry, name string) (catalog.Result, error) {
	dir := filepath.Dir(e.Ref)
	relative := bundledPath(dir, name)
	// One answer for all, so that it does not tell which files exist outside.
	if info, err := os.Stat(filepath.Join(dir, relative)); relative == "" || err != nil || !info.Mode().IsRegular() {
		return nil, catalog.Errorf(catalog.Invalid, "%s has no file %q in its folder", e.Name, catalog.Clip(name, 200)).
			WithHint("Call it with no arguments for the names of its files.")
	}
	file, err := os.OpenInRoot(dir, relative)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxBundledFile+1))
	if err != nil {
		return nil, err
	}
	if len(data) > maxBundledFile {
		return nil, catalog.Errorf(catalog.Invalid, "%s is larger than %d MB", name, maxBundledFile>>20).
			WithHint("Open it with another tool; it is in %s.", dir)
	}
	return fileResult(e, filepath.ToSlash(relative), data), nil
}

func fileResult(e *catalog.Entry, name string, data []byte) catalog.Result {
	mimeType := http.DetectContentType(data)
	kind, _, _ := strings.Cut(mimeType, "/")
	if kind == "text" || kind != "application" && utf8.Valid(data) && bytes.IndexByte(data, 0) < 0 {
		return catalog.TextResult(string(config.DecodeText(data)))
	}
	encoded := base64.StdEncoding.EncodeToString(data)
	block := map[string]any{"type": kind, "mimeType": mimeType, "data": encoded}
	if kind != "image" && kind != "audio" {
		uri := url.URL{Scheme: "skill", Host: e.Name, Path: "/" + name}
		block = map[string]any{"type": "resource", "resource": map[string]string{"uri": uri.String(), "mimeType": mimeType, "blob": encoded}}
	}
	return catalog.Reply{Text: fmt.Sprintf("%s: %s, %d bytes", name, mimeType, len(data)), Blocks: []json.RawMessage{catalog.JSON(block)}}.Result()
}
