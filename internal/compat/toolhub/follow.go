package toolhub

import (
	"context"
	"errors"
	"fmt"
	"os"
	"strings"

	"toolcrib/internal/catalog"
	"toolcrib/internal/clients"
	"toolcrib/internal/config"
	"toolcrib/internal/crib"
)

// The variables with which Tool Box was told where its files are.
const (
	configVariable = "TOOLHUB_MCP_CONFIG"
	graphVariable  = "TOOLHUB_GRAPH_PATH"
	chromaVariable = "TOOLHUB_CHROMADB_PATH"
)

// Follow imports the files that Tool Box's variables name, if they have changed
// since the last time. A file that cannot be imported is logged, and harms nothing else.
func Follow(ctx context.Context, c *crib.Crib) {
	for _, variable := range []string{configVariable, graphVariable, chromaVariable} {
		if err := follow(ctx, c, variable); err != nil {
			c.Log.Warn("cannot import "+variable, "error", catalog.Explain(err))
		}
	}
}

func follow(ctx context.Context, c *crib.Crib, variable string) error {
	path := os.Getenv(variable)
	if path == "" {
		return nil
	}
	here, err := os.Getwd()
	if err != nil {
		return err
	}
	if path = config.Anchor(here, path); variable == chromaVariable {
		// Whatever the variable said, Tool Box's scripts wrote to the folder beside it.
		path = append(filesIn(path, chromaFile, "../vector-db/"+chromaFile), path)[0]
	}
	info, err := os.Stat(path)
	if err != nil {
		return err
	}
	return c.ImportIfChanged(ctx, path, fmt.Sprint(info.Size(), " ", info.ModTime().UnixNano()), func(memo string) (_ string, err error) {
		var notes []string
		if variable == configVariable {
			notes, memo, err = importServers(ctx, c, path, memo)
		} else {
			notes, err = importFile(ctx, c, path)
		}
		for _, note := range notes {
			c.Log.Info(note)
		}
		if errors.Is(err, crib.ErrNotRecognised) {
			err = catalog.Errorf(catalog.Invalid, "%s is not in one of Tool Box's formats", path).WithHint("Correct or unset %s.", variable)
		}
		return memo, err
	})
}

// importServers keeps in its memo which servers came from the file.
func importServers(ctx context.Context, c *crib.Crib, path, memo string) (notes []string, nextMemo string, err error) {
	data, err := config.ReadFile(path)
	if err != nil {
		return nil, "", err
	}
	var listing clients.Listing
	if err := listing.Read(clients.Source{Path: path, Data: data}); err != nil {
		return nil, "", err
	}
	err = c.EditConfig(ctx, configVariable, "import", func(doc []byte) ([]byte, error) {
		merged, copies, err := clients.Mirror(c.Home.ConfigFile(), doc, listing, strings.Fields(memo))
		notes, nextMemo = merged.Notes, strings.Join(copies, " ")
		return merged.Doc, err
	})
	return notes, nextMemo, err
}
