package flat

import (
	"fmt"
	"math"
	"os"
)

// Map maps a whole file into memory, read-only, until release is called.
func Map(path string) (data []byte, release func() error, err error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, nil, err
	}
	if info.Size() == 0 || info.Size() > math.MaxInt {
		return nil, nil, fmt.Errorf("%s has %d bytes", path, info.Size())
	}
	if data, release, err = mapFile(file, int(info.Size())); err != nil {
		return nil, nil, fmt.Errorf("map %s into memory: %w", path, err)
	}
	return data, release, nil
}
