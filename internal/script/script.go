// Package script turns the files in a folder into tools, and runs them.
package script

import (
	"cmp"
	"encoding/json"
	"errors"
	"io/fs"
	"path/filepath"
	"strings"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/folder"
	"toolcrib/internal/pysig"
)

// Server is the first part of every script's name, and the owner of their secrets.
const Server = "scripts"

const (
	defaultTimeout = time.Minute
	// maxSource is how much of a file is read to describe it.
	maxSource = 1 << 20
	maxDepth  = 3
)

var errNotScript = errors.New("not a script")

// convention is how a script takes its arguments, besides stdin and variables.
type convention int

const (
	argumentList convention = iota // "args", as they are
	declared                       // no other way
	typedMain                      // keyword arguments of main
	commandLine                    // options for argparse
)

// script is a file as it was when it was read.
type script struct {
	header
	path   string
	source string
	// interpreter is a program and its first arguments; nil for an executable.
	interpreter []string
	// assignments are the shebang's NAME=value words.
	assignments []string
	convention  convention
	main        *pysig.Function
	packages    *inlineMetadata
	// needsCopy says that the file cannot run as it is saved; see runnableCopy.
	needsCopy bool
}

// List finds the scripts in roots. Faults go to the scan.
func List(scan *folder.Scan, roots []string) catalog.Listing {
	var listing catalog.Listing
	taken := map[string]string{}
	add := func(path string, depth int) {
		scan.Watch(path)
		s, err := load(path)
		switch {
		case errors.Is(err, errNotScript) || errors.Is(err, fs.ErrNotExist):
			return
		case err != nil:
			scan.FailEntry(Server, folder.Stem(path), path, err)
			return
		case depth > 0 && !s.meantToRun():
			return
		}
		name := folder.Stem(path)
		if taken[name] != "" {
			name = strings.ReplaceAll(filepath.Base(path), ".", "_")
		}
		if taken[name] != "" {
			scan.Fail(path, catalog.Errorf(catalog.Invalid, "%s has the same name", taken[name]).WithHint("Rename one of them."))
			return
		}
		taken[name] = path
		listing.Entries = append(listing.Entries, s.entry(name))
		for _, needed := range s.requires {
			listing.Edges = append(listing.Edges, catalog.Edge{
				From: catalog.Name(Server, name), To: needed, Relation: catalog.Requires, Origin: catalog.Declared,
			})
		}
	}
	for _, root := range roots {
		scan.Walk(root, maxDepth, func(dir string, depth int, files []string) bool {
			if depth > 0 && isPrivate(dir) {
				return false
			}
			for _, path := range files {
				if !isPrivate(path) {
					add(path, depth)
				}
			}
			return true
		})
	}
	return listing
}

func isPrivate(path string) bool { return strings.HasPrefix(filepath.Base(path), "_") }

// meantToRun tells a tool from the modules that usually fill a subfolder.
func (s *script) meantToRun() bool {
	return strings.HasPrefix(s.source, "#!") || s.tagged || s.convention != argumentList
}

func (s *script) entry(name string) catalog.Entry {
	return catalog.Entry{
		Server: Server, Tool: name, Kind: catalog.KindScript, Ref: s.path,
		Description: cmp.Or(s.description, "Runs "+filepath.Base(s.path)+"."),
		InputSchema: s.schema(), Keywords: s.keywords, ReadOnly: s.readOnly && !s.destructive, Destructive: s.destructive,
	}
}

func (s *script) schema() json.RawMessage {
	params := make([]pysig.Param, len(s.params))
	for i, option := range s.params {
		params[i] = option.Param
	}
	return pysig.Schema(params, s.convention == argumentList || s.convention == typedMain && s.main.Open)
}
