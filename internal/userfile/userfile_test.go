package userfile

import (
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

func TestExpand(t *testing.T) {
	home := t.TempDir()
	t.Setenv("HOME", home)
	t.Setenv("USERPROFILE", home)
	for typed, want := range map[string]string{
		"~": home, "~/é a/b": filepath.Join(home, "é a", "b"), "~a": "~a", "a/~/b": "a/~/b", "": "",
	} {
		if got, err := Expand(typed); got != want || err != nil {
			t.Errorf("%q gives %q, %v", typed, got, err)
		}
	}
}

func TestRead(t *testing.T) {
	name := filepath.Join(t.TempDir(), "é a")
	for saved, want := range map[string]string{
		"é\r\n": "é\r\n", "\ufeffé": "é", "\xff\xfe\xe9\x00": "é", "\xfe\xff\x00\xe9": "é",
		"0\x82\xff\x00": "0\x82\xff\x00", "\ufeff\xff": "\xff", "a": "a", "": "",
	} {
		if err := os.WriteFile(name, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		if got, err := Read(name); string(got) != want || err != nil {
			t.Errorf("%q gives %q, %v", saved, got, err)
		}
	}
}

func TestWriteNewReplacesNothingAndLeavesNothingAfterAnError(t *testing.T) {
	path := filepath.Join(t.TempDir(), "export")
	failed := errors.New("failed")
	if err := WriteNew(path, func(io.Writer) error { return failed }); !errors.Is(err, failed) {
		t.Errorf("a failed write gives %v", err)
	}
	write := func(w io.Writer) error {
		_, err := io.WriteString(w, "text")
		return err
	}
	if err := WriteNew(path, write); err != nil {
		t.Fatal(err)
	}
	if err := WriteNew(path, write); !errors.Is(err, fs.ErrExist) {
		t.Errorf("a second write gives %v", err)
	}
	if got, err := Read(path); string(got) != "text" || err != nil {
		t.Errorf("the file holds %q, %v", got, err)
	}
}

func TestATempFolderIsPrivateAndIsRemovedWithItsContent(t *testing.T) {
	folder, err := NewTempFolder(t.TempDir(), "edit-")
	if err != nil {
		t.Fatal(err)
	}
	info, err := os.Stat(folder.Path)
	if err != nil || !strings.HasPrefix(info.Name(), "edit-") || runtime.GOOS != "windows" && info.Mode().Perm() != 0o700 {
		t.Errorf("the folder is %v, %v", info, err)
	}
	if err := errors.Join(os.WriteFile(filepath.Join(folder.Path, "a"), nil, 0o600), folder.Remove()); err != nil {
		t.Fatal(err)
	}
	if _, err := os.Stat(folder.Path); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("after Remove, got %v", err)
	}
}
