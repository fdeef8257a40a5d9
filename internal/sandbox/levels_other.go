//go:build !darwin && !(linux && (amd64 || arm64))

package sandbox

import (
	"fmt"
	"runtime"
)

func levels(*python, Options) ([]level, error) {
	return nil, fmt.Errorf("toolcrib has none for %s/%s", runtime.GOOS, runtime.GOARCH)
}
