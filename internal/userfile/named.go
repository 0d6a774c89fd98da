package userfile

import (
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
)

// WriteNamed is WriteNew for a path that someone has typed. If that is a folder, or empty for the working one,
// it finds a free name there that is made of stem and extension. It returns the file's absolute path.
func WriteNamed(path, stem, extension string, content []byte) (string, error) {
	path, err := Expand(path)
	if err == nil {
		path, err = filepath.Abs(path)
	}
	if err != nil {
		return "", err
	}
	folder := ""
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		folder = path
		path = filepath.Join(folder, stem+"."+extension)
	}
	for n := 2; ; n++ {
		err := WriteNew(path, func(w io.Writer) error {
			_, err := w.Write(content)
			return err
		})
		if folder == "" || !errors.Is(err, os.ErrExist) {
			return path, err
		}
		path = filepath.Join(folder, fmt.Sprintf("%s-%d.%s", stem, n, extension))
	}
}
