package main

import (
	"embed"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"time"

	"toolcrib/internal/catalog"
	"toolcrib/internal/embed/hub"
)

//go:embed peers/*.py peers/requirements.txt
var drivers embed.FS

// pythonVersion is the interpreter that the peers are pinned for.
const pythonVersion = "3.11"

// installPeers brings the drivers, their packages and their model into the cache.
func (l *lab) installPeers() error {
	if _, err := exec.LookPath("uv"); err != nil {
		return errors.New("the peers are installed with uv, which is not in PATH: see https://docs.astral.sh/uv/")
	}
	log.Print("  installing the peers")
	if err := os.RemoveAll(l.inCache("peers")); err != nil {
		return err
	}
	if err := os.CopyFS(l.cache, drivers); err != nil {
		return err
	}
	for _, args := range [][]string{
		{"venv", "--allow-existing", "--python", pythonVersion, l.inCache("venv")},
		{"pip", "install", "--compile-bytecode", "--python", l.inCache("venv"), "-r", l.inCache("peers", "requirements.txt")},
	} {
		if err := complete(exec.CommandContext(l.ctx, "uv", args...)); err != nil {
			return err
		}
	}
	return l.downloadONNX()
}

// downloadONNX fetches the float and int8 exports of toolcrib's default model,
// and lays the float one out as ChromaDB expects.
func (l *lab) downloadONNX() error {
	folder := l.inCache("onnx")
	last := filepath.Join(folder, "model.onnx")
	if _, err := os.Stat(last); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	repository := hub.Repository{Name: "Xenova/all-MiniLM-L6-v2"}
	for _, name := range []string{
		"config.json", "special_tokens_map.json", "tokenizer_config.json", "tokenizer.json", "vocab.txt",
		"onnx/model.onnx", "onnx/model_quantized.onnx",
	} {
		repository.Files = append(repository.Files, hub.File{Name: name})
	}
	if err := hub.Download(l.ctx, repository, folder, nil); err != nil {
		return fmt.Errorf("download %s: %w", repository.Name, err)
	}
	return os.Rename(filepath.Join(folder, "onnx", "model.onnx"), last)
}

// python is the command of a driver, with the peers' telemetry and update checks off.
func (l *lab) python(script string, args ...string) (*exec.Cmd, error) {
	if err := l.installed(); err != nil {
		return nil, err
	}
	cmd := exec.CommandContext(l.ctx, l.inCache("venv", "bin", "python"), append([]string{l.inCache("peers", script)}, args...)...)
	cmd.Dir = l.cache
	cmd.Env = environment("ANONYMIZED_TELEMETRY=False", "ORT_DISABLE_TELEMETRY=1", "HF_HUB_OFFLINE=1", "DO_NOT_TRACK=1",
		"FASTMCP_CHECK_FOR_UPDATES=off", "FASTMCP_TELEMETRY_MODE=off", "FASTMCP_LOG_LEVEL=ERROR")
	return cmd, nil
}

// driver is a peer that times its own work, so that the pipe is not counted against it.
type driver struct{ *process }

func (l *lab) startDriver(script string) (driver, error) {
	cmd, err := l.python(script, l.inCache("onnx"))
	if err != nil {
		return driver{}, err
	}
	p, err := l.start(cmd)
	return driver{p}, err
}

func (d driver) do(work string, texts ...string) (time.Duration, error) {
	answer, _, err := d.exchange(append(catalog.JSON(object{"work": work, "texts": texts}), '\n'))
	if err != nil {
		return 0, err
	}
	var nanoseconds time.Duration
	err = json.Unmarshal(answer, &nanoseconds)
	return nanoseconds, err
}

// asking makes a contestant that gives each turn's query to a driver.
func (l *lab) asking(d driver, work string) contestant {
	return func(turn int) (time.Duration, error) { return d.do(work, l.queries[turn]) }
}
