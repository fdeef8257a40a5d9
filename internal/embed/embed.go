// Package embed turns texts into vectors whose cosine says how near their
// meanings are: with a BERT model that it runs itself, or through an
// OpenAI-compatible endpoint.
package embed

import (
	"context"
	"errors"
	"fmt"

	"toolcrib/internal/catalog"
	"toolcrib/internal/config"
	"toolcrib/internal/embed/hub"
)

// ErrNotDownloaded says that Download must run before the model can be opened.
var ErrNotDownloaded = errors.New("not downloaded yet")

// Encoder is safe for concurrent use.
type Encoder interface {
	// ID changes whenever stored vectors stop being comparable with new ones.
	ID() string
	// ReadsCJK says that the model is known to read Chinese, Japanese and Korean.
	ReadsCJK() bool
	// Embed gives a unit vector for each text. Pass many texts in one call.
	// A call with a few, such as a query's parts, overtakes calls with many.
	Embed(ctx context.Context, texts []string) ([][]float32, error)
	Close() error
}

// Options choose an encoder.
type Options struct {
	// Model is "" for the default, "multilingual", a Hugging Face name, or an
	// absolute path to a folder.
	Model string
	// Dir keeps downloaded models and packed weights.
	Dir string
	// Endpoint, if set, is used in place of Model.
	Endpoint *config.Embeddings
}

// Name is the model's name, for people.
func (o Options) Name() string {
	if o.Endpoint != nil {
		return o.Endpoint.Model
	}
	return fullName(o.Model)
}

// Progress counts the bytes of a download.
type Progress = hub.Progress

// Open gives the encoder, or ErrNotDownloaded. It does not use the network.
func Open(ctx context.Context, options Options) (Encoder, error) {
	if options.Endpoint != nil {
		return openRemote(*options.Endpoint)
	}
	src, err := locate(options)
	if err != nil {
		return nil, err
	}
	return openLocal(ctx, src)
}

// Download fetches the model unless it is there and sound, and prepares it so
// that Open is quick. Any number of processes may call it at once. A download
// that was cut off goes on where it stopped. Progress may be nil.
func Download(ctx context.Context, options Options, progress func(Progress)) error {
	if options.Endpoint != nil {
		return nil
	}
	src, err := locate(options)
	if err != nil {
		return err
	}
	prepare := func() error {
		encoder, err := openLocal(ctx, src)
		if err != nil {
			return err
		}
		return encoder.Close()
	}
	if err := prepare(); err == nil || src.repository == nil {
		return err
	}
	if err := hub.Download(ctx, *src.repository, src.folder, progress); err != nil {
		return explainDownload(src, err)
	}
	return prepare()
}

func explainDownload(src source, err error) error {
	if _, explained := errors.AsType[*catalog.Error](err); explained {
		return err
	}
	err = fmt.Errorf("download the model %s: %w", src.name, err)
	switch {
	case errors.Is(err, context.Canceled):
		return err
	case errors.Is(err, hub.ErrNotFound):
		return catalog.Errorf(catalog.NotFound, "%w", err).WithHint("%s A private model needs HF_TOKEN.", modelChoices)
	case errors.Is(err, hub.ErrCannotWrite):
		return catalog.Errorf(catalog.Unavailable, "%w", err).WithHint("Set TOOLCRIB_MODELS to a writable folder with room for the model.")
	}
	return catalog.Errorf(catalog.Unavailable, "%w", err).
		WithHint(`Run "toolcrib sync" when online. HTTPS_PROXY names a proxy, HF_ENDPOINT a mirror; or set "model" to a folder that holds the model.`)
}
