//go:build !linux

package client

import "os"

func widen(*os.File) {}
