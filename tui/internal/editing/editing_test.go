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
	Sweep(engagement)
	if !exists(file.Path) || filepath.Dir(filepath.Dir(file.Path)) != engagement {
		t.Errorf("%s is gone, or not in the engagement's folder", file.Path)
	}
	file.Remove()
	if exists(filepath.Dir(file.Path)) {
		t.Error("the folder stays")
	}
	left, other := filepath.Join(engagement, folderPrefix+"1"), filepath.Join(engagement, "locks")
	for _, folder := range []string{left, other} {
		if err := os.Mkdir(folder, 0o700); err != nil {
			t.Fatal(err)
		}
	}
	Sweep(engagement)
	if exists(left) || !exists(other) {
		t.Errorf("after a sweep the leftover exists: %t, and the other folder: %t", exists(left), exists(other))
	}
}

func TestAnEditorsLastLineEndIsNotPartOfTheBody(t *testing.T) {
	for _, c := range []struct{ before, saved, want string }{
		{before: "a=1", saved: "a=2\n", want: "a=2"},
		{before: "a=1", saved: "a=2\r\n", want: "a=2"},
		{before: "a=1\n", saved: "a=2\n", want: "a=2\n"},
	} {
		file, err := Create(t.TempDir(), "request.http", c.before)
		if err != nil {
			t.Fatal(err)
		}
		got, err := file.Finish(os.WriteFile(file.Path, []byte(c.saved), 0o600))
		if got != c.want || err != nil || exists(file.Path) {
			t.Errorf("%+v: got %q, %v; the file stays: %t", c, got, err, exists(file.Path))
		}
	}
}
