package userfile

import (
	"errors"
	"os"
	"path/filepath"
	"testing"
)

func TestWritingIntoAFolderFindsAFreeName(t *testing.T) {
	folder := t.TempDir()
	for _, name := range []string{"chat.md", "chat-2.md"} {
		if path, err := WriteNamed(folder, "chat", "md", []byte(name)); err != nil || path != filepath.Join(folder, name) {
			t.Errorf("%s went to %s: %v", name, path, err)
		}
	}
	first := filepath.Join(folder, "chat.md")
	if _, err := WriteNamed(first, "chat", "md", []byte("over it")); !errors.Is(err, os.ErrExist) {
		t.Errorf("writing over a file gave %v", err)
	}
	if text, err := os.ReadFile(first); string(text) != "chat.md" {
		t.Errorf("the first file holds %q: %v", text, err)
	}
}
