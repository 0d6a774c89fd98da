package editing

import (
	"os"
	"path/filepath"
	"testing"
)

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func TestSweepSparesAFileThatIsBeingEdited(t *testing.T) {
	engagement := t.TempDir()
	file, err := Create(engagement, "message.md", "a draft")
	if err != nil {
		t.Fatal(err)
	}
	if Sweep(engagement); !exists(file.Path) || filepath.Dir(filepath.Dir(file.Path)) != engagement {
		t.Errorf("%s is gone, or not in the engagement's folder", file.Path)
	}
	if file.Remove(); exists(filepath.Dir(file.Path)) {
		t.Error("the folder stays")
	}
	left, other := filepath.Join(engagement, folderPrefix+"1"), filepath.Join(engagement, "locks")
	for _, folder := range []string{left, other} {
		if err := os.Mkdir(folder, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	if Sweep(engagement); exists(left) || !exists(other) {
		t.Errorf("after a sweep the leftover exists: %t, and the other folder: %t", exists(left), exists(other))
	}
}
