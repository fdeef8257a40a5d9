// Package archive packs a backup's files into one zip file, and unpacks them.
package archive

import (
	"archive/zip"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
)

// Pack writes a zip file that only the user can read. parts maps a name in the
// archive to the file or folder that goes there; a missing one is left out.
// The file appears whole or not at all.
func Pack(file string, parts map[string]string) error {
	out, err := os.CreateTemp(filepath.Dir(file), ".backup-*")
	if err != nil {
		return err
	}
	defer os.Remove(out.Name())
	packed := zip.NewWriter(out)
	for name, source := range parts {
		err = errors.Join(err, add(packed, name, source, nil))
	}
	if err = errors.Join(err, packed.Close(), out.Sync(), out.Close()); err != nil {
		return err
	}
	return os.Rename(out.Name(), file)
}

// add follows links, since a backup must not depend on what they point to.
func add(packed *zip.Writer, name, source string, above []fs.FileInfo) error {
	info, err := os.Stat(source)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case err != nil:
		return err
	case info.Mode().IsRegular():
		return addFile(packed, name, source, info)
	case !info.IsDir() || slices.ContainsFunc(above, func(folder fs.FileInfo) bool { return os.SameFile(folder, info) }):
		return nil
	}
	children, err := os.ReadDir(source)
	for _, child := range children {
		err = errors.Join(err, add(packed, path.Join(name, child.Name()), filepath.Join(source, child.Name()), append(above, info)))
	}
	return err
}

func addFile(packed *zip.Writer, name, source string, info fs.FileInfo) error {
	header := &zip.FileHeader{Name: name, Method: zip.Deflate, Modified: info.ModTime()}
	header.SetMode(info.Mode())
	in, err := os.Open(source)
	if err != nil {
		return err
	}
	defer in.Close()
	out, err := packed.CreateHeader(header)
	if err == nil {
		_, err = io.Copy(out, in)
	}
	return err
}

// Unpack writes an archive's files into an empty folder, and nowhere outside it.
func Unpack(file, dir string) error {
	packed, err := zip.OpenReader(file)
	if err != nil {
		return err
	}
	defer packed.Close()
	return os.CopyFS(dir, packed)
}
