package userfile

import "os"

// A TempFolder is a folder that only its user can read, and that is deleted even if belay is killed. On Windows, and
// after a power failure, the folder can stay behind, so code that makes such folders must also look for leftovers.
type TempFolder struct {
	Path        string
	stopRemover func() // ends the process that would delete the folder after belay's death
}

// NewTempFolder makes a folder whose name starts with prefix, in parent or, if that is "", in the system's temporary folder.
func NewTempFolder(parent, prefix string) (*TempFolder, error) {
	path, err := os.MkdirTemp(parent, prefix)
	if err != nil {
		return nil, err
	}
	stop, err := removeAfterBelay(path)
	if err != nil {
		_ = os.Remove(path) // it is empty
		return nil, err
	}
	return &TempFolder{path, stop}, nil
}

// Remove deletes the folder.
func (f *TempFolder) Remove() error {
	defer f.stopRemover()
	return os.RemoveAll(f.Path)
}
