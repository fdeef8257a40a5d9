package embed

import (
	"crypto/sha256"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/embed/bert"
	"toolcrib/internal/embed/hub"
)

const (
	publisher         = "sentence-transformers/"
	defaultModel      = publisher + "all-MiniLM-L6-v2"
	multilingualModel = publisher + "paraphrase-multilingual-MiniLM-L12-v2"

	modelChoices = `In config.json, "model" is "multilingual", "none", the Hugging Face name of a BERT sentence model, or a folder's path; leave it out for the default.`
)

// The files of a sentence-transformers model.
const (
	configFile    = "config.json"
	modulesFile   = "modules.json"
	lengthFile    = "sentence_bert_config.json"
	poolingFile   = "1_Pooling/config.json"
	tokenizerFile = "tokenizer.json"
	weightsFile   = "model.safetensors"
)

// modelFiles has the weights last, so that a folder that has them is complete.
func modelFiles() []hub.File {
	return []hub.File{
		{Name: configFile},
		{Name: modulesFile, Optional: true},
		{Name: lengthFile, Optional: true},
		{Name: poolingFile, Optional: true},
		{Name: tokenizerFile},
		{Name: weightsFile},
	}
}

// source is where a model's files are, or will be.
type source struct {
	name, folder string
	// packed is the path of the cache that is made from the files.
	packed string
	files  []hub.File
	// repository is nil for a folder of the user's.
	repository *hub.Repository
}

func fullName(model string) string {
	switch {
	case model == "":
		return defaultModel
	case model == "multilingual":
		return multilingualModel
	case !strings.ContainsAny(model, `/\`):
		return publisher + model
	}
	return model
}

func locate(options Options) (source, error) {
	src := source{name: fullName(options.Model), files: modelFiles()}
	if filepath.IsAbs(src.name) {
		// The user's folder is only read.
		src.folder = filepath.Clean(src.name)
		src.packed = filepath.Join(options.Dir, "folders", fmt.Sprintf("%.8x-%s", sha256.Sum256([]byte(src.folder)), packedFile))
		return src, nil
	}
	if !hub.ValidName(src.name) {
		return src, catalog.Errorf(catalog.Invalid, "%q is neither a model's name nor a folder's path", options.Model).WithHint(modelChoices)
	}
	src.folder = filepath.Join(options.Dir, strings.Replace(src.name, "/", "--", 1))
	src.packed = filepath.Join(src.folder, packedFile)
	src.repository = &hub.Repository{Name: src.name, Files: src.files, Check: src.checkDownloaded}
	pin(src.repository)
	return src, nil
}

func (s source) path(name string) string { return filepath.Join(s.folder, filepath.FromSlash(name)) }

// checkDownloaded stops a download at config.json if the model cannot be run.
func (s source) checkDownloaded(name string) error {
	if name != configFile {
		return nil
	}
	_, err := s.readShape()
	return err
}

func (s source) readShape() (bert.Config, error) {
	data, err := os.ReadFile(s.path(configFile))
	if err != nil {
		return bert.Config{}, s.unusable(configFile, err)
	}
	shape, err := bert.ParseConfig(data)
	return shape, s.unusable(configFile, err)
}

// stamp changes when any file does.
func (s source) stamp() (stamp [sha256.Size]byte, err error) {
	var facts []byte
	for _, file := range s.files {
		info, err := os.Stat(s.path(file.Name))
		switch {
		case err == nil:
			facts = fmt.Appendln(facts, file.Name, info.Size(), info.ModTime().Unix(), info.ModTime().Nanosecond())
		case !file.Optional:
			return stamp, s.missing(file.Name, err)
		}
	}
	return sha256.Sum256(facts), nil
}

func (s source) missing(name string, err error) error {
	switch {
	case s.repository != nil:
		return catalog.Errorf(catalog.Unavailable, "the model %s is %w", s.name, ErrNotDownloaded).WithHint(`Run "toolcrib sync" to fetch it.`)
	case !os.IsNotExist(err):
		return s.unusable(name, err)
	}
	if _, err := os.Stat(s.folder); err != nil {
		return catalog.Errorf(catalog.NotFound, "the model folder %s: %w", s.folder, fs.ErrNotExist).WithHint(modelChoices)
	}
	return catalog.Errorf(catalog.NotFound, "the model folder %s has no %s", s.folder, name).
		WithHint("It needs %s, %s and %s from the model's Hugging Face repository.", configFile, tokenizerFile, weightsFile)
}

// unusable blames a file, unless err is nil.
func (s source) unusable(name string, err error) error {
	if err == nil {
		return nil
	}
	return catalog.Errorf(catalog.Invalid, "cannot use %s of the model %s: %w", name, s.name, err).WithHint(modelChoices)
}
