package web

import (
	"errors"
	"io"
	"os"
	"path/filepath"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/clients"
	"toolcrib/internal/examples"
	"toolcrib/internal/transfer"
)

// imported shows an import's report, beside an empty form.
func (r *request) imported(report transfer.Report, err error) (reply, error) {
	if err != nil && len(report.Added)+len(report.Notes) == 0 {
		return reply{}, err
	}
	if err == nil {
		clear(r.PostForm)
	}
	return reply{outcome: report}, err
}

func addServers(r *request) (reply, error) {
	if r.postedWord("text") == "" {
		return reply{}, catalog.Errorf(catalog.Invalid, "there is nothing to add").WithHint("Paste a server's JSON, its command line or its URL.")
	}
	return r.imported(transfer.ImportText(r.ctx, r.crib, r.posted("text"), transfer.Options{Who: r.who(), Name: r.postedWord("name")}))
}

func importClients(r *request) (reply, error) {
	machine, err := clients.ThisMachine()
	if err != nil {
		return reply{}, err
	}
	return r.imported(transfer.ImportClients(r.ctx, r.crib, machine.Clients(), transfer.Options{Who: r.who()}))
}

func addExamples(r *request) (reply, error) {
	notes, err := examples.Install(r.ctx, r.crib)
	return r.imported(transfer.Report{Notes: notes}, r.audited(err, "import", "examples"))
}

// importFile gives the upload a place on disk, since importers read paths.
func importFile(r *request) (_ reply, err error) {
	upload, header, err := r.FormFile("file")
	if err != nil {
		return reply{}, catalog.Errorf(catalog.Invalid, "no file is chosen")
	}
	defer upload.Close()
	content, err := io.ReadAll(upload)
	if err != nil {
		return reply{}, err
	}
	dir, err := os.MkdirTemp(r.crib.Home.Dir, ".upload-")
	if err != nil {
		return reply{}, err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(dir)) }()
	path := filepath.Join(dir, filepath.Base(header.Filename))
	if err := os.WriteFile(path, content, 0o600); err != nil {
		return reply{}, err
	}
	report, err := transfer.Import(r.ctx, r.crib, path, transfer.Options{Who: r.who()})
	// The person knows the file by its own name.
	byName := strings.NewReplacer(dir+string(filepath.Separator), "").Replace
	for i, note := range report.Notes {
		report.Notes[i] = byName(note)
	}
	if err != nil {
		err = catalog.Errorf(catalog.CodeOf(err), "%s", byName(err.Error())).WithHint("%s", catalog.HintOf(err))
	}
	return r.imported(report, err)
}

func serveExport(r *request) error {
	attach := func(name string) {
		r.w.Header().Set("Content-Type", "application/octet-stream")
		r.w.Header().Set("Content-Disposition", `attachment; filename="`+name+`"`)
	}
	switch r.PathValue("what") {
	case "setup":
		doc, _, err := transfer.Export(r.ctx, r.crib)
		if err == nil {
			attach("toolcrib.json")
			_, err = r.w.Write(doc)
		}
		return err
	case "usage":
		attach("toolcrib-usage.jsonl")
		return transfer.ExportUsage(r.ctx, r.crib, r.w)
	}
	return catalog.Errorf(catalog.NotFound, "there is no such export")
}
