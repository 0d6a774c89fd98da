// Package tempfolder makes private folders that are deleted even if belay is killed. On Windows, and after a
// power failure, one can stay, so whoever makes them must also look for leftovers.
package tempfolder

import "os"

// A Folder is one that only its user can read.
type Folder struct {
	Path        string
	stopRemover func() // ends the process that would delete it
}

// New makes a folder whose name starts with prefix, in parent or, if that is "", in the temporary folder.
func New(parent, prefix string) (*Folder, error) {
	path, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return nil, err
	}
	stop, err := removeAfterBelay(path)
	if err != nil {
		_ = os.Remove(path) // it is empty
		return nil, err
	}
	return &Folder{path, stop}, nil
}

// Remove deletes the folder.
func (f *Folder) Remove() error {
	defer f.stopRemover()
	return os.RemoveAll(f.Path)
}
